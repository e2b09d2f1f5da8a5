import { assign, emit, setup } from "xstate";
import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import { type CaseMachine, type ChartTypes, required, taken, verdictFor } from "../machine.ts";
import { PLACEHOLDERS_SCHEMAS, type PlaceholderFacts, type PlaceholdersVerdict } from "./events.ts";
import { handledBy, STOP_REASONS } from "./table.ts";

interface Context {
  call?: EventOf<"masks.seen">;
  placeholders: PlaceholderFacts[];
  row: string;
  unjudged?: Cause;
}

type Outcome = PlaceholdersVerdict["outcome"];

const verdict = (outcome: Outcome) => ({ type: "final", entry: { type: "giveVerdict", params: outcome } }) as const;
const because = (row: string) => ({ type: "noteRow", params: row }) as const;
const failed = { target: "stopped", actions: "noteFailure" } as const;
const stopIn = ({ placeholders }: Context) => STOP_REASONS.find((reason) => handledBy(placeholders, reason).length > 0);

const chart = setup({
  types: {} as ChartTypes<"placeholders", Context>,
  guards: {
    holdsDamagedMask: ({ event }) => taken(event, "masks.seen").damaged,
    cannotRestore: ({ context }) => stopIn(context) !== undefined,
    damagesSecret: ({ event }) => taken(event, "compared").damage !== undefined,
    allAtHome: ({ context }) => handledBy(context.placeholders, "ask").length === 0,
    holdsNone: ({ context }) => context.placeholders.length === 0,
    allText: ({ context }) => handledBy(context.placeholders, "restore", "ask").length === 0,
    canAsk: ({ context }) => required(context.call).hasUi,
    userAllowed: ({ event }) => taken(event, "user.replied").choice === "allow",
  },
  actions: {
    noteCall: assign(({ event }) => ({ call: taken(event, "masks.seen") })),
    noteFacts: assign(({ event }) => ({ placeholders: taken(event, "looked.up").placeholders })),
    noteRow: assign((_, row: string) => ({ row })),
    noteStop: assign(({ context }) => ({ row: required(stopIn(context)) })),
    noteDamage: assign(({ event }) => ({ row: required(taken(event, "compared").damage) })),
    noteFailure: assign(({ event }) => ({ row: "failed", unjudged: taken(event, "failed").cause })),
    lookUp: emit({ type: "look.up" }),
    compare: emit(({ context }) => ({
      type: "compare" as const,
      restore: handledBy(context.placeholders, "restore", "ask"),
    })),
    askUser: emit(({ context }) => ({ type: "consent" as const, carried: handledBy(context.placeholders, "ask") })),
    giveVerdict: emit(({ context: { call, row, placeholders, unjudged } }, outcome: Outcome) =>
      verdictFor("placeholders", call, { outcome, row, readings: [], placeholders: placeholders.length, unjudged }),
    ),
  },
}).createMachine({
  id: "placeholders",
  context: { placeholders: [], row: SKIPPED },
  initial: "idle",
  states: {
    idle: {
      on: {
        "masks.seen": [
          { guard: "holdsDamagedMask", target: "stopped", actions: ["noteCall", because("mangled")] },
          { target: "lookingUp", actions: "noteCall" },
        ],
      },
    },
    lookingUp: { entry: "lookUp", on: { "looked.up": { target: "found", actions: "noteFacts" }, failed } },
    found: { always: [{ guard: "cannotRestore", target: "stopped", actions: "noteStop" }, { target: "comparing" }] },
    comparing: {
      entry: "compare",
      on: {
        failed,
        compared: [
          { guard: "damagesSecret", target: "stopped", actions: "noteDamage" },
          { guard: "holdsNone", target: "left" },
          { guard: "allText", target: "left", actions: because("literal") },
          { guard: "allAtHome", target: "restored", actions: because("at-home") },
          { guard: "canAsk", target: "confirming" },
          { target: "stopped", actions: because("no-ui") },
        ],
      },
    },
    confirming: {
      entry: "askUser",
      on: {
        failed,
        "user.replied": [
          { guard: "userAllowed", target: "restored", actions: because("consent") },
          { target: "stopped", actions: because("denied") },
        ],
      },
    },
    left: verdict("keep"),
    restored: verdict("restore"),
    stopped: verdict("block"),
  },
});

export const placeholdersMachine: CaseMachine<"placeholders"> = {
  name: "placeholders",
  chart,
  lives: "subject",
  schemas: PLACEHOLDERS_SCHEMAS,
  conditions: [],
};
