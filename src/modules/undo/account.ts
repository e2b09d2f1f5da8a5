// What a run took of the user's, for whoever was not there to see the notices.
import { LIMITS } from "../../policy/limits.ts";
import { shown } from "../../shell/marks.ts";
import { type Change, isFileChange, keyOf, type Step } from "../../workspace/records.ts";
import { capped, nameOf, namesOf } from "./wording.ts";

export interface Loss {
  step: Step;
  lost: readonly Change[];
}

/** One step cannot be taken back from under a later one, so a file that was changed again goes back with the session. */
function commandFor({ step, lost }: Loss, history: readonly Step[], root: string): string {
  const later = new Set(history.filter(({ at }) => at > step.at).flatMap(({ changes }) => changes.map(keyOf)));
  if (!lost.some((change) => later.has(keyOf(change)))) return `pi-jev undo ${step.id}`;
  const isFew = lost.length <= LIMITS.undoListed && lost.every(isFileChange);
  const paths = isFew ? lost.map((change) => nameOf(change, root).replace(/^-/, "./-")) : [];
  return shown(["pi-jev", "undo", "--session", ...paths]);
}

/** The commands run in the project's root. */
export function lossLines(losses: readonly Loss[], history: readonly Step[], root: string): string[] {
  const lines = losses.map(
    (loss) => `  Removed your work: ${namesOf(loss.lost, root)}. To put it back: ${commandFor(loss, history, root)}`,
  );
  return capped(lines, LIMITS.undoListed, "call");
}
