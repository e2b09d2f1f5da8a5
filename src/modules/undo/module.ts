import { type EventOf, failed, type ResultEvent } from "../../events/events.ts";
import { type Decision, eventOf, wordsKey } from "../../events/steps.ts";
import { counted } from "../../events/text.ts";
import type { OpeningOf } from "../../events/vocabulary.ts";
import { required } from "../../machines/machine.ts";
import { undoMachine } from "../../machines/undo/chart.ts";
import { DELETES_UNSAVED, type UndoVerdict } from "../../machines/undo/events.ts";
import { modeOf } from "../../policy/config.ts";
import type { Description, Fact, Module } from "../module.ts";

/** A case's work is a capture, a comparison or a restore. */
export interface UndoCase {
  opening: OpeningOf<"undo">;
  work(): Promise<EventOf<"captured" | "compared.after" | "restored">>;
  /** The files that the work dealt with, in words, once it is done. */
  files?(): string | undefined;
  /** Asks before a call deletes what the capture could not save. */
  confirm?(): Promise<EventOf<"user.replied">>;
}

export interface UndoResult {
  verdict: UndoVerdict;
  /** Why the work failed, in the words of the system. It may hold a path, so it is not logged. */
  fault: string | undefined;
}

/** Calls that ran side by side have one verdict, and so count once. */
function tallyOf({ outcome, row, changed }: UndoVerdict): Description["tally"] {
  if (changed === 0) return undefined;
  if (outcome === "restore") return { noun: "restore", phrase: "made" };
  return { noun: "call", phrase: row === "not-undoable" ? "that cannot be wholly undone" : "that can be undone" };
}

const REASONS: Readonly<Record<string, string>> = {
  "partly-saved": "Some files could not be copied before the call.",
  "no-copy": "The call was allowed on the promise of a copy, which could not be made.",
  [DELETES_UNSAVED]: "The call deletes files of which no copy could be made.",
  "not-undoable": "Some of what the call changed has no copy.",
  "work-lost": "The call removed uncommitted work, and a copy was kept.",
  whole: "All of it was put back.",
  "some-left": "Some paths were left alone.",
  failed: "The undo store could not be read or written.",
};

function factsOf(decision: Decision<"undo">): Fact[] {
  const captured = eventOf(decision, "captured");
  const compared = eventOf(decision, "compared.after");
  const restored = eventOf(decision, "restored");
  const counts: [name: string, count: number | undefined, noun: string][] = [
    ["copied", captured?.files, "file"],
    ["not copied", captured?.skipped, "path"],
    ["lost work", compared?.lost, "change"],
    ["no copy of", compared?.unsaved, "change"],
    ["left alone", restored?.left, "path"],
  ];
  return counts.flatMap(([name, count, noun]): Fact[] => (count ? [[name, counted(count, noun)]] : []));
}

function subjectOf(opening: OpeningOf<"undo">): string {
  if (opening.type === "restore.asked") return opening.redo ? "redo" : "undo";
  return "tool" in opening ? opening.tool : "files";
}

/** Saves what a call could destroy, and puts it back. In shadow no hook waits, so nothing could be saved in time. */
export const undo: Module<"undo", UndoCase, UndoResult> = {
  name: "undo",
  machine: undoMachine,
  mode: (config) => (modeOf(config, "undo") === "live" ? "live" : "off"),
  open({ opening, work, confirm, files }, _, { bus }) {
    let fault: string | undefined;
    const perform = (): Promise<ResultEvent> =>
      work().catch((error) => {
        fault = error.message;
        return failed("storage");
      });
    return {
      opening,
      perform: { capture: perform, confirm: () => required(confirm)(), "compare.after": perform, restore: perform },
      conclude(decision) {
        const text = files?.();
        if (text) bus.publish("worded", { about: wordsKey(decision), text });
        return { verdict: decision.verdict, fault };
      },
    };
  },
  untouched: { outcome: "pass", changed: 0 },
  describe: (verdict) => ({
    remarks: [verdict.changed > 0 && counted(verdict.changed, "change")],
    tally: tallyOf(verdict),
  }),
  reason: ({ row }) => REASONS[row],
  facts: factsOf,
  subject: subjectOf,
};
