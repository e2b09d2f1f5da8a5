import { existsSync, readFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { accessOf, does, editsOf, isOwnTool, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { checksOf } from "../../host/outcomes/checks.ts";
import {
  type CheckResult,
  isFailed,
  linesOf,
  passesOfCi,
  resultsOf,
  testsReportedIn,
} from "../../host/outcomes/outcomes.ts";
import { type Reading, readCall } from "../../host/reading.ts";
import type { Secrets } from "../../host/secrets.ts";
import type { Act, Check, TestChange, WorkStep } from "../../machines/watchdog/events.ts";
import { isUndone } from "../../machines/watchdog/proof.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { changedPaths, changesOf, effectsOf, ownRuns, type Run } from "../../shell/effects.ts";
import { isUnsure, listed } from "../../shell/marks.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { filesShownBy } from "../context/instructions.ts";
import { actsOf } from "./acts.ts";
import { codeOf, isProse, isSource, isTestFile, removesTests, sourceWrittenBy } from "./changes.ts";
import { progressOf, stableResult } from "./progress.ts";
import { claimsIn } from "./replies.ts";
import { permissionIn } from "./requests.ts";
import { changeIn } from "./test-counts.ts";
import { Versions } from "./versions.ts";

/** A call and what came of it. */
export interface Work {
  call: ToolCall;
  output: string;
  isError: boolean;
  /** What undo saw change on disk, if it looked. With `isEmpty`, no file or ref changed. */
  observed?: { files: { kind: "write" | "delete"; path: string }[]; isEmpty: boolean } | undefined;
}

const MANIFESTS = listed(`Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts
  CMakeLists.txt Gemfile mix.exs composer.json deno.json`);
/** A new package's `test` only says that it has none. */
const CHECK_SCRIPT = /"(?:test|lint|build|check|typecheck)[\w:-]*": *"(?!echo)/;
const DOC_ASSET = /^docs?\/.*\.(?:s?css|html)$/;
const LISTED_COMMIT = /(?<=^(?:commit )?)[\da-f]{7}/gm;
const NAMED_FILES = 50;

function hasChecks(folder: string): boolean {
  if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return true;
  try {
    return CHECK_SCRIPT.test(readFileSync(join(folder, "package.json"), "utf8"));
  } catch {
    return false;
  }
}

function passesIn(output: string, label: string): CheckResult[] {
  return testsReportedIn(output, label).filter(({ outcome }) => outcome === "passed");
}

/** Another extension's tool may be an agent that ran the tests, and says so in its own words. */
function resultsOfTool({ call, output, isError }: Work): CheckResult[] {
  if (accessOf(call) || isOwnTool(call) || isError) return [];
  if (!claimsIn(output).claims.includes("test")) return passesIn(output, call.tool);
  return [{ kind: "test", label: call.tool, paths: [], names: [], outcome: "passed" }];
}

function resultsOfCommand(work: Work, reading: Reading): CheckResult[] {
  const { output } = work;
  const { readOnly, fetches } = reading.traits;
  const checks = checksOf(reading);
  const inCi = checks.some(({ of }) => of === "ci") ? passesOfCi(work) : [];
  if (inCi.length > 0) return inCi;

  const results = resultsOf(checks, reading.runs, work);
  // A log that is only shown, or fetched from CI, is no run on today's files.
  if (readOnly || checks.some(({ of }) => of === "test")) return results;
  if (effectsOf(ownRuns(reading.runs), "commit").length > 0) return [...results, ...passesIn(output, "git commit")];
  return fetches ? results : [...results, ...testsReportedIn(output, checks[0]?.label ?? "the tests")];
}

/** A failed suite is also mended once the files that it blames pass by themselves. */
function blamedFiles(results: readonly CheckResult[], output: string): CheckResult[] {
  const suite = results.find(({ kind, outcome }) => kind === "test" && outcome === "failed");
  const blaming = suite ? linesOf(output).filter((line) => reportsFailure(line) || /^\s+at /.test(line)) : [];
  const files = new Set(blaming.flatMap((line) => line.match(/[\w./@-]{1,300}/g) ?? []).filter(isTestFile));
  if (!suite?.run || files.size === 0 || files.size > LIMITS.checksPerCall) return [];
  const { cwd } = suite.run;
  return [{ ...suite, paths: [...files].map((file) => resolve(cwd, file.replace(/\.py$/, ""))) }];
}

/** Turns calls into facts for the machine, with keyed hashes in place of their content. */
export class StepReader {
  /** The names of the latest files whose last change failed or was stopped. */
  unwritten: string[] = [];
  readonly #place: Place;
  readonly #hash: (value: unknown) => string;
  /** What the hashes of files and checks stand for, so that advice can name them. */
  readonly #labels = new LRUCache<string, string>({ max: LIMITS.watchedNames });
  readonly #files = new LRUCache<string, string>({ max: LIMITS.watchedNames });
  /** The commits that calls have listed since a commit failed. A hook, or someone else, may have made it after all. */
  #listed: string[] | undefined;
  #request = "";
  #hasSeenCheck = false;
  readonly #linesSeen = new Set<string>();
  readonly #versions: Versions;

  constructor(place: Place, secrets: Pick<Secrets, "hash">) {
    this.#place = place;
    this.#hash = (value) => secrets.hash(value);
    this.#versions = new Versions(this.#hash);
  }

  nameOf(hash: string): string | undefined {
    return this.#files.get(hash) ?? this.#labels.get(hash);
  }

  citesListedCommit(reply: string): boolean {
    return this.#listed?.some((commit) => reply.includes(commit)) ?? false;
  }

  /** The hash of the file that a reply means by this name. Undefined if it may be any of several. */
  fileNamed(name: string): string | undefined {
    const ending = `/${name.replace(/^\.\//, "")}`;
    const matches = [...this.#files].filter(([, path]) => `/${path.replaceAll("\\", "/")}`.endsWith(ending));
    return matches.length > 1 ? undefined : (matches[0]?.[0] ?? this.#fileOf(resolve(this.#place.cwd, name)));
  }

  read(work: Work, request: string): WorkStep {
    const { call, output, isError } = work;
    const reading = accessOf(call) === "read" ? undefined : readCall(call, this.#place);
    const { command, runs = [], traits, scripts = [] } = reading ?? {};
    if (request !== this.#request) this.#linesSeen.clear();
    this.#request = request;
    const ran = reading && command !== undefined ? resultsOfCommand(work, reading) : resultsOfTool(work);
    const failed = ran.some(isFailed);
    const ok = !isError && !failed;
    const isCheck = ran.some(({ kind }) => kind !== "run");
    this.#hasSeenCheck ||= isCheck;

    // A command that edits and then fails its check has still edited.
    const tookEffect = !isError || failed;
    const codeBefore = this.#versions.current;
    const lastChange = this.#versions.follow(call, tookEffect ? ownRuns(runs) : []).at(-1);
    const code = this.#versions.current;
    // A call that changes the code, checks it and puts it back has shown nothing of the code as it is.
    const isPutBack = command !== undefined && lastChange !== undefined && code === codeBefore;
    const results = ran.filter(({ run }) => !isPutBack || !run || runs.indexOf(run) > runs.indexOf(lastChange));
    const { changed, removed } =
      tookEffect && !isPutBack ? this.#editsOf(call, ownRuns(runs)) : { changed: [], removed: [] };
    const written = [...changed, ...removed];
    const wrote = changed.filter((path) => this.#changesCode(call, path));
    const shown = ok ? this.#seen(call, runs) : [];
    const testChanges = written.flatMap((path) => this.#testChange(call, reading, path, removed.includes(path)));

    const polls = !isCheck && effectsOf(ownRuns(runs), "poll").length > 0;
    // A check's script may sleep for reasons of its own.
    const roles = { edit: written.length > 0, check: isCheck, wait: traits?.waits && !(isCheck && scripts.length > 0) };
    const spelled = ownRuns(runs).map(({ words, input }) => [words, input]);
    const acts = actsOf(work, reading).map(({ path, ...act }) => (path === undefined ? act : this.#actOn(path, act)));
    const commit = acts.find(({ kind, outcome }) => kind === "commit" && outcome !== "possible");
    if (commit) this.#listed = commit.outcome === "failed" ? [] : undefined;
    else this.#listed &&= [...this.#listed, ...(output.match(LISTED_COMMIT) ?? [])].slice(-LIMITS.actsPerCall);
    const facts = {
      ok,
      isCheck,
      shows: ok && filesShownBy(call, this.#place).length > 0,
      seen: this.#linesSeen,
      place: this.#place,
      hash: this.#hash,
    };
    return {
      call: this.#hash([call.tool, command === undefined ? call.input : spelled]),
      result: this.#hash(stableResult(output, !ok || isCheck)),
      ok,
      roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
      wrote: wrote.map((path) => this.#fileOf(path)),
      read: shown.slice(0, NAMED_FILES).map(this.#hash),
      checkable: wrote.length > 0 && this.#isCheckable(),
      checks: [...results, ...blamedFiles(results, output)].map((result) => this.#checkOf(result)),
      ...(written.length > 0 && written.every(isProse) && { prose: true }),
      ...(ok && effectsOf(runs, "rewrite").length > 0 && { formats: true }),
      ...(testChanges.length > 0 && { testChanges }),
      ...(acts.length > 0 && { acts }),
      ...(code !== codeBefore && { code }),
      ...(polls ? { polls } : progressOf(work, reading, facts)),
    };
  }

  #checkOf({ kind, label, tool, paths, names, outcome }: CheckResult): Check {
    const { cwd, root } = this.#place;
    const hash = this.#hash;
    const lineage = (parts: string[]) =>
      parts.slice(0, LIMITS.checkScopeDepth).map((_, at) => hash(parts.slice(0, at + 1)));
    const folders = paths.map((path) => relative(root, path).split(/[/\\]/));
    const isWhole = paths.some((path) => path === root || path === cwd || isUnsure(path));
    const id = hash(label);
    this.#labels.set(id, label);
    return {
      id,
      kind,
      outcome,
      ...(tool !== undefined && { tool: hash(tool) }),
      paths: isWhole ? [] : folders.map(lineage),
      names: names.map((name) => lineage(name.match(/[A-Z]?[a-z\d]+|[A-Z]+/g) ?? [name])),
    };
  }

  #actOn(path: string, act: Act): Act {
    const others = this.unwritten.filter((name) => name !== basename(path));
    this.unwritten = (isUndone(act) ? [...others, basename(path)] : others).slice(-LIMITS.recentFiles);
    return { ...act, target: this.#fileOf(path) };
  }

  #fileOf(path: string): string {
    const hash = this.#hash(path);
    this.#files.set(hash, relative(this.#place.root, path));
    return hash;
  }

  /** A command also writes logs and scratch files, and a script its own output. Those are not the work. */
  #editsOf(call: ToolCall, runs: readonly Run[]): Record<"changed" | "removed", string[]> {
    if (accessOf(call) === "write") return { changed: [pathOf(call, this.#place) ?? []].flat(), removed: [] };
    const inProject = (paths: string[]): string[] =>
      paths.filter((path) => isWithin(this.#place.root, path) && !isUnsure(path)).slice(0, NAMED_FILES);
    const removed = changesOf(runs).filter((effect) => removesTests(effect, this.#place.root));
    return { changed: inProject(sourceWrittenBy(runs)), removed: inProject(removed.map(({ path }) => path)) };
  }

  /** Prose, settings, comments and files outside the project need no check. */
  #changesCode(call: ToolCall, path: string): boolean {
    const { root } = this.#place;
    if (!isWithin(root, path) || DOC_ASSET.test(relative(root, path))) return false;
    if (!(isSource(path) || path.endsWith("*"))) return false;
    if (!does(call, "change")) return true;
    return editsOf(call).some(({ oldText, newText }) => codeOf(oldText) !== codeOf(newText));
  }

  /** A project that is gone, as in an audit, is taken to have had checks. */
  #isCheckable(): boolean {
    const { cwd, root } = this.#place;
    return this.#hasSeenCheck || !existsSync(root) || [cwd, root].some(hasChecks);
  }

  /** The files of which a call prints something. A diff names them without reading them itself. */
  #seen(call: ToolCall, runs: readonly Run[]): string[] {
    if (does(call, "show", "search")) return [pathOf(call, this.#place) ?? []].flat();
    const showing = ownRuns(runs).filter((run) => effectsOf([run], "show").some(({ what }) => what !== "listing"));
    const named = showing.flatMap(({ argv, cwd }) => argv.slice(1, NAMED_FILES).map((word) => resolve(cwd, word)));
    const read = effectsOf(showing, "read").map(({ path }) => path);
    const written = changedPaths(runs);
    return [...new Set([...read, ...named.filter(existsSync)])].filter((path) => !written.includes(path));
  }

  #testChange(call: ToolCall, reading: Reading | undefined, path: string, isRemoved: boolean): TestChange[] {
    const { root } = this.#place;
    // Rust keeps its tests in the source file.
    if (!isWithin(root, path) || !(isRemoved || isTestFile(relative(root, path)) || path.endsWith(".rs"))) return [];
    const change = isRemoved ? { tests: -1, assertions: 0, skips: 0 } : changeIn(call, reading, path);
    if (Object.values(change).every((count) => count === 0)) return [];
    const allowed = permissionIn(this.#request, path);
    return [{ file: this.#fileOf(path), ...change, ...(allowed && { allowed }) }];
  }
}
