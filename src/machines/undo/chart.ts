import { assign, emit, setup } from "xstate";
import type { Cause } from "../../events/causes.ts";
import type { OpeningOf } from "../../events/vocabulary.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import { type ModuleConfig, modeOf } from "../../policy/config.ts";
import type { CaseMachine, ChartTypes } from "../machine.ts";
import { taken, verdictFor } from "../machine.ts";
import { DELETES_UNSAVED, UNDO_SCHEMAS, type UndoVerdict } from "./events.ts";

interface Context {
  /** Whether to ask is the gate's to say, also where undo finds the reason. */
  gate: ModuleConfig<"gate"> | undefined;
  opening?: OpeningOf<"undo">;
  changed: number;
  unjudged?: Cause;
}

type Ending = Pick<UndoVerdict, "outcome" | "row">;

const verdict = (outcome: Ending["outcome"], row: string) =>
  ({ type: "final", entry: { type: "giveVerdict", params: { outcome, row } } }) as const;
const failed = { target: "faulty", actions: "noteFailure" } as const;

const chart = setup({
  types: {} as ChartTypes<"undo", Context>,
  guards: {
    wasPromised: ({ context: { opening } }) => opening?.type === "change.expected" && opening.promised,
    breaksPromise: ({ event }) => taken(event, "captured").broken > 0,
    deletesUnsaved: ({ context, event }) => context.gate !== undefined && Boolean(taken(event, "captured").doomed),
    steers: ({ context }) => context.gate?.confirmMode === "steer",
    canAsk: ({ context: { opening } }) => opening?.type === "change.expected" && opening.hasUi === true,
    allowsWithoutUi: ({ context }) => context.gate?.withoutUi === "allow-with-log",
    userAllowed: ({ event }) => taken(event, "user.replied").choice.startsWith("allow"),
    skippedSome: ({ event }) => taken(event, "captured").skipped > 0,
    cannotUndoAll: ({ event }) => taken(event, "compared.after").unsaved > 0,
    lostUnannounced: ({ context: { opening }, event }) =>
      taken(event, "compared.after").lost > 0 && opening?.type === "change.ended" && !opening.announced,
    leftSome: ({ event }) => taken(event, "restored").left > 0,
  },
  actions: {
    noteOpening: assign(({ event }) => ({ opening: taken(event, "change.expected", "change.ended", "restore.asked") })),
    noteChanged: assign(({ event }) => ({ changed: taken(event, "compared.after", "restored").changed })),
    noteFailure: assign(({ event }) => ({ unjudged: taken(event, "failed").cause })),
    capture: emit({ type: "capture" }),
    askUser: emit({ type: "confirm" }),
    compare: emit({ type: "compare.after" }),
    restore: emit({ type: "restore" }),
    giveVerdict: emit(({ context: { opening, changed, unjudged } }, ending: Ending) =>
      verdictFor("undo", opening, { ...ending, readings: [], changed, unjudged }),
    ),
  },
}).createMachine({
  id: "undo",
  context: ({ input }) => ({
    changed: 0,
    gate: input && modeOf(input, "gate") === "live" ? input.modules.gate : undefined,
  }),
  initial: "idle",
  states: {
    idle: {
      on: {
        "change.expected": { target: "capturing", actions: "noteOpening" },
        "change.ended": { target: "comparing", actions: "noteOpening" },
        "restore.asked": { target: "restoring", actions: "noteOpening" },
      },
    },
    capturing: {
      entry: "capture",
      on: {
        captured: [
          { guard: "breaksPromise", target: "stopped" },
          { guard: "deletesUnsaved", target: "enforcing" },
          { guard: "skippedSome", target: "partlySaved" },
          { target: "saved" },
        ],
        failed: [{ guard: "wasPromised", target: "stopped", actions: "noteFailure" }, failed],
      },
    },
    enforcing: {
      always: [
        { guard: "steers", target: "refused" },
        { guard: "canAsk", target: "confirming" },
        { guard: "allowsWithoutUi", target: "partlySaved" },
        { target: "refused" },
      ],
    },
    confirming: {
      entry: "askUser",
      on: {
        "user.replied": [{ guard: "userAllowed", target: "partlySaved" }, { target: "refused" }],
        failed: "refused",
      },
    },
    comparing: {
      entry: "compare",
      on: {
        "compared.after": [
          { guard: "cannotUndoAll", target: "partlyRecorded", actions: "noteChanged" },
          { guard: "lostUnannounced", target: "workLost", actions: "noteChanged" },
          { target: "recorded", actions: "noteChanged" },
        ],
        failed,
      },
    },
    restoring: {
      entry: "restore",
      on: {
        restored: [
          { guard: "leftSome", target: "partlyRestored", actions: "noteChanged" },
          { target: "restored", actions: "noteChanged" },
        ],
        failed,
      },
    },
    saved: verdict("pass", SKIPPED),
    partlySaved: verdict("notify", "partly-saved"),
    stopped: verdict("block", "no-copy"),
    refused: verdict("block", DELETES_UNSAVED),
    recorded: verdict("pass", SKIPPED),
    partlyRecorded: verdict("notify", "not-undoable"),
    workLost: verdict("notify", "work-lost"),
    restored: verdict("restore", "whole"),
    partlyRestored: verdict("restore", "some-left"),
    faulty: verdict("notify", "failed"),
  },
});

export const undoMachine: CaseMachine<"undo"> = {
  name: "undo",
  chart,
  lives: "subject",
  schemas: UNDO_SCHEMAS,
  conditions: [],
};
