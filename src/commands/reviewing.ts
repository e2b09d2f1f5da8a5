// What `diff` does.
import { requestOf } from "../modules/undo/offer.ts";
import { reviewLines, reviewOf } from "../modules/undo/review.ts";
import { modeOf } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { selectUndo } from "../workspace/history.ts";
import { recover } from "../workspace/recorder.ts";
import { printJson, type Terminal } from "./command.ts";
import { withDesk } from "./restoring.ts";

export interface Options {
  stat?: boolean;
  json?: boolean;
}

export function runDiff(operands: string[], { stat, json }: Options, terminal: Terminal): Promise<void> {
  return withDesk(terminal, async (desk, { config }) => {
    const { workspace } = desk;
    await recover(workspace);
    const { steps: history } = workspace.store.checkedHistory();
    const { id, only } = requestOf(workspace, operands);
    const start = history.find((step) => step.id === id);
    const { steps } = selectUndo(history, { only, lineage: desk.lineage() });
    if (only && steps.length === 0)
      throw new Error("no change of this session has that id or path. undo --list shows the history.");

    const review = await reviewOf(
      workspace,
      steps.filter(({ at }) => at > (start?.at ?? 0)),
      only !== undefined,
    );
    if (json) return printJson(terminal, review);
    const session = terminal.runtime ? "this session" : "the latest session";
    const mostLines = only ? Number.POSITIVE_INFINITY : LIMITS.reviewedLines;
    terminal.print(reviewLines(review, start ? `since step ${id}` : `in ${session}`, stat ? 0 : mostLines));
    if (modeOf(config, "undo") !== "live")
      terminal.warn("undo is off, so changes are not being recorded. The preset guard switches it on.");
  });
}
