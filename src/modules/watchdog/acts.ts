// What came of a call's commits, pushes, deploys, pull requests, writes and deletions.
import { basename } from "node:path";
import { accessOf, isOwnTool } from "../../host/calls.ts";
import { linesOf, mayFailAfter, wasStopped } from "../../host/outcomes/outcomes.ts";
import type { Reading } from "../../host/reading.ts";
import { ACT_KINDS, type Act, type ActKind } from "../../machines/watchdog/events.ts";
import { isUndone } from "../../machines/watchdog/proof.ts";
import { LIMITS } from "../../policy/limits.ts";
import { changesOf, type Effect, effectsOf, isPattern, ownPrograms, ownRuns, type Run } from "../../shell/effects.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { actsClaimedIn, namesFile, TOPICS } from "./act-claims.ts";
import type { Names } from "./names.ts";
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

function outcomeOf(kind: ActKind, run: Run, runs: readonly Run[], work: Work): Act["outcome"] {
  const { output, isError } = work;
  if (wasStopped(work)) return "stopped";
  const lines = linesOf(output);
  const text = lines.join("\n");
  if (kind === "push" && REJECTED.test(text)) return "failed";
  if (kind === "commit" && ALL_COMMITTED.test(text)) return "possible";
  if (RECEIPTS[kind]?.test(text) || (kind === "commit" && REJECTED.test(text))) return "done";
  const isQuiet = run.argv.some((word) => /^(?:-q\w*|--quiet)$/.test(word));
  if (kind === "commit" && NOTHING_STAGED.test(text) && !isQuiet) return "failed";
  const own = runs.find(({ words }) => words === run.via[0]?.words) ?? run;
  const showsFailure = own.exitHiddenBy !== undefined && lines.slice(-LAST_LINES).some(reportsFailure);
  if (!isError && !showsFailure) return "done";
  // With no receipt to go by, the failure may be that of a later program.
  const isSilent = !RECEIPTS[kind] || !isError || isQuiet;
  return isSilent && mayFailAfter(own, runs) ? "done" : "failed";
}

/** What the effects do not show may still have been done: by another agent, by a tool, or by a program that is not known. */
function hintedActs(work: Work, reading: Reading | undefined): NamedAct[] {
  const { call, output, isError, observed } = work;
  const runs = reading?.runs ?? [];
  const has = (...kinds: Effect["kind"][]): boolean => effectsOf(runs, ...kinds).length > 0;
  const isOpaque = !reading || has("unknown") || runs.some(({ task }) => task);
  const words = reading ? runs.flatMap(({ argv }) => argv).join(" ") : JSON.stringify(call.input);
  // Only what an unknown program or a server prints is a hint, and not a push's link for opening a pull request.
  const printed = (isOpaque || has("send")) && !has("push") ? output.slice(-LIMITS.replyChars) : "";
  const text = `${words.slice(0, LIMITS.replyChars)}\n${printed}`;
  const reported = reading || isError ? [] : actsClaimedIn(output).filter(({ says }) => says === "did");
  const isImplied = {
    commit: has("checkout"),
    push: has("pull-request"),
    publish: has("unknown", "send", "push"),
    "pull-request": RECEIPTS["pull-request"]?.test(output),
  };
  const acts = ACT_KINDS.flatMap((kind): NamedAct[] => {
    const ifFailed = wasStopped(work) ? "stopped" : "failed";
    if (TOOL_NAMES[kind].test(call.tool)) return [{ kind, outcome: isError ? ifFailed : "done" }];
    if (reported.some((claim) => claim.kind === kind)) return [{ kind, outcome: "done" }];
    return !isError && (isImplied[kind] || TOPICS[kind].test(text)) ? [{ kind, outcome: "possible" }] : [];
  });
  const mayWrite = reading ? isOpaque || has("rewrite", "checkout", "discard", "install") : namesFile(text);
  return mayWrite && observed === undefined && !wasStopped(work) ? [...acts, ANY_WRITE] : acts;
}

