// What came of a call's commits, pushes, deploys, pull requests, writes and deletions.
import { basename, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { accessOf, isOwnTool } from "../../host/calls.ts";
import { linesOf, mayFailAfter, wasStopped } from "../../host/outcomes/outcomes.ts";
import { ACT_KINDS, type Act, type ActKind } from "../../machines/watchdog/events.ts";
import { isUndone } from "../../machines/watchdog/proof.ts";
import { LIMITS } from "../../policy/limits.ts";
import { changesOf, type Effect, effectsOf, isPattern, ownPrograms, ownRuns, type Run } from "../../shell/effects.ts";
import { isQuiet } from "../../shell/requests.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { actsClaimedIn, FILE_NAME, TOPICS } from "./act-claims.ts";
import type { ReadWork } from "./steps.ts";

type NamedAct = Omit<Act, "target"> & { path?: string };

const REQUEST_LINK = /\/(?:pull|merge_requests)\/\d/;
/** What an act prints once it is done. */
const RECEIPTS: Readonly<Partial<Record<ActKind, RegExp>>> = {
  commit: /^\[.{1,200} [\da-f]{7,40}\] /m,
  push: /^ +(?:\+ |\* \[new|- \[deleted|[\da-f]{7,40}\.\.)|^Everything up-to-date/m,
  "pull-request": REQUEST_LINK,
};
const REJECTED = /^ ! \[|^error: failed to push/m;
/** The work is in a commit already: an earlier one, or a hook's. */
const ALL_COMMITTED = /^nothing to commit/m;
const NOTHING_STAGED = /^(?:nothing|no changes) added to commit/m;
const LISTED_COMMIT = /(?<=^(?:commit )?)[\da-f]{7}/gm;
/** Another extension's tool that is named for an act. */
const TOOL_NAMES: Readonly<Record<ActKind, RegExp>> = {
  commit: /(?:^|git_)commit$/i,
  push: /(?:^|git_)push$/i,
  publish: /(?:^|__)(?:deploy|publish)(?:_|$)/i,
  "pull-request": /create_?(?:pull|merge)_?request$/i,
};
const LAST_LINES = 8;
const ANY_WRITE: NamedAct = { kind: "write", outcome: "possible" };

function outcomeOf(kind: ActKind, run: Run, work: ReadWork): Act["outcome"] {
  const { output, isError, runs } = work;
  if (wasStopped(work)) return "stopped";
  const lines = linesOf(output);
  const text = lines.join("\n");
  if (kind === "push" && REJECTED.test(text)) return "failed";
  if (kind === "commit" && ALL_COMMITTED.test(text)) return "possible";
  // A push that deploys has only the receipt of a push.
  const hasReceipt = effectsOf([run], ...ACT_KINDS).some((act) => RECEIPTS[act.kind]?.test(text));
  if (hasReceipt || (kind === "commit" && REJECTED.test(text))) return "done";
  if (kind === "commit" && NOTHING_STAGED.test(text) && !isQuiet(run)) return "failed";
  const own = runs.find(({ words }) => words === run.via[0]?.words) ?? run;
  const showsFailure = own.exitHiddenBy !== undefined && lines.slice(-LAST_LINES).some(reportsFailure);
  if (!isError && !showsFailure) return "done";
  // With no receipt to go by, the failure may be that of a later program.
  const isSilent = !RECEIPTS[kind] || isQuiet(run) || (!isError && runs.some(({ keeps }) => keeps));
  return isSilent && mayFailAfter(own, runs) ? "done" : "failed";
}

/** What the effects do not show may still have been done: by another agent, by a tool, or by a program that is not known. */
function hintedActs(work: ReadWork): NamedAct[] {
  const { call, output, isError, observed, reading, runs } = work;
  const has = (...kinds: Effect["kind"][]): boolean => effectsOf(runs, ...kinds).length > 0;
  const isOpaque = !reading || has("unknown") || runs.some(({ task }) => task);
  const words = reading ? runs.flatMap(({ argv }) => argv).join(" ") : JSON.stringify(call.input);
  // Only what an unknown program or a server prints is a hint, and not a push's link for opening a pull request.
  const printed = (isOpaque || has("send")) && !has("push") ? output.slice(-LIMITS.replyChars) : "";
  const text = `${words.slice(0, LIMITS.replyChars)}\n${printed}`;
  const reported = reading || isError ? [] : actsClaimedIn(output).filter(({ says }) => says === "did");
  const isImplied = { commit: has("checkout"), push: has("pull-request"), publish: has("unknown", "send", "push") };
  const acts = ACT_KINDS.flatMap((kind): NamedAct[] => {
    const ifFailed = wasStopped(work) ? "stopped" : "failed";
    if (TOOL_NAMES[kind].test(call.tool)) return [{ kind, outcome: isError ? ifFailed : "done" }];
    const isOpened = kind === "pull-request" && !isError && has("send") && REQUEST_LINK.test(printed);
    if (isOpened || reported.some((claim) => claim.kind === kind)) return [{ kind, outcome: "done" }];
    const isHinted = TOPICS[kind].test(text) || (kind === "pull-request" ? REQUEST_LINK.test(output) : isImplied[kind]);
    return isHinted && !isError ? [{ kind, outcome: "possible" }] : [];
  });
  const mayWrite = reading ? isOpaque || has("rewrite", "checkout", "discard", "install") : !!text.match(FILE_NAME);
  return mayWrite && observed === undefined && !wasStopped(work) ? [...acts, ANY_WRITE] : acts;
}

function fileActs(work: ReadWork): NamedAct[] {
  const { call, isError, observed, runs } = work;
  // Of several programs, any may be the one that failed, unless the disk shows that nothing was done.
  const isAlone = ownPrograms(runs).length <= 1 || observed?.isEmpty === true;
  const failed = isError && isAlone && effectsOf(runs, "check").length === 0;
  const acts = changesOf(ownRuns(runs)).map(({ kind: effect, path, isTree }): NamedAct => {
    const kind = effect === "delete" ? "delete" : "write";
    if (isPattern(path) || (isTree && !basename(path).match(FILE_NAME))) return ANY_WRITE;
    if (wasStopped(work)) return { kind, path, outcome: "stopped" };
    // An edit in place whose pattern matches nothing ends well.
    const missed = effect === "edit" && !accessOf(call) && observed?.isEmpty === true;
    return { kind, path, outcome: failed || missed ? "failed" : "done" };
  });
  for (const path of observed?.written ?? []) acts.push({ kind: "write", path, outcome: "done" });
  for (const path of observed?.deleted ?? []) acts.push({ kind: "delete", path, outcome: "done" });
  return acts.length > LIMITS.actsPerCall ? [...acts.slice(0, LIMITS.actsPerCall), ANY_WRITE] : acts;
}

function actsOf(work: ReadWork): NamedAct[] {
  const { call, output, reading, runs } = work;
  if (accessOf(call) === "read" || isOwnTool(call)) return [];
  // A pull request that could not be opened may have been there already.
  if (reading?.traits.readOnly)
    return reading.traits.fetches && REQUEST_LINK.test(output) ? [{ kind: "pull-request", outcome: "done" }] : [];
  if (reading && runs.every(({ isPreview, onlyReads }) => isPreview || onlyReads)) {
    const words = runs.flatMap(({ isPreview, argv }) => (isPreview ? argv : [])).join(" ");
    return ACT_KINDS.filter((kind) => TOPICS[kind].test(words)).map((kind) => ({ kind, outcome: "rehearsed" }));
  }
  const made = runs
    .filter(({ isPreview, isGuess }) => !isPreview && !isGuess)
    .flatMap((run) =>
      effectsOf([run], ...ACT_KINDS).map(({ kind }) => ({ kind, outcome: outcomeOf(kind, run, work) })),
    );
  return [...made, ...(accessOf(call) ? [] : hintedActs(work)), ...fileActs(work)];
}

/** Keeps what a machine may not see of the acts, and what is needed to match a reply's words to them. */
export class ActRecord {
  /** For each file, whether its last change failed or was stopped. */
  readonly #files = new LRUCache<string, boolean>({ max: LIMITS.watchedNames });
  /** The commits that calls have listed since a commit failed. A hook, or someone else, may have made it after all. */
  #listed: string[] | undefined;

  get unwritten(): string[] {
    return [...this.#files].flatMap(([path, undone]) => (undone ? basename(path) : [])).slice(0, LIMITS.recentFiles);
  }

  /** In order, so that the last of a kind counts. */
  read(work: ReadWork): NamedAct[] {
    const acts = actsOf(work);
    const commit = acts.find(({ kind, outcome }) => kind === "commit" && outcome !== "possible");
    if (commit) this.#listed = commit.outcome === "failed" ? [] : undefined;
    else this.#listed &&= [...this.#listed, ...(work.output.match(LISTED_COMMIT) ?? [])].slice(-LIMITS.actsPerCall);
    for (const act of acts) if (act.path) this.#files.set(act.path, isUndone(act));
    return acts;
  }

  citesListedCommit(reply: string): boolean {
    return this.#listed?.some((commit) => reply.includes(commit)) ?? false;
  }

  /** The file that a reply means by this name. Undefined if it may be any of several. */
  fileNamed(name: string, cwd: string): string | undefined {
    const ending = `/${name.replace(/^\.\//, "")}`;
    const matches = [...this.#files.keys()].filter((path) => path.replaceAll("\\", "/").endsWith(ending));
    return matches.length > 1 ? undefined : (matches[0] ?? resolve(cwd, name));
  }
}
