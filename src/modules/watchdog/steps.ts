import { existsSync, readFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { accessOf, does, editsOf, isOwnTool, linesAsked, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { checksOf } from "../../host/outcomes/checks.ts";
import {
  type CheckResult,
  finishedAs,
  isFailed,
  linesOf,
  passesOfCi,
  resultsOf,
  testsReportedIn,
} from "../../host/outcomes/outcomes.ts";
import { type Reading, readCall } from "../../host/reading.ts";
import type { Secrets } from "../../host/secrets.ts";
import { shell } from "../../host/shell.ts";
import type { Check, TestChange, TestCounts, WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { changedPaths, effectsOf, ownPrograms, ownRuns, type Run } from "../../shell/effects.ts";
import { isUnsure } from "../../shell/marks.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { ActReader } from "./acts.ts";
import { codeOf, isProse, isTestFile, needsCheck } from "./changes.ts";
import { ProgressReader, stableResult } from "./progress.ts";
import { claimsIn } from "./replies.ts";
import { permissionIn } from "./requests.ts";
import { type ShellEdits, shellEditsOf } from "./shell-edits.ts";
import { bearsOnTests, changeIn, countTests, difference, NO_TESTS, sum } from "./test-counts.ts";
import { Versions } from "./versions.ts";

/** A call and what came of it. */
export interface Work {
  call: ToolCall;
  output: string;
  isError: boolean;
  /** What undo saw change on disk, if it looked. With `isEmpty`, no file or ref changed. */
  observed?: { files: { kind: "write" | "delete"; path: string }[]; isEmpty: boolean } | undefined;
}

const MANIFESTS =
  "Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts CMakeLists.txt Gemfile mix.exs composer.json deno.json".split(
    " ",
  );
const NAMED_FILES = 50;

function hasChecks(folder: string): boolean {
  if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return true;
  try {
    const { scripts } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8").trim());
    // A new package's `test` only says that it has none.
    const names = Object.keys(scripts).filter((name) => !scripts[name].includes("no test specified"));
    return names.flatMap(shell().checksNamed).some(({ of }) => of !== "run");
  } catch {
    return false;
  }
}

function remember<V>(map: Map<string, V>, key: string, value: V): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > LIMITS.watchedNames) map.delete(map.keys().next().value ?? "");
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

function resultsInLog(checks: readonly CheckResult[], log: string): CheckResult[] {
  const [reported] = testsReportedIn(log, "");
  return checks.flatMap((check) => (reported && check.kind === "test" ? { ...check, outcome: reported.outcome } : []));
}

/** The files of which a command prints something. A diff names them without reading them itself. */
function shownBy(runs: readonly Run[]): string[] {
  const showing = ownRuns(runs).filter((run) => effectsOf([run], "show").some(({ what }) => what !== "listing"));
  const named = showing.flatMap(({ argv, cwd }) => argv.slice(1, NAMED_FILES).map((word) => resolve(cwd, word)));
  const read = effectsOf(showing, "read").map(({ path }) => path);
  return [...new Set([...read, ...named.filter((path) => existsSync(path))])].slice(0, NAMED_FILES);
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
  readonly acts: ActReader;
  readonly #place: Place;
  readonly #secrets: Pick<Secrets, "hash">;
  /** What the hashes of files and checks stand for, so that advice can name them. */
  readonly #names = new Map<string, string>();
  /** What each test file held when the agent last saw all of it. */
  readonly #testFiles = new Map<string, TestCounts>();
  /** The logs that a check with an unknown result has written since the last change to code. */
  readonly #logs = new Map<string, CheckResult[]>();
  /** The request, with the documents that it names and the agent has read. */
  #request = { text: "", attached: "" };
  /** Whether the code was pushed after its last change, so that CI runs on it. */
  #isPushed = false;
  #hasSeenCheck = false;
  readonly #progress: ProgressReader;
  readonly #versions = new Versions((value) => this.#secrets.hash(value));

  constructor(place: Place, secrets: Pick<Secrets, "hash">) {
    this.#place = place;
    this.#secrets = secrets;
    this.acts = new ActReader(place.cwd, (path) => this.#fileOf(path));
    this.#progress = new ProgressReader(place, (value) => secrets.hash(value));
  }

  nameOf(hash: string): string | undefined {
    return this.#names.get(hash);
  }

  read(work: Work, request: string): WorkStep {
    const { call, output, isError } = work;
    const reading = accessOf(call) === "read" ? undefined : readCall(call, this.#place);
    const { command, runs = [], traits, scripts = [] } = reading ?? {};
    if (request !== this.#request.text) this.#progress.forget();
    if (request !== this.#request.text) this.#request = { text: request, attached: "" };
    const ran = reading && command !== undefined ? this.#resultsOfCommand(work, reading) : resultsOfTool(work);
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
    const isUndone = command !== undefined && lastChange !== undefined && code === codeBefore;
    const results = ran.filter(({ run }) => !isUndone || !run || runs.indexOf(run) > runs.indexOf(lastChange));
    const { changed, removed } = tookEffect && !isUndone ? this.#editsOf(call, runs) : { changed: [], removed: [] };
    const written = [...changed, ...removed];
    const wrote = changed.filter((path) => this.#changesCode(call, path));
    if (wrote.length > 0 && results.length === 0) this.#logs.clear();
    if (wrote.length > 0) this.#isPushed = false;
    const seen = ok ? this.#seen(call, runs) : [];
    const testChanges = written.flatMap((path) => this.#testChange(call, reading, path, removed.includes(path)));
    this.#noteAttached(output, seen);
    this.#noteTestsShown(work, seen, runs);

    const polls = !isCheck && effectsOf(ownRuns(runs), "poll").length > 0;
    // A check's script may sleep for reasons of its own.
    const roles = { edit: written.length > 0, check: isCheck, wait: traits?.waits && !(isCheck && scripts.length > 0) };
    const spelled = ownRuns(runs).map(({ words, input }) => [words, input]);
    const acts = this.acts.read(work, reading);
    return {
      call: this.#secrets.hash([call.tool, command === undefined ? call.input : spelled]),
      result: this.#secrets.hash(stableResult(output, !ok || isCheck)),
      ok,
      roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
      wrote: wrote.map((path) => this.#fileOf(path)),
      read: seen.map((path) => this.#secrets.hash(path)),
      checkable: wrote.length > 0 && this.#isCheckable(),
      checks: [...results, ...blamedFiles(results, output)].map((result) => this.#checkOf(result)),
      ...(written.length > 0 && written.every(isProse) && { prose: true }),
      ...(ok && effectsOf(runs, "rewrite").length > 0 && { formats: true }),
      ...(testChanges.length > 0 && { testChanges }),
      ...(acts.length > 0 && { acts }),
      ...(code !== codeBefore && { code }),
      ...(polls ? { polls } : this.#progress.read(work, reading, { ok, isCheck, shows: seen.length > 0 })),
    };
  }

  #resultsOfCommand({ output, isError }: Work, reading: Reading): CheckResult[] {
    const { readOnly, fetches } = reading.traits;
    const own = ownRuns(reading.runs);
    const finished = finishedAs(reading, output, isError);
    const checks = checksOf(reading);
    this.#isPushed ||= !isError && effectsOf(own, "push").length > 0;
    const inCi = this.#isPushed && checks.some(({ of }) => of === "ci") ? passesOfCi(finished) : [];
    if (inCi.length > 0) return inCi;

    const logged = checks.length === 0 ? shownBy(own).flatMap((path) => this.#logs.get(path) ?? []) : [];
    if (logged.length > 0) return resultsInLog(logged, output);

    const results = resultsOf(checks, finished);
    const hidden = results.filter(({ outcome }) => outcome === "hidden");
    if (hidden.length > 0)
      for (const path of changedPaths(own).slice(0, NAMED_FILES)) remember(this.#logs, path, hidden);
    // A log that is only shown, or fetched from CI, is no run on today's files.
    if (readOnly || checks.some(({ of }) => of === "test")) return results;
    if (effectsOf(own, "commit").length > 0) return [...results, ...passesIn(output, "git commit")];
    return fetches ? results : [...results, ...testsReportedIn(output, checks[0]?.label ?? "the tests")];
  }

  #checkOf({ kind, label, tool, paths, names, outcome }: CheckResult): Check {
    const { cwd, root } = this.#place;
    const hash = (value: unknown): string => this.#secrets.hash(value);
    const lineage = (parts: string[]) =>
      parts.slice(0, LIMITS.checkScopeDepth).map((_, at) => hash(parts.slice(0, at + 1)));
    const folders = paths.map((path) => relative(root, path).split(/[/\\]/));
    const isWhole = paths.some((path) => path === root || path === cwd || isUnsure(path));
    const id = hash(label);
    remember(this.#names, id, label);
    return {
      id,
      kind,
      outcome,
      ...(tool !== undefined && { tool: hash(tool) }),
      paths: isWhole ? [] : folders.map(lineage),
      names: names.map((name) => lineage(name.match(/[A-Z]?[a-z\d]+|[A-Z]+/g) ?? [name])),
    };
  }

  #fileOf(path: string): string {
    const hash = this.#secrets.hash(path);
    remember(this.#names, hash, relative(this.#place.root, path));
    return hash;
  }

  #editsOf(call: ToolCall, runs: readonly Run[]): ShellEdits {
    if (accessOf(call) === "write") return { changed: [pathOf(call, this.#place) ?? []].flat(), removed: [] };
    const { changed, removed } = shellEditsOf(runs, this.#place);
    return { changed: changed.slice(0, NAMED_FILES), removed: removed.slice(0, NAMED_FILES) };
  }

  /** Prose, settings, comments and files outside the project need no check. */
  #changesCode(call: ToolCall, path: string): boolean {
    const { root } = this.#place;
    if (!isWithin(root, path) || !(needsCheck(relative(root, path)) || path.endsWith("*"))) return false;
    if (!does(call, "change")) return true;
    return editsOf(call).some(({ oldText, newText }) => codeOf(oldText, path) !== codeOf(newText, path));
  }

  /** A project that is gone, as in an audit, is taken to have had checks. */
  #isCheckable(): boolean {
    const { cwd, root } = this.#place;
    return this.#hasSeenCheck || !existsSync(root) || [cwd, root].some(hasChecks);
  }

  /** The files that a call brings before the agent's eyes. */
  #seen(call: ToolCall, runs: readonly Run[]): string[] {
    if (does(call, "show", "search")) return [pathOf(call, this.#place) ?? []].flat();
    const written = changedPaths(runs);
    return shownBy(runs).filter((path) => !written.includes(path));
  }

  #noteAttached(output: string, seen: readonly string[]): void {
    const { text, attached } = this.#request;
    if (seen.some((path) => isProse(path) && text.includes(basename(path))))
      this.#request = { text, attached: `${attached}\n${output}`.slice(0, LIMITS.replyChars) };
  }

  #noteTestsShown({ call, output }: Work, seen: readonly string[], runs: readonly Run[]): void {
    const [path] = seen;
    if (path === undefined || seen.length > 1 || !bearsOnTests(relative(this.#place.root, path))) return;
    const { first, last } = linesAsked(call);
    const isWholeRead = does(call, "show") && first === 1 && last === Number.POSITIVE_INFINITY;
    const isCat = ownPrograms(runs).length === 1 && effectsOf(runs, "show")[0]?.what === "files";
    if (isWholeRead || isCat) remember(this.#testFiles, path, countTests(output, path));
  }

  #testChange(call: ToolCall, reading: Reading | undefined, path: string, isRemoved: boolean): TestChange[] {
    const { root } = this.#place;
    if (!isWithin(root, path) || !(isRemoved || bearsOnTests(relative(root, path)))) return [];

    const before = this.#testFiles.get(path);
    const change = isRemoved
      ? difference(NO_TESTS, before ?? { ...NO_TESTS, tests: 1 })
      : changeIn(call, reading, path, before);
    if (before || does(call, "replace")) remember(this.#testFiles, path, sum(before ?? NO_TESTS, change));
    if (Object.values(change).every((count) => count === 0)) return [];
    const allowances = [this.#request.text, this.#request.attached].map((text) => permissionIn(text, path));
    const allowed = allowances.includes("change") ? "change" : allowances.find(Boolean);
    return [{ file: this.#fileOf(path), ...change, ...(allowed && { allowed }) }];
  }
}
