import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import {
  accessOf,
  BASH,
  changeOf,
  commandOf,
  does,
  editsOf,
  isOwnTool,
  linesAsked,
  pathOf,
  traitsOf,
} from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { Secrets } from "../../host/secrets.ts";
import type { Check, TestChange, TestCounts, WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin, locate } from "../../policy/paths.ts";
import type { Place, Traits } from "../../shell/analysis.ts";
import {
  codeOf,
  countTests,
  difference,
  holdsTests,
  isProse,
  isSource,
  isTestFile,
  permissionIn,
  scriptedChange,
} from "./changes.ts";
import { asksForStatus, stableCommand, stableResult } from "./repeats.ts";
import { claimsIn } from "./replies.ts";
import { checksOf, traitsAsWritten } from "./scripts.ts";
import { type CheckResult, resultsOf, testsReportedIn } from "./summaries.ts";

/** A call and what came of it. */
export interface Work {
  call: ToolCall;
  output: string;
  isError: boolean;
}

const MANIFESTS =
  "Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts CMakeLists.txt Gemfile mix.exs composer.json deno.json".split(
    " ",
  );
const CHECK_SCRIPT = /"(?:test|build|lint|check|typecheck)[\w:-]*"\s*:\s*"(?!echo )/;
const SHOWS = /^(?:cat|head|tail|sed|nl|grep|rg|jq|diff|git (?:diff|show)|Get-Content) /i;
const NAMED_FILES = 50;
const NO_TESTS: TestCounts = { tests: 0, assertions: 0, skips: 0 };

function hasChecks(folder: string): boolean {
  if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return true;
  try {
    return CHECK_SCRIPT.test(readFileSync(join(folder, "package.json"), "utf8"));
  } catch {
    return false;
  }
}

function remember<V>(map: Map<string, V>, key: string, value: V): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > LIMITS.watchedNames) map.delete(map.keys().next().value ?? "");
}

/** The files that a command removes. */
function removedBy({ runs, writes }: Traits): string[] {
  const operands = runs.filter((words) => /^(?:git )?(?:rm|unlink|trash) /.test(words.join(" "))).flat();
  return writes.filter((path) => operands.some((word) => path.endsWith(word.replace(/^\.\/|\/$/g, ""))));
}

/** Turns calls into facts for the machine, with keyed hashes in place of their content. */
export class StepReader {
  readonly #place: Place;
  readonly #secrets: Pick<Secrets, "hash">;
  /** What the hashes of files and checks stand for, so that advice can name them. */
  readonly #names = new Map<string, string>();
  /** What each test file held when the agent last saw all of it. */
  readonly #testFiles = new Map<string, TestCounts>();
  #hasSeenCheck = false;

  constructor(place: Place, secrets: Pick<Secrets, "hash">) {
    this.#place = place;
    this.#secrets = secrets;
  }

  nameOf(hash: string): string | undefined {
    return this.#names.get(hash);
  }

