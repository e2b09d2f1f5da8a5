// The checks that a call ran, and the facts that the machine gets of each.
import { relative, resolve } from "node:path";
import { accessOf, isOwnTool } from "../../host/calls.ts";
import { type CheckResult, checksOf, linesOf, resultsOf } from "../../host/outcomes/outcomes.ts";
import { showsCiPassed, testsIn } from "../../host/outcomes/summaries.ts";
import { CHECK_KINDS, type Check } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { effectsOf, ownRuns } from "../../shell/effects.ts";
import { isUnsure } from "../../shell/marks.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { isTestFile } from "./changes.ts";
import { claimsIn } from "./replies.ts";
import type { ReadWork } from "./steps.ts";

type NamedCheck = Omit<Check, "id"> & { label: string };

const WHOLE = { kind: "test", outcome: "passed", paths: [], names: [] } satisfies Partial<CheckResult>;
const REPORTED = { passed: "passed", partly: "passed", failed: "failed", empty: undefined } as const;
const reportedIn = (output: string) => REPORTED[testsIn(linesOf(output)) ?? "empty"];

/** The tests may also show only in the output: of another extension's tool, a commit hook, or a script of any name. */
export function checksRunBy(work: ReadWork): CheckResult[] {
  const { call, output, isError, reading, runs } = work;
  if (reading?.command === undefined) {
    if (accessOf(call) || isOwnTool(call) || isError) return [];
    // The tool may be an agent that ran the tests, and says so in its own words.
    const passed = reportedIn(output) === "passed" || claimsIn(output).claims.includes("test");
    return passed ? [{ ...WHOLE, label: call.tool }] : [];
  }
  const checks = checksOf(reading);
  if (checks.some(({ of }) => of === "ci") && !isError && showsCiPassed(linesOf(output)))
    return CHECK_KINDS.map((kind) => ({ ...WHOLE, label: "CI", kind }));

  const results = resultsOf(checks, runs, work);
  // A log that is only shown, or fetched from CI, is no run on today's files.
  if (reading.traits.readOnly || checks.some(({ of }) => of === "test")) return results;
  const reported = reportedIn(output);
  const commits = effectsOf(ownRuns(runs), "commit").length > 0;
  if (!reported || (commits ? reported === "failed" : reading.traits.fetches)) return results;
  const label = commits ? "git commit" : checks[0]?.label;
  return [...results, { ...WHOLE, label: label ?? "the tests", outcome: reported }];
}

/** A failed suite is also mended once the files that it blames pass by themselves. */
function blamedFiles(results: readonly CheckResult[], output: string): CheckResult[] {
  const suite = results.find(({ kind, outcome }) => kind === "test" && outcome === "failed");
  if (!suite?.run) return [];
  const blaming = linesOf(output).filter((line) => reportsFailure(line) || /^\s+at /.test(line));
  const files = new Set(blaming.flatMap((line) => line.match(/[\w./@-]{1,300}/g) ?? []).filter(isTestFile));
  if (files.size === 0 || files.size > LIMITS.checksPerCall) return [];
  const { cwd } = suite.run;
  return [{ ...suite, paths: [...files].map((file) => resolve(cwd, file.replace(/\.py$/, ""))) }];
}

export function factsOfChecks({ output, place, hash }: ReadWork, results: readonly CheckResult[]): NamedCheck[] {
  const lineage = (parts: string[]): string[] =>
    parts.slice(0, LIMITS.checkScopeDepth).map((_, at) => hash(parts.slice(0, at + 1)));
  return [...results, ...blamedFiles(results, output)].map(({ kind, label, tool, paths, names, outcome }) => {
    const isWhole = paths.some((path) => path === place.root || path === place.cwd || isUnsure(path));
    return {
      label,
      kind,
      outcome,
      ...(tool !== undefined && { tool: hash(tool) }),
      paths: isWhole ? [] : paths.map((path) => lineage(relative(place.root, path).split(/[/\\]/))),
      names: names.map((name) => lineage(name.match(/[A-Z]?[a-z\d]+|[A-Z]+/g) ?? [name])),
    };
  });
}
