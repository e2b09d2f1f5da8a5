import { type EventOf, failed, type ResultEvent } from "../../events/events.ts";
import { counted } from "../../events/text.ts";
import type { OpeningOf } from "../../events/vocabulary.ts";
import { undoMachine } from "../../machines/undo/chart.ts";
import type { UndoVerdict } from "../../machines/undo/events.ts";
import { modeOf } from "../../policy/config.ts";
import type { Description, Module } from "../module.ts";

/** Each case has one task: a capture, a comparison or a restore. */
export interface UndoCase {
  opening: OpeningOf<"undo">;
  work(): Promise<EventOf<"captured" | "compared.after" | "restored">>;
}

export interface UndoResult {
  verdict: UndoVerdict;
  /** Why the work failed, in the words of the system. It may hold a path, so it is not logged. */
  fault: string | undefined;
}

/** Calls that ran side by side have one verdict, and so count once. */
function tallyOf({ outcome, row, changed }: UndoVerdict): Description["tally"] {
  if (changed === 0) return undefined;
  if (outcome === "restore") return { noun: "restore", fate: "made" };
  return { noun: "call", fate: row === "not-undoable" ? "that cannot be wholly undone" : "that can be undone" };
}

/** Saves what a call could destroy, and puts it back. In shadow no hook waits, so nothing could be saved in time. */
export const undo: Module<"undo", UndoCase, UndoResult> = {
  name: "undo",
  machine: undoMachine,
  mode: (config) => (modeOf(config, "undo") === "live" ? "live" : "off"),
  open({ opening, work }) {
    let fault: string | undefined;
    const perform = (): Promise<ResultEvent> =>
      work().catch((error) => {
        fault = error.message;
        return failed("storage");
      });
    return {
      opening,
      perform: { capture: perform, "compare.after": perform, restore: perform },
      conclude: ({ verdict }) => ({ verdict, fault }),
    };
  },
  untouched: { outcome: "pass", changed: 0 },
  describe: (verdict) => ({
    remarks: [verdict.changed > 0 && counted(verdict.changed, "change")],
    tally: tallyOf(verdict),
  }),
  evidence: { unseen: [{ keys: /^modules\.undo\.(max(File|Capture|Total)Mb|retentionDays|ignoredFiles)$/ }] },
  subject: (opening) => ("tool" in opening ? opening.tool : "files"),
};
