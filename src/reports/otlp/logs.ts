import { openedAt } from "../../events/steps.ts";
import type { Problems } from "../../evidence/logs.ts";
import { forEachRun } from "../../evidence/runs.ts";
import { LIMITS } from "../../policy/limits.ts";
import { type Period, startOf } from "../period.ts";
import type { Setup } from "../setup.ts";
import { connect } from "./client.ts";
import { isExported, recorderFor } from "./record.ts";

export interface Exported extends Problems {
  logs: number;
  sent: number;
  /** Not sent, because a request failed or the receiver rejected them. */
  left: number;
}

/** Nobody waits for this but the person who asked for it. */
const TIMEOUT_MS = 10_000;

/** Sends logged decisions as a session would have, one request at a time. After a failure, the rest are only counted. */
export async function exportLogs(period: Period, endpoint: string, setup: Setup): Promise<Exported> {
  const result: Exported = { logs: 0, sent: 0, left: 0, notes: [], errors: [] };
  const since = startOf(period);
  const client = await connect(endpoint, setup.host.env, TIMEOUT_MS);
  try {
    await forEachRun(period.paths, setup.folders, result, async ({ file, name, session, cases }) => {
      if (!file) return;
      result.logs++;
      const recordOf = recorderFor(session.id, name);
      const records = cases
        .filter((each) => isExported(each) && openedAt(each) >= since)
        .map((each) => recordOf(each, each.config));
      while (records.length > 0 && result.left === 0) {
        const batch = records.splice(0, LIMITS.otlpBatch);
        const failure = await client.send(batch);
        const taken = failure ? (failure.taken ?? 0) : batch.length;
        result.sent += taken;
        result.left += batch.length - taken;
        if (failure) result.errors.push(`${new URL(endpoint).host} did not take ${file}, because ${failure.reason}.`);
      }
      result.left += records.length;
    });
  } finally {
    client.close();
  }
  return result;
}
