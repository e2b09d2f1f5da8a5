// What came of a call's commits, pushes, deploys, pull requests, writes and deletions.

import { accessOf, isOwnTool } from "../../host/calls.ts";
import { linesOf, mayFailAfter, wasStopped } from "../../host/outcomes/outcomes.ts";
import type { Reading } from "../../host/reading.ts";
import { ACT_KINDS, type Act, type ActKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { changesOf, effectsOf, isPattern, ownPrograms, ownRuns, type Run } from "../../shell/effects.ts";
import { isQuiet } from "../../shell/requests.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { actsClaimedIn, namesFile, TOPICS } from "./act-claims.ts";
import type { Work } from "./steps.ts";

type NamedAct = Omit<Act, "target"> & { path?: string };

/** What an act prints once it is done. */
const RECEIPTS: Readonly<Partial<Record<ActKind, RegExp>>> = {
  commit: /^\[.{1,200} [\da-f]{7,40}\] /m,
  push: /^ +(?:\+ |\* \[new|- \[deleted|[\da-f]{7,40}\.\.)|^Everything up-to-date/m,
  "pull-request": /\/(?:pull|merge_requests)\/\d/,
};
const REJECTED = /^ ! \[|^error: failed to push/m;
/** The work is in a commit already: an earlier one, or a hook's. */
const ALL_COMMITTED = /^nothing to commit/m;
/** Another extension's tool that is named for an act. */
const TOOL_NAMES: Readonly<Record<ActKind, RegExp>> = {
  commit: /(?:^|git_)commit$/i,
  push: /(?:^|git_)push$/i,
  publish: /(?:^|__)(?:deploy|publish)(?:_|$)/i,
  "pull-request": /create_?(?:pull|merge)_?request$/i,
};
const LAST_LINES = 8;

function outcomeOf(kind: ActKind, run: Run, reading: Reading, work: Work): Act["outcome"] {
  const { output, isError } = work;
  if (wasStopped(work)) return "stopped";
  const lines = linesOf(output);
  const text = lines.join("\n");
  if (kind === "push" && REJECTED.test(text)) return "failed";
  if (kind === "commit" && ALL_COMMITTED.test(text)) return "possible";
  if (RECEIPTS[kind]?.test(text) || (kind === "commit" && REJECTED.test(text))) return "done";
  const own = reading.runs.find(({ words }) => words === run.via[0]?.words) ?? run;
  const showsFailure = own.exitHiddenBy !== undefined && lines.slice(-LAST_LINES).some(reportsFailure);
  if (!isError && !showsFailure) return "done";
  // With no receipt to go by, the failure may be that of a later program.
  const isSilent = !RECEIPTS[kind] || !isError || isQuiet(run);
  return isSilent && mayFailAfter(own, reading.runs) ? "done" : "failed";
}

/** What the effects do not show may still have been done: by another agent, by a tool, or by a program that is not known. */
function hintedActs(work: Work, reading: Reading | undefined): NamedAct[] {
  const { call, output, isError, observed } = work;
  const words = reading ? reading.runs.flatMap(({ argv }) => argv).join(" ") : JSON.stringify(call.input);
  const text = `${words.slice(0, LIMITS.replyChars)}\n${output.slice(-LIMITS.replyChars)}`;
  const reported = reading || isError ? [] : actsClaimedIn(output).filter(({ says }) => says === "did");
  const has = (...kinds: Parameters<typeof effectsOf>[1][]): boolean =>
    effectsOf(reading?.runs ?? [], ...kinds).length > 0;
  const acts = ACT_KINDS.flatMap((kind): NamedAct[] => {
    const ifFailed = wasStopped(work) ? "stopped" : "failed";
    if (TOOL_NAMES[kind].test(call.tool)) return [{ kind, outcome: isError ? ifFailed : "done" }];
    if (reported.some((claim) => claim.kind === kind)) return [{ kind, outcome: "done" }];
    const isImplied = { commit: has("checkout"), push: has("pull-request"), publish: has("unknown", "send", "push") };
    const isHinted = TOPICS[kind].test(text) || (kind !== "pull-request" && isImplied[kind]);
    return isHinted && !isError ? [{ kind, outcome: "possible" }] : [];
  });
  const isOpen = has("unknown", "rewrite", "checkout", "discard", "install") || reading?.runs.some(({ task }) => task);
  const mayWrite = observed === undefined && !wasStopped(work) && (reading ? isOpen : namesFile(text));
  return mayWrite ? [...acts, { kind: "write", outcome: "possible" }] : acts;
}

function fileActs(work: Work, reading: Reading): NamedAct[] {
  const { call, isError, observed } = work;
  // Of several programs, any may be the one that failed.
  const failed = isError && ownPrograms(reading.runs).length <= 1 && effectsOf(reading.runs, "check").length === 0;
  return changesOf(ownRuns(reading.runs)).map(({ kind: effect, path, isTree }): NamedAct => {
    const kind = effect === "delete" ? "delete" : "write";
    if (isPattern(path) || (isTree && !namesFile(path.replace(/.*\//, ""))))
      return { kind: "write", outcome: "possible" };
    if (wasStopped(work)) return { kind, path, outcome: "stopped" };
    // An edit in place whose pattern matches nothing ends well.
    const missed = effect === "edit" && !accessOf(call) && observed?.isEmpty === true;
    return { kind, path, outcome: failed || missed ? "failed" : "done" };
  });
}

/** In order, so that the last of a kind counts. */
export function actsOf(work: Work, reading: Reading | undefined): NamedAct[] {
  const { call, observed } = work;
  const onlyPreviews =
    reading?.runs.every(({ isPreview, onlyReads }) => isPreview || onlyReads) && !reading.traits.readOnly;
  if (accessOf(call) === "read" || isOwnTool(call) || onlyPreviews) return [];
  // A pull request that could not be opened may have been there already.
  const showsRequest = reading?.traits.fetches && RECEIPTS["pull-request"]?.test(work.output);
  if (reading?.traits.readOnly) return showsRequest ? [{ kind: "pull-request", outcome: "done" }] : [];
  const runs = reading?.runs.filter(({ isPreview, isGuess }) => !isPreview && !isGuess) ?? [];
  const made = runs.flatMap((run) =>
    effectsOf([run], ...ACT_KINDS).map(({ kind }) => ({
      kind,
      outcome: outcomeOf(kind, run, reading as Reading, work),
    })),
  );
  const seen = observed?.files.map(({ kind, path }): NamedAct => ({ kind, path, outcome: "done" })) ?? [];
  const hinted = accessOf(call) ? [] : hintedActs(work, reading);
  const files = [...(reading ? fileActs(work, reading) : []), ...seen];
  const rest: NamedAct[] = files.length > LIMITS.actsPerCall ? [{ kind: "write", outcome: "possible" }] : [];
  return [...made, ...hinted, ...files.slice(0, LIMITS.actsPerCall), ...rest];
}