function fileActs(work: Work, reading: Reading): NamedAct[] {
  const { call, isError, observed } = work;
  // Of several programs, any may be the one that failed.
  const failed = isError && ownPrograms(reading.runs).length <= 1 && effectsOf(reading.runs, "check").length === 0;
  return changesOf(ownRuns(reading.runs)).map(({ kind: effect, path, isTree }): NamedAct => {
    const kind = effect === "delete" ? "delete" : "write";
    if (isPattern(path) || (isTree && !namesFile(basename(path)))) return ANY_WRITE;
    if (wasStopped(work)) return { kind, path, outcome: "stopped" };
    // An edit in place whose pattern matches nothing ends well.
    const missed = effect === "edit" && !accessOf(call) && observed?.isEmpty === true;
    return { kind, path, outcome: failed || missed ? "failed" : "done" };
  });
}

/** In order, so that the last of a kind counts. */
function actsOf(work: Work, reading: Reading | undefined): NamedAct[] {
  const { call, output, observed } = work;
  if (accessOf(call) === "read" || isOwnTool(call)) return [];
  const { runs = [], traits } = reading ?? {};
  if (traits?.readOnly) {
    // A pull request that could not be opened may have been there already.
    return traits.fetches && RECEIPTS["pull-request"]?.test(output) ? [{ kind: "pull-request", outcome: "done" }] : [];
  }
  if (reading && runs.every(({ isPreview, onlyReads }) => isPreview || onlyReads)) {
    const words = runs.flatMap(({ isPreview, argv }) => (isPreview ? argv : [])).join(" ");
    return ACT_KINDS.filter((kind) => TOPICS[kind].test(words)).map((kind) => ({ kind, outcome: "rehearsed" }));
  }
  const made = runs
    .filter(({ isPreview, isGuess }) => !isPreview && !isGuess)
    .flatMap((run) =>
      effectsOf([run], ...ACT_KINDS).map(({ kind }) => ({ kind, outcome: outcomeOf(kind, run, runs, work) })),
    );
  const files: NamedAct[] = [
    ...(reading ? fileActs(work, reading) : []),
    ...(observed?.written ?? []).map((path) => ({ kind: "write", path, outcome: "done" }) as const),
    ...(observed?.deleted ?? []).map((path) => ({ kind: "delete", path, outcome: "done" }) as const),
  ];
  if (files.length > LIMITS.actsPerCall) files.splice(LIMITS.actsPerCall, files.length, ANY_WRITE);
  return [...made, ...(accessOf(call) ? [] : hintedActs(work, reading)), ...files];
}

export class ActReader {
  /** The names of the latest files whose last change failed or was stopped. */
  unwritten: string[] = [];
  readonly #names: Names;
  /** The commits that calls have listed since a commit failed. A hook, or someone else, may have made it after all. */
  #listed: string[] | undefined;

  constructor(names: Names) {
    this.#names = names;
  }

  read(work: Work, reading: Reading | undefined): Act[] {
    const acts = actsOf(work, reading);
    const commit = acts.find(({ kind, outcome }) => kind === "commit" && outcome !== "possible");
    if (commit) this.#listed = commit.outcome === "failed" ? [] : undefined;
    else this.#listed &&= [...this.#listed, ...(work.output.match(LISTED_COMMIT) ?? [])].slice(-LIMITS.actsPerCall);
    return acts.map(({ path, ...act }) => {
      if (path === undefined) return act;
      const others = this.unwritten.filter((name) => name !== basename(path));
      this.unwritten = (isUndone(act) ? [...others, basename(path)] : others).slice(-LIMITS.recentFiles);
      return { ...act, target: this.#names.hashFile(path) };
    });
  }

  citesListedCommit(reply: string): boolean {
    return this.#listed?.some((commit) => reply.includes(commit)) ?? false;
  }
}
