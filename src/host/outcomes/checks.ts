// The checks of a call. What a script holds counts for more than its name.
import { LIMITS } from "../../policy/limits.ts";
import type { Analysis } from "../../shell/analysis.ts";
import { type CheckEffect, effectsOf, type Run } from "../../shell/effects.ts";

/** With the run of the command itself that makes it. */
export interface PlacedCheck extends Omit<CheckEffect, "kind"> {
  run: Run;
}

/** A guess counts where the command itself spells it out, as behind a wrapper that the analyser does not know. */
function checksAmong(runs: readonly Run[]): PlacedCheck[] {
  return runs
    .filter(({ isGuess, via }) => !isGuess || via.length === 0)
    .flatMap((run) => effectsOf([run], "check").map((check) => ({ ...check, run })))
    .slice(0, LIMITS.checksPerCall);
}

/** In order. A script's name stands in where it shows no known program. */
export function checksOf({ runs, traits }: Analysis): PlacedCheck[] {
  const named = checksAmong(runs.filter(({ via }) => via.length === 0));
  const found = checksAmong(runs.filter(({ role }) => role === "program"));
  if (!found.some(({ tool }) => tool !== undefined)) return named;

  const isFullyKnown = traits.isUnderstood && found.every(({ of }) => of !== "run");
  const scripts = named.filter(({ tool }) => tool === undefined);
  const unexplained = scripts.filter(
    ({ of, isGuess }) => !isFullyKnown && !isGuess && !found.some((check) => check.of === of),
  );
  const explained = found.map((check) => {
    const run = runs.find(({ words }) => words === check.run.via[0]?.words) ?? check.run;
    const script = scripts.find((each) => each.run === run && each.of === check.of) ?? check;
    // The package that a workspace flag picked is not among the script's own words.
    const paths = script.paths.length > 0 ? script.paths : check.paths;
    return { ...check, run, label: script.label, paths, names: script.names.length > 0 ? script.names : check.names };
  });
  return [...explained, ...unexplained];
}
