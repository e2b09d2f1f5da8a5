// All that the rest of pi-jev knows of a module. Reports, the viewer and Pi's hooks ask this value, never its name.
import type { RequestKind } from "../events/modules.ts";
import type { Decision } from "../events/steps.ts";
import type { CaseName, OpeningOf, VerdictOf } from "../events/vocabulary.ts";
import { machineOf } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import type { Submittable } from "../runtime/module.ts";
import type { Services } from "./services.ts";

/** An entry of a list that is left out where it does not apply. */
export type Phrase = string | false | undefined;

/** A line of `/jev explain` and of the viewer's panel. */
export type Fact = [name: string, value: string];

/** The one set of words for a verdict: in the trace, the viewer and the reports. */
export interface Description {
  /** In place of the bare outcome. */
  outcome?: Phrase;
  /** What it does beside its outcome. A what-if counts a difference here as a change. */
  actions?: Phrase[];
  remarks?: Phrase[];
  /** How `/jev` counts it, as in "2 calls stopped". */
  tally?: { noun: string; phrase: string } | undefined;
  /** What its row is, if no row of a table. */
  rowKind?: Phrase;
  /** What became of its subject where nobody could be asked. */
  unasked?: Phrase;
}

/** What a what-if must know, beyond what the machine recalls and learns. */
export interface Evidence<N extends CaseName> {
  /** Whether a key that is `unseenBy` its machine could have made this case different. By default it could. */
  reaches?(key: string, decision: Decision<N>): boolean;
  /** Whether the run leaves the recorded one here. Without `after`, the case is undetermined. */
  diverges?(before: Decision<N>, after: Decision<N> | undefined): boolean;
  /** Whether the facts of a case rest on an earlier one of its module, at which the run diverged. */
  restsOn?(decision: Decision<N>, earlier: Decision<N>, config: Config): boolean;
  /** The opening as it would have been in the other mode, if more than `live` differs. */
  switched?(opening: OpeningOf<N>): OpeningOf<N>;
  /** Its machine lives for the session, and yet no verdict rests on an earlier case. */
  isMemoryless?: true;
  /** For a machine with a memory: the case made fit to be decided without its run, if it can be. */
  alone?(decision: Decision<N>, config: Config): { opening: OpeningOf<N>; config: Config } | undefined;
}

/** How labels bear on a module's answers and thresholds. */
export interface Calibration<N extends CaseName> {
  /** By question: whether a high answer speaks for acting. */
  forActing?: Readonly<Record<string, boolean>>;
  /** The thresholds that are held against answers. */
  thresholds?(config: Config): string[];
  /** With no classifier it acts only by rules that need no labels to go live. */
  isLocallySure?: true;
  /** With no classifier it does nothing, so there is nothing to label. */
  needsClassifier?: true;
  /** How many needless actions are as bad as one miss. By default one. */
  missWeight?: number;
  /** Whether it found what its questions ask about, for a module that also acts for other reasons. */
  finds?(verdict: VerdictOf<N>): boolean;
  /** Whether a label on this verdict says nothing of its answers. */
  isBesideAnswers?(verdict: VerdictOf<N>): boolean;
  /** For a module that always picks an option, and flags nothing: the option, and the questions that pick it. */
  picks?: { option(verdict: VerdictOf<N>): string | undefined; questions: readonly string[] };
}

export interface Module<N extends CaseName = CaseName, Input = never, Result = unknown>
  extends Submittable<N, Input, Result, Services> {
  /** What its verdicts are filed under. The parts of one module share it. */
  name: VerdictOf<N>["module"];
  part?: string;
  /** It has no switch, and so no line in status or stats. */
  isAlwaysOn?: true;
  /** The kind of request in which its questions go. */
  asks?: RequestKind;
  /** It uses the worker pool with no provider too. */
  needsWorkers?: true;
  /** The verdict that leaves its subject alone. */
  untouched: Omit<VerdictOf<N>, "module" | "live" | "row" | "readings">;
  describe?(verdict: VerdictOf<N>): Description;
  /** Why it acted, in a sentence. */
  reason?(verdict: VerdictOf<N>): string | undefined;
  /** What it measured in a case, in words. */
  facts?(decision: Decision<N>): Fact[];
  /** One word for what a case is about, unless that is a tool's call. */
  subject?(opening: OpeningOf<N>): string;
  /** Whose message in Pi's session a case is about. */
  speaker?: "user" | "assistant";
  evidence?: Evidence<N>;
  calibration?: Calibration<N>;
}

/** Whether this module, and no other part of the same name, decided the case. */
export function isFrom<N extends CaseName, D extends Decision>(
  { machine }: Pick<Module<N>, "machine">,
  decision: D,
): decision is D & Decision<N> {
  return machineOf(decision.steps[0]?.actor ?? "")?.name === machine.name;
}
