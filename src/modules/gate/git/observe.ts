// Looks at the repository before a call commits or pushes. It loads on first use.
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { COMMITS_SECRET } from "../../../machines/gate/firm.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Part } from "../../../shell/analysis.ts";
import type { Run } from "../../../shell/effects.ts";
import { shown } from "../../../shell/marks.ts";
import { pushOf } from "../../../shell/programs/git-requests.ts";
import { repositoryAt } from "../../../workspace/inventory.ts";
import type { PushState } from "../../../workspace/refspecs.ts";
import { readPushState } from "../../../workspace/remotes.ts";
import { realOf } from "../../../workspace/scan.ts";
import type { Services } from "../../services.ts";
import { writtenBy } from "../scripts.ts";
import type { Observed } from "../subject.ts";
import { deletesOwnBranches, forcingOf } from "./forcing.ts";
import { type Push, partOf, pushesIn, pushParts } from "./pushes.ts";
import { secretParts } from "./secrets.ts";

const LEASE = "git.push-lease";
const DELETION = "git.push-delete";

function blindLease(run: Run): Part {
  const reason = "The fetch before it renews the lease, so it would drop whatever others have pushed to the branch.";
  const alternative = shown([...run.argv, "--force-if-includes"]);
  return { ...partOf(run, LEASE, reason, shown(run.argv)), alternative };
}

async function isTidying(push: Push, { host, undo }: Services, signal: AbortSignal): Promise<boolean> {
  if (!undo.isLive || !push.run.parts.some(({ rule }) => rule === DELETION)) return false;
  if (repositoryAt(realOf(push.run.cwd)) !== realOf(host.place.root)) return false;
  const ownership = await undo.use((recording) => recording.ownership());
  return deletesOwnBranches(push, ownership, signal).catch(() => false);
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
    if (reading.isInferred || policy.whenNothingAtStake !== "run") continue;
    if (forcing.isOwn) cleared.push({ rule: LEASE, words: push.run.words });
    if (forcing.isOwn && forcing.isBlind) parts.push(blindLease(push.run));
    if (await isTidying(push, services, signal)) cleared.push({ rule: DELETION, words: push.run.words });
  }
  if (!policy.disabledRules.includes(COMMITS_SECRET))
    parts.push(...(await secretParts({ ...reading, runs }, reading.runs, pushes, services, signal)));
  return { parts, cleared };
}
