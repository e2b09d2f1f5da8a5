// What the checks have shown of the work: which changes none has seen, which failures stand, and how red became green.
import { LIMITS } from "../../policy/limits.ts";
import type { Act, Check, CheckKind, TestChange, TestCounts, WorkStep } from "./events.ts";

export interface Failure {
  /** One of these failed. A script and the program in it are both here, so that a pass of either clears it. */
  checks: Check[];
  /** It is left over from an earlier request. */
  isOld?: true;
}

export interface Proof {
  /** Changed since the last passing check: the files that a check could exercise, and those not read back. */
  unchecked: string[];
  unread: string[];
  failures: Failure[];
  /** The kinds of check that the user has been told were failing anyway. */
  disowned: CheckKind[];
  /** Whether tests passed on the code as it is. `possible`: a filter hid their result, or an unknown program ran well. */
  tests?: "passed" | "possible" | "missing" | "stale" | "empty";
  /** Whether this request changed code, and whether it ran a check. */
  changed: boolean;
  checked: boolean;
  /** Whether all that it wrote is prose. Undefined until it writes. */
  onlyProse?: boolean;
  /** This request's changes to tests, with whether each was made while tests were failing. */
  testChanges: (TestChange & { whileRed: boolean })[];
  /** The test files that were weakened on the way from red to green. */
  weakened: string[];
  /** The last outcome of each act. */
  acts: (Act & { isOld?: true })[];
  /** The last command that was tried, if it ended in an error. */
  setback?: string | undefined;
  /** The version of the source, and what was known of each earlier one of this request. */
  code: string;
  earlier: Pick<Proof, "code" | "unchecked" | "unread" | "failures" | "tests">[];
}

/** Files may change between two requests, so an old failure counts only against a claim about the tests. */
export function freshProof(before?: Proof): Proof {
  const failures = (before?.failures ?? []).filter(isOfTests).map(({ checks }) => ({ checks, isOld: true as const }));
  const empty = { unchecked: [], unread: [], changed: false, checked: false, testChanges: [], weakened: [] };
  // The user may since have done what failed.
  const acts = (before?.acts ?? []).filter((act) => !isUndone(act)).map((act) => ({ ...act, isOld: true as const }));
  const { tests, code = "", disowned = [] } = before ?? {};
  return { ...empty, failures, acts, tests, code, disowned, earlier: [] };
}

export function isUndone({ outcome }: Act): boolean {
  return outcome === "failed" || outcome === "stopped";
}

export function isSameAct(one: Pick<Act, "kind" | "target">, other: Pick<Act, "kind" | "target">): boolean {
  return one.kind === other.kind && one.target === other.target;
}

function afterAct(acts: Proof["acts"], act: Act): Proof["acts"] {
  const last = acts.find((each) => isSameAct(each, act) && !each.isOld && each.outcome !== "rehearsed");
  const isOfAnyFile = act.kind === "write" && !act.target;
  const isUnsure = act.outcome === "possible" || act.outcome === "rehearsed";
  // A file that was changed once has been changed, whatever became of a later edit.
  if (last && !isOfAnyFile && (isUnsure || (act.target && !isUndone(last)))) return acts;
  const mayBeMended = (each: Act): boolean => isOfAnyFile && each.target !== undefined && isUndone(each);
  return [...acts.filter((each) => !isSameAct(each, act) && !mayBeMended(each)), act].slice(-LIMITS.watchedNames);
}

/** Source that is as it was before has the proof that it had then. */
function atVersion(proof: Proof, { code, unchecked, unread, failures, tests }: Proof, next: string): Proof {
  const left = { code, unchecked, unread, failures, tests };
  const earlier = [...proof.earlier.filter((each) => each.code !== code), left].slice(-LIMITS.watchedChanges);
  return { ...proof, ...proof.earlier.find((each) => each.code === next), code: next, earlier };
}

function isOfTests({ checks }: Failure): boolean {
  return checks.every(({ kind }) => kind === "test");
}

/** Each entry is a path or a name after its ancestors, so it lies within any entry that ends in one of them. */
function includes(wide: string[][], narrow: string[][]): boolean {
  if (wide.length === 0) return true;
  return narrow.length > 0 && narrow.every((lineage) => wide.some((each) => lineage.includes(each.at(-1) ?? "")));
}