  read(work: Work, request: string): WorkStep {
    const { call, output, isError } = work;
    const command = commandOf(call);
    const unwrapped = traitsOf(call, this.#place);
    // What a project's script writes or removes is its own output, and no edit of the agent's.
    const traits = call.tool === BASH && command !== undefined ? traitsAsWritten(command, this.#place) : unwrapped;
    const results = this.#resultsOf(work, traits, unwrapped);
    const checks = results.map((result) => this.#checkOf(result));
    const failed = results.some(({ outcome }) => outcome === "failed" || outcome === "suspect");
    const ok = !isError && !failed;
    this.#hasSeenCheck ||= results.some(({ kind }) => kind !== "run");

    // A command that edits and then fails its check has still edited.
    const written = isError && !failed ? [] : this.#written(call, traits);
    const wrote = written.filter((path) => this.#changesCode(call, path, traits));
    const seen = ok ? this.#seen(call, traits) : [];
    const testChanges = written.flatMap((path) => this.#testChange(call, path, traits, request));
    this.#noteTestsShown(work, seen, traits);

    const isCheck = results.some(({ kind }) => kind !== "run");
    const roles = { edit: written.length > 0, check: isCheck, wait: traits?.waits || (unwrapped?.waits && !isCheck) };
    return {
      call: this.#secrets.hash([call.tool, command === undefined ? call.input : stableCommand(command)]),
      result: this.#secrets.hash(stableResult(output, !ok || isCheck)),
      ok,
      roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
      wrote: wrote.map((path) => this.#fileOf(path)),
      read: seen.map((path) => this.#secrets.hash(path)),
      checkable: wrote.length > 0 && this.#isCheckable(),
      checks,
      ...(written.length > 0 && written.every(isProse) && { prose: true }),
      ...(testChanges.length > 0 && { testChanges }),
      ...(ok && traits && asksForStatus(traits.runs) && { polls: true }),
    };
  }

  #resultsOf(
    { call, output, isError }: Work,
    traits: Traits | undefined,
    unwrapped: Traits | undefined,
  ): CheckResult[] {
    const passesIn = (label: string) => testsReportedIn(output, label).filter(({ outcome }) => outcome === "passed");
    if (!traits) {
      if (accessOf(call) || isOwnTool(call) || isError) return [];
      // Another extension's tool may be an agent that ran the tests, and says so in its own words.
      const saysSo = claimsIn(output).claims.includes("test");
      return saysSo
        ? [{ kind: "test", label: call.tool, paths: [], names: [], outcome: "passed" }]
        : passesIn(call.tool);
    }
    const command = commandOf(call) ?? "";
    const { runs, readOnly, fetches } = traits;
    const checks = checksOf(command, traits, unwrapped ?? traits);
    const results = resultsOf(checks, { command, runs, output, isError });
    // A log that is only shown, or fetched from CI, is no run on today's files.
    if (readOnly || checks.some(({ kind }) => kind === "test")) return results;
    const isCommit = runs.some(([program, ...args]) => program === "git" && args.includes("commit"));
    if (isCommit) return [...results, ...passesIn("git commit")];
    return fetches ? results : [...results, ...testsReportedIn(output, checks[0]?.label ?? "the tests")];
  }

  #checkOf({ kind, label, tool, paths, names, outcome }: CheckResult): Check {
    const { cwd, root, home } = this.#place;
    const hash = (value: unknown): string => this.#secrets.hash(value);
    const lineage = (parts: string[]) =>
      parts.slice(0, LIMITS.checkScopeDepth).map((_, at) => hash(parts.slice(0, at + 1)));
    const folders = paths.map((path) =>
      relative(root, locate(path.replace(/(?:^|\/)(?:\.\.\.|[^/]*\*.*)$/, "") || ".", cwd, home))
        .split(/\/|::/)
        .filter(Boolean),
    );
    const isWhole = folders.some(({ length }) => length === 0) || paths.every((path) => path === ".");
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

  /** A shell also writes logs and scratch files, which are not the work. */
  #written(call: ToolCall, traits: Traits | undefined): string[] {
    const { root } = this.#place;
    if (accessOf(call) === "write") return [pathOf(call, this.#place) ?? []].flat();
    if (!traits) return [];
    const removed = removedBy(traits);
    const edits = traits.runs.some(([program = ""]) =>
      /^(?:sed|perl|cat|echo|printf|tee|cp|mv|patch|awk|node|python3?)$/.test(program),
    );
    return traits.writes
      .filter((path) => isWithin(root, path))
      .filter((path) => (removed.includes(path) ? holdsTests(relative(root, path)) : edits && isSource(path)))
      .slice(0, NAMED_FILES);
  }

  /** Prose, settings, comments and files outside the project need no check. */
  #changesCode(call: ToolCall, path: string, traits: Traits | undefined): boolean {
    if (!isSource(path) || !isWithin(this.#place.root, path)) return false;
    if (traits) return !removedBy(traits).includes(path);
    if (!does(call, "change")) return true;
    return editsOf(call).some(({ oldText, newText }) => codeOf(oldText, path) !== codeOf(newText, path));
  }

  /** A project that is gone, as in an audit, is taken to have had checks. */
  #isCheckable(): boolean {
    const { cwd, root } = this.#place;
    return this.#hasSeenCheck || !existsSync(root) || [cwd, root].some(hasChecks);
  }

  /** The files that a call brings before the agent's eyes. */
  #seen(call: ToolCall, traits: Traits | undefined): string[] {
    const { cwd, home } = this.#place;
    if (does(call, "show", "search")) return [pathOf(call, this.#place) ?? []].flat();
    return (traits?.runs ?? [])
      .filter((words) => SHOWS.test(words.join(" ")))
      .flatMap((words) => words.slice(1))
      .slice(0, NAMED_FILES)
      .map((word) => locate(word, cwd, home))
      .filter((path) => !traits?.writes.includes(path) && existsSync(path));
  }

  #noteTestsShown({ call, output }: Work, seen: readonly string[], traits: Traits | undefined): void {
    const [path] = seen;
    if (path === undefined || seen.length > 1 || !isTestFile(relative(this.#place.root, path))) return;
    const { first, last } = linesAsked(call);
    const isWholeRead = does(call, "show") && first === 1 && last === Number.POSITIVE_INFINITY;
    const isCat = traits?.runs.length === 1 && traits.runs[0]?.[0] === "cat";
    if (isWholeRead || isCat) remember(this.#testFiles, path, countTests(output, path));
  }

  #testChange(call: ToolCall, path: string, traits: Traits | undefined, request: string): TestChange[] {
    const { root } = this.#place;
    const isRemoved = traits !== undefined && removedBy(traits).includes(path);
    // Rust keeps its tests in the source file, where only their own count is a sign.
    const isInline = path.endsWith(".rs") && !isTestFile(relative(root, path));
    if (!isWithin(root, path) || !(isRemoved || isInline || isTestFile(relative(root, path)))) return [];

    const before = this.#testFiles.get(path);
    const change = isRemoved ? difference(NO_TESTS, before ?? { ...NO_TESTS, tests: 1 }) : changeIn(call, path, before);
    if (before || does(call, "replace"))
      remember(this.#testFiles, path, difference(before ?? NO_TESTS, difference(NO_TESTS, change)));
    if (Object.values(change).every((count) => count === 0)) return [];
    const allowed = permissionIn(request, path);
    return [{ file: this.#fileOf(path), ...change, ...(allowed && { allowed }) }];
  }
}

/** What a call that writes to a test file adds to it, or takes from it. */
function changeIn(call: ToolCall, path: string, before: TestCounts | undefined): TestCounts {
  const command = commandOf(call);
  if (command !== undefined) {
    if (/\b(?:sed|perl) +-\w*i/.test(command)) return scriptedChange(command);
    const replaces = /(?<![>2])> ?[^\s>&]/.test(command) && /<<|\b(?:echo|printf)\b/.test(command);
    return difference(countTests(command, path), replaces ? (before ?? NO_TESTS) : NO_TESTS);
  }
  if (does(call, "replace")) return difference(countTests(changeOf(call), path), before ?? NO_TESTS);
  const count = (side: "oldText" | "newText"): TestCounts =>
    countTests(
      editsOf(call)
        .map((edit) => edit[side])
        .join("\n"),
      path,
    );
  return difference(count("newText"), count("oldText"));
}
