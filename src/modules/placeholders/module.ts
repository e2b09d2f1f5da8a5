import { eventOf } from "../../events/steps.ts";
import { counted } from "../../events/text.ts";
import { aboutCall } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { placeholdersMachine } from "../../machines/placeholders/chart.ts";
import { handledBy, STOP_REASONS } from "../../machines/placeholders/table.ts";
import type { Module } from "../module.ts";
import { MasksCase } from "./case.ts";
import { REASONS, type Stop, stopReason } from "./wording.ts";

/** The input with its values, or the reason why the call must not run. */
export interface Restoration {
  input?: ToolCall["input"];
  stop?: string;
  /** It opened a dialog. */
  asked: boolean;
}

function stopFor(row: Stop, made: MasksCase): string {
  const about = made.at(handledBy(made.facts, STOP_REASONS.find((reason) => reason === row) ?? "ask"));
  const reason = stopReason(
    row,
    about.map(({ placeholder }) => placeholder),
  );
  return made.message ? `${reason} The user says: ${made.message}` : reason;
}

/** Turns the placeholders in a call back into their values, or stops the call. They outlast the shield's switch. */
export const placeholders: Module<"placeholders", ToolCall, Restoration | undefined> = {
  name: "placeholders",
  machine: placeholdersMachine,
  isAlwaysOn: true,
  mode: () => "live",
  open(call, terms, services) {
    const made = new MasksCase(call, terms, services);
    const hasUi = services.host.confirm !== undefined;
    return {
      opening: {
        type: "masks.seen",
        live: true,
        ...aboutCall(call),
        hasUi,
        damaged: made.holdsDamagedMask,
      },
      perform: {
        "look.up": () => made.lookUp(),
        compare: ({ restore }) => made.compare(restore),
        consent: ({ carried }) => made.consent(carried),
      },
      conclude(decision) {
        const { outcome, row } = decision.verdict;
        const asked = eventOf(decision, "user.replied") !== undefined;
        if (outcome === "block") return { stop: stopFor(row as Stop, made), asked };
        if (outcome !== "restore") return undefined;
        services.ledger.noteRestored(call.toolCallId, made.restored);
        return { input: made.input, asked };
      },
    };
  },
  untouched: { outcome: "keep", placeholders: 0 },
  describe: (verdict) => ({
    remarks: [verdict.placeholders > 0 && counted(verdict.placeholders, "placeholder")],
    tally: verdict.outcome === "block" ? { noun: "call", phrase: "stopped" } : undefined,
  }),
  reason: ({ outcome, row }) => (outcome === "block" ? REASONS[row as Stop] : undefined),
};
