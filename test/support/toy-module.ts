// A whole module, outside `src`. It flags text that is mostly capitals.
import { assign, emit, setup } from "xstate";
import { amount, event, findingOf, live, verdictOf } from "../../src/events/vocabulary.ts";
import { verdictFor } from "../../src/machines/machine.ts";

const chart = setup({
  guards: { isLoud: ({ event }) => event.share > 0.5 },
  actions: {
    giveVerdict: emit(({ context }, outcome) =>
      verdictFor("hush", context, { outcome, row: "capitals", readings: [] }),
    ),
  },
}).createMachine({
  id: "hush",
  context: { live: false },
  initial: "idle",
  states: {
    idle: { on: { "text.seen": { target: "counting", actions: assign(({ event }) => ({ live: event.live })) } } },
    counting: {
      entry: emit({ type: "count" }),
      on: { counted: [{ guard: "isLoud", target: "loud" }, { target: "calm" }], failed: "calm" },
    },
    loud: { type: "final", entry: { type: "giveVerdict", params: "lower" } },
    calm: { type: "final", entry: { type: "giveVerdict", params: "leave" } },
  },
});

const schemas = {
  openings: [event("text.seen", { live })],
  results: [event("counted", { share: amount })],
  verdict: verdictOf("hush", findingOf(["leave", "lower"])),
};

export const hush = {
  name: "hush",
  machine: { name: "hush", chart, lives: "subject", schemas, conditions: [] },
  mode: () => "live",
  open: (text: string, { live }) => ({
    opening: { type: "text.seen", live },
    perform: { count: () => ({ type: "counted", share: text.replace(/[^A-Z]/g, "").length / text.length }) },
    conclude: ({ verdict }) => (verdict.outcome === "lower" ? text.toLowerCase() : text),
  }),
  untouched: { outcome: "leave" },
  subject: () => "text",
};
