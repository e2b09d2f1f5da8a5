import { type EventOf, failed, type ResultEvent } from "../../events/events.ts";
import { counted } from "../../events/text.ts";
import type { OpeningOf } from "../../events/vocabulary.ts";
import { undoMachine } from "../../machines/undo/chart.ts";
import type { UndoVerdict } from "../../machines/undo/events.ts";
import { modeOf } from "../../policy/config.ts";
import type { Module } from "../module.ts";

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
  describe: ({ changed }) => ({ remarks: [changed > 0 && counted(changed, "change")] }),
  subject: (opening) => ("tool" in opening ? opening.tool : "files"),
};
