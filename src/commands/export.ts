// What `export` does.
import { openedAt } from "../events/steps.ts";
import { counted } from "../events/text.ts";
import { requireLogs } from "../evidence/logs.ts";
import { forEachRun, type Run, startOf } from "../evidence/runs.ts";
import { LIMITS } from "../policy/limits.ts";
import { connect } from "../reports/otlp/client.ts";
import { isExported, recorderFor } from "../reports/otlp/record.ts";
import { conclude, printJson, type Terminal } from "./command.ts";

/** Nobody waits for this but the person who asked for it. */
const TIMEOUT_MS = 10_000;

/** Sends logged decisions as a session would have, one request at a time. After a failure, the rest are only counted. */
export async function runExport(
  logs: string[],
  { days, json }: { days?: number; json?: boolean },
  terminal: Terminal,
): Promise<void> {
  const { config, host, folders } = await terminal.setup();
  const { endpoint } = config.telemetry.otlp;
  if (!endpoint) throw new Error("there is no receiver. Set telemetry.otlp.endpoint in your jev.json.");
  const receiver = new URL(endpoint).host;
  const since = startOf(days);
  const result = { logs: 0, sent: 0, left: 0, notes: [], errors: [] as string[] };
  const client = await connect(endpoint, host.env, TIMEOUT_MS);

  async function send({ file, name, session, cases }: Run): Promise<void> {
    if (!file) return;
    result.logs++;
    const recordOf = recorderFor(session.id, name);
    const wanted = cases.filter((each) => isExported(each) && openedAt(each) >= since);
    const records = wanted.map((each) => recordOf(each, each.config));
    while (records.length > 0 && result.left === 0) {
      const batch = records.splice(0, LIMITS.otlpBatch);
      const { taken, failure } = await client.send(batch);
      result.sent += taken;
      result.left += batch.length - taken;
      if (failure) result.errors.push(`${receiver} did not take ${file}, because ${failure}.`);
    }
    result.left += records.length;
  }

  const paths = logs.map(terminal.locate);
  await forEachRun(paths, folders, result, send).finally(client.close);
  requireLogs(paths.length > 0 ? paths : [folders.log], result);
  conclude(terminal, result);
  if (json) return printJson(terminal, result);
  const sent = `Sent ${counted(result.sent, "decision")} from ${counted(result.logs, "log")} to ${receiver}.`;
  terminal.print([result.left > 0 ? `${sent} ${counted(result.left, "decision")} could not be sent.` : sent]);
}
