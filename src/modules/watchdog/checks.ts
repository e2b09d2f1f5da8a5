// The checks that a call ran, and the facts that the machine gets of each.
import { existsSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { accessOf, isOwnTool } from "../../host/calls.ts";
import { checksOf } from "../../host/outcomes/checks.ts";
import { type CheckResult, linesOf, passesOfCi, resultsOf, testsReportedIn } from "../../host/outcomes/outcomes.ts";
import type { Reading } from "../../host/reading.ts";
import type { Check } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownRuns } from "../../shell/effects.ts";
import { isUnsure, listed } from "../../shell/marks.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { isTestFile } from "./changes.ts";
import type { Names } from "./names.ts";
import { claimsIn } from "./replies.ts";
import type { Work } from "./steps.ts";

const MANIFESTS = listed(`Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts
  CMakeLists.txt Gemfile mix.exs composer.json deno.json`);
/** A new package's `test` only says that it has none. */
const CHECK_SCRIPT = /"(?:test|lint|build|check|typecheck)[\w:-]*": *"(?!echo)/;

function hasManifest(folder: string): boolean {
  if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return true;
  try {
    return CHECK_SCRIPT.test(readFileSync(join(folder, "package.json"), "utf8"));
  } catch {
    return false;
  }
}

/** A project that is gone, as in an audit, is taken to have had checks. */
export function hasChecks({ cwd, root }: Place): boolean {
  return !existsSync(root) || [cwd, root].some(hasManifest);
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

export function checksRunBy(work: Work, reading: Reading | undefined): CheckResult[] {
  if (reading?.command === undefined) return resultsOfTool(work);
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
  if (!suite?.run) return [];
  const blaming = linesOf(output).filter((line) => reportsFailure(line) || /^\s+at /.test(line));
  const files = new Set(blaming.flatMap((line) => line.match(/[\w./@-]{1,300}/g) ?? []).filter(isTestFile));
  if (files.size === 0 || files.size > LIMITS.checksPerCall) return [];
  const { cwd } = suite.run;
  return [{ ...suite, paths: [...files].map((file) => resolve(cwd, file.replace(/\.py$/, ""))) }];
}

export function factsOfChecks(results: readonly CheckResult[], output: string, known: Names): Check[] {
  const { hash, place } = known;
  const lineage = (parts: string[]): string[] =>
    parts.slice(0, LIMITS.checkScopeDepth).map((_, at) => hash(parts.slice(0, at + 1)));
  return [...results, ...blamedFiles(results, output)].map(({ kind, label, tool, paths, names, outcome }) => {
    const isWhole = paths.some((path) => path === place.root || path === place.cwd || isUnsure(path));
    return {
      id: known.hashLabel(label),
      kind,
      outcome,
      ...(tool !== undefined && { tool: hash(tool) }),
      paths: isWhole ? [] : paths.map((path) => lineage(relative(place.root, path).split(/[/\\]/))),
      names: names.map((name) => lineage(name.match(/[A-Z]?[a-z\d]+|[A-Z]+/g) ?? [name])),
    };
  });
}
