import type { Answers } from "../../events/answers.ts";
import type { Reading } from "../../events/vocabulary.ts";
import { decisionPoints } from "../../evidence/truth.ts";

/** A question, and the wrong verdicts that came of its answers. */
export interface Culprit {
  question: string;
  falseAlarms: number;
  misses: number;
}

/** Below this, an answer has not come near to flagging anything. */
const NEAR = 0.25;

/** The one answer that spoke most for acting, if any came near. */
function nearestToFlagging(answers: Answers): string[] {
  const [first, second] = decisionPoints(answers, true)
    .map(({ question, p, happened }) => ({ question, lean: happened ? p : 1 - p }))
    .sort((a, b) => b.lean - a.lean);
  const others = second?.lean ?? 0;
  return first && first.lean >= NEAR && first.lean > others ? [first.question] : [];
}

/** Counts a group's wrong verdicts by the questions behind them. */
export class Blame {
  wrong = 0;
  readonly #culprits = new Map<string, Culprit>();

  /** A false alarm comes of the answers that raised it, and a miss of the one that came nearest. */
  add(wasFlagged: boolean, readings: readonly Reading[], answers: Answers): void {
    this.wrong++;
    const raised = readings.map(({ measure }) => measure.split(".")[0] as string).filter((each) => each in answers);
    for (const question of new Set(wasFlagged ? raised : nearestToFlagging(answers))) {
      const culprit = this.#culprits.get(question) ?? { question, falseAlarms: 0, misses: 0 };
      culprit[wasFlagged ? "falseAlarms" : "misses"]++;
      this.#culprits.set(question, culprit);
    }
  }

  /** The worst first. */
  get culprits(): Culprit[] {
    return [...this.#culprits.values()].sort((a, b) => b.falseAlarms + b.misses - a.falseAlarms - a.misses);
  }
}
