// Whether a verdict kept something from happening, for whoever was not there to see it.
import type { Decision } from "../events/steps.ts";
import type { Verdict } from "../events/vocabulary.ts";
import { remarksOn, subjectOf, wasDropped } from "./verdicts.ts";

/** Whether a call did not run, or an output did not reach the model. Never in shadow. */
export function isStop(verdict: Verdict): boolean {
  if (!verdict.live || wasDropped(verdict)) return false;
  return "runs" in verdict ? !verdict.runs : ["block", "withhold"].includes(verdict.outcome);
}

/** One line with the rule. It holds no command or output, since a job's log is often public. */
export function stopLine(decision: Decision): string {
  const { verdict } = decision;
  const what = verdict.outcome === "withhold" ? "withheld the output of" : "stopped";
  const why = [`${verdict.module} rule ${verdict.row}`, ...remarksOn(verdict)].join(", ");
  return `${what} a ${subjectOf(decision)} call: ${why}`.replace(/\s+/g, " ");
}
