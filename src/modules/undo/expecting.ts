// What calls can be expected to change, beyond the paths that they name.
import { pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { Reading } from "../../host/reading.ts";
import type { Place } from "../../shell/analysis.ts";
import { changesOf, effectsOf, isPattern, type Run, textGivenTo } from "../../shell/effects.ts";
import { isGit } from "../../shell/programs/git-requests.ts";
import { makesTwin } from "../../shell/requests.ts";
import { type Expected, WRITES } from "../../workspace/authorship.ts";
import { realOf } from "../../workspace/disk.ts";

type Writes = Expected["writes"];

/** A call, and its reading from before it ran. */
export interface Made {
  call: ToolCall;
  reading: Reading | undefined;
}

function onlyChecks(run: Run): boolean {
  const checks = effectsOf([run], "check");
  return checks.length > 0 && checks.every(({ of }) => of === "test" || of === "lint" || of === "types");
}

/** A glob or an archive stands for files that the capture may not have been told of. */
function namesAll(run: Run): boolean {
  const changes = changesOf([run]);
  const isExact = changes.every(({ path }) => !isPattern(path));
  return changes.length > 0 && isExact && !makesTwin(run) && effectsOf([run], "unpack").length === 0;
}

function writesOf(run: Run, checks: readonly Run[]): Writes {
  if (effectsOf([run], "rewrite", "discard", "checkout", "install").length > 0) return "any";
  const isOfCheck = checks.some((check) => check === run || run.via.some(({ words }) => words === check.words));
  if (isOfCheck || (run.form.leavesFiles && !run.isElsewhere)) return "output";
  const unnamed = isGit(run) ? "any" : "opaque";
  if (effectsOf([run], "unknown").length > 0) return unnamed;
  const doesNothingItself = run.role !== "program" || run.onlyReads || run.parts.length === 0;
  if (changesOf([run]).length === 0) return doesNothingItself ? "none" : unnamed;
  return namesAll(run) ? "none" : "any";
}

export function expectedOf(made: readonly Made[], place: Place): Expected {
  const readings = made.flatMap(({ reading }) => reading ?? []);
  const runs = readings.flatMap((reading) => reading.runs);
  const checks = runs.filter(onlyChecks);
  const writes = new Set(runs.map((run) => writesOf(run, checks)));
  if (made.some(({ reading }) => !reading || reading.isInferred)) writes.add("opaque");
  const scripts = readings.flatMap((reading) => reading.scripts);
  const texts = [textGivenTo(runs), ...scripts.map(({ text }) => text)];
  return {
    writes: WRITES.findLast((each) => writes.has(each)) ?? "none",
    runsGit: runs.some((run) => isGit(run) && !run.onlyReads),
    formats: effectsOf(runs, "rewrite").length > 0,
    installs: effectsOf(runs, "install").length > 0,
    endedAt: Date.now(),
    waits: readings.some(({ traits }) => traits.waits),
    mentions: new Set(texts.join("\n").split(/[^\p{L}\p{N}_.-]+/u)),
    atOnce: made.flatMap(({ call }) => pathOf(call, place) ?? []).map(realOf),
  };
}
