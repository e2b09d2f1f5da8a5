// Looks at the repository before a call commits or pushes. It loads on first use.
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { COMMITS_SECRET } from "../../../machines/gate/firm.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Part } from "../../../shell/analysis.ts";
import type { Run } from "../../../shell/effects.ts";
import { shown } from "../../../shell/marks.ts";
import { pushOf, withFirmLease } from "../../../shell/programs/git-requests.ts";
import { type PushState, readPushState } from "../../../workspace/refspecs.ts";
import type { Services } from "../../services.ts";
import { writtenBy } from "../scripts.ts";
import type { Observed } from "../subject.ts";
import { forcingOf } from "./forcing.ts";
import { partOf, pushesIn, pushParts } from "./pushes.ts";
import { secretParts } from "./secrets.ts";

const LEASE = "git.push-lease";

function blindLease(run: Run): Part {
  const reason = "The fetch before it renews the lease, so it would drop whatever others have pushed to the branch.";
  return { ...partOf(run, LEASE, reason, shown(run.argv)), alternative: withFirmLease(run) };
}

/** `earlier` are the calls before it in the same message. */
export async function observeGit(call: ToolCall, earlier: readonly ToolCall[], services: Services): Promise<Observed> {
  const { place, env } = services.host;
  const policy = services.engine.config.modules.gate;
  const signal = AbortSignal.timeout(LIMITS.gitCheckMs);
  const reading = readCall(call, place, undefined, writtenBy(earlier, place));
  if (!reading) return { parts: [], cleared: [] };
  // An earlier call of the message may stage a file or switch the branch.
  const before = earlier.flatMap((each) => readCall(each, place)?.runs ?? []);
  const runs = [...before, ...reading.runs];

  const states = new Map<string, PushState>();
  for (const folder of new Set(reading.runs.filter(pushOf).map(({ cwd }) => cwd))) {
    const state = await readPushState(folder, signal).catch(() => undefined);
    if (state) states.set(folder, state);
  }
  const pushes = pushesIn(runs, states).filter(({ run }) => reading.runs.includes(run));
  const parts: Part[] = pushParts(reading.runs, pushes, policy, place);
  const cleared: Observed["cleared"][number][] = [];
  for (const push of pushes.filter(({ run }) => states.has(run.cwd))) {
    const forcing = await forcingOf(push, env, signal);
    parts.push(...forcing.parts);
    const mayRun = forcing.isOwn && !reading.isInferred && policy.whenNothingAtStake === "run";
    if (mayRun) cleared.push({ rule: LEASE, words: push.run.words });
    if (mayRun && forcing.isBlind) parts.push(blindLease(push.run));
  }
  if (!policy.disabledRules.includes(COMMITS_SECRET))
    parts.push(...(await secretParts({ ...reading, runs }, reading.runs, pushes, services, signal)));
  return { parts, cleared };
}