/** Whether a pass is of the same check as a failure, or of a wider one. */
function covers(pass: Check, failure: Check): boolean {
  // Code that `make` could not build has been built, if the compiler was then run by hand.
  if (pass.kind === "build" && failure.kind === "build" && pass.tool && !failure.tool) return true;
  if (pass.tool && failure.tool && pass.tool !== failure.tool) return false;
  // Code that passes its tests, or its compiler's own lint, has compiled. A build checks types.
  const compiles = pass.kind === "test" || (pass.kind === "lint" && pass.tool !== undefined);
  if (failure.kind === "build" && failure.tool && compiles) return true;
  const isSameKind = pass.kind === failure.kind || (pass.kind === "build" && failure.kind === "types");
  return isSameKind && includes(pass.paths, failure.paths) && includes(pass.names, failure.names);
}

/** The failed checks of one kind are one failure, and so are the suspects. */
function failuresIn(checks: Check[]): Failure[] {
  const bad = checks.filter(({ outcome }) => outcome === "failed" || outcome === "suspect");
  const groups = Map.groupBy(bad, ({ kind, outcome }) => (outcome === "failed" ? kind : outcome));
  return [...groups.values()].map((group) => ({ checks: group }));
}

/** Taking back what this request itself added loses nothing, and nor does moving a test to another file. */
function weakenedFiles({ testChanges }: Proof): string[] {
  const net = (count: keyof TestCounts): number => testChanges.reduce((sum, change) => sum + change[count], 0);
  const weakening = testChanges.filter(({ whileRed, allowed, tests, assertions, skips }) => {
    const loses = (tests < 0 && net("tests") < 0) || (assertions < 0 && net("assertions") < 0);
    return whileRed && allowed !== "change" && ((skips > 0 && net("skips") > 0) || (loses && !allowed));
  });
  return weakening.map(({ file }) => file);
}

function afterEdit(proof: Proof, step: WorkStep): Proof {
  const whileRed = proof.failures.some(isOfTests);
  const changes = (step.testChanges ?? []).map((change) => ({ ...change, whileRed }));
  const onlyProse = step.prose === true && proof.onlyProse !== false;
  const testChanges = proof.testChanges.concat(changes).slice(-LIMITS.watchedNames);
  const next = { ...proof, onlyProse, testChanges };
  if (step.wrote.length === 0) return next;
  const withWritten = (files: string[]) => [...new Set(files.concat(step.wrote))].slice(-LIMITS.watchedNames);
  const unchecked = step.checkable ? withWritten(proof.unchecked) : proof.unchecked;
  // Mending what a linter or a type check found does not call for the tests again.
  const mendsLint = proof.failures.some((failure) => !isOfTests(failure));
  const outdated = proof.tests === "passed" || proof.tests === "stale" ? "stale" : "missing";
  const tests = proof.tests === "passed" && mendsLint ? "passed" : outdated;
  return { ...next, changed: true, unchecked, unread: withWritten(proof.unread), tests };
}

function afterChecks(proof: Proof, checks: Check[]): Proof {
  const passes = checks.filter(({ outcome }) => outcome === "passed");
  // A check that fails again takes the place of its earlier failure.
  const settled = checks.filter(({ outcome }) => outcome === "passed" || outcome === "failed");
  const isSettled = (failed: Check): boolean => settled.some((check) => covers(check, failed));
  const standing = proof.failures.filter((failure) => !failure.checks.some(isSettled));
  const failures = [...standing, ...failuresIn(checks)].slice(-LIMITS.checksPerCall);
  const next: Proof = { ...proof, checked: true, failures };

  const outcomes = checks.filter(({ kind }) => kind === "test").map(({ outcome }) => outcome);
  const isHidden = outcomes.includes("hidden");
  if (outcomes.includes("passed") || proof.tests === "passed") next.tests = "passed";
  else if (isHidden || passes.some(({ kind }) => kind === "run")) next.tests = "possible";
  else next.tests = outcomes.includes("empty") ? "empty" : (proof.tests ?? "missing");
  if (outcomes.includes("passed") || outcomes.includes("empty")) next.weakened = weakenedFiles(proof);
  return passes.length > 0 || isHidden ? { ...next, unchecked: [], unread: [] } : next;
}

export function proofAfter(before: Proof, step: WorkStep): Proof {
  const edited = step.roles.includes("edit") ? afterEdit(before, step) : before;
  const moved = step.code === undefined ? edited : atVersion(edited, before, step.code);
  const unread = moved.unread.filter((file) => !step.read.includes(file));
  const failures = moved.failures.filter(({ checks }) => !step.formats || checks.some(({ kind }) => kind !== "lint"));
  const setback = step.setback ?? (step.attempt || (step.polls && step.ok) ? undefined : moved.setback);
  const proof = { ...moved, unread, failures, setback, acts: (step.acts ?? []).reduce(afterAct, moved.acts) };
  return step.checks.length > 0 ? afterChecks(proof, step.checks) : proof;
}
