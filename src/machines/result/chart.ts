// One tool result, from its arrival to the model. Shield and trimming start together where they can, and so share
// their scan and their request. The result is delivered as soon as the live ones are done.
import { and, assign, emit, not, or, setup, stateIn } from "xstate";
import type { ResultFlowEvent, ResultTask } from "../../events/flows.ts";
import type { Config } from "../../policy/config.ts";
import { type Machine, taken } from "../machine.ts";

type Context = Pick<Extract<ResultFlowEvent, { type: "result.arrived" }>, "shield" | "trim" | "encloses">;

const task = (type: ResultTask["type"]) =>
  emit<Context, ResultFlowEvent, undefined, ResultFlowEvent, ResultTask>({ type });

const chart = setup({
  types: {} as { context: Context; events: ResultFlowEvent; emitted: ResultTask; input: Config },
  guards: {
    encloses: ({ event }) => taken(event, "result.arrived").encloses,
    shieldIsOff: ({ context }) => context.shield === "off",
    shieldIsLive: ({ context }) => context.shield === "live",
    trimIsOff: ({ context }) => context.trim === "off",
    trimIsLive: ({ context }) => context.trim === "live",
    isReady: ({ context }) => !context.encloses,
    // A live trim waits for no shield in shadow.
    trimsAlone: ({ context }) => context.trim === "live" && context.shield !== "live",
    liveWorkIsDone: and([
      or([not("shieldIsLive"), stateIn({ screening: { shield: "shielded" } })]),
      or([not("trimIsLive"), stateIn({ screening: { trim: "trimmed" } })]),
    ]),
  },
  actions: {
    noteArrival: assign(({ event }) => {
      const { shield, trim, encloses } = taken(event, "result.arrived");
      return { shield, trim, encloses };
    }),
    awaitInner: task("await.inner"),
    runShield: task("run.shield"),
    runTrim: task("run.trim"),
    deliver: task("deliver"),
  },
}).createMachine({
  id: "result",
  context: { shield: "off", trim: "off", encloses: false },
  initial: "idle",
  states: {
    idle: {
      on: {
        "result.arrived": [
          { guard: "encloses", target: "screening", actions: ["noteArrival", "awaitInner"] },
          { target: "screening", actions: "noteArrival" },
        ],
      },
    },
    screening: {
      type: "parallel",
      onDone: "screened",
      states: {
        shield: {
          initial: "waiting",
          states: {
            waiting: {
              always: [
                { guard: "shieldIsOff", target: "shielded" },
                { guard: "isReady", target: "shielding" },
              ],
              on: { "inner.screened": "shielding" },
            },
            shielding: { entry: "runShield", on: { "result.shielded": "shielded" } },
            shielded: { type: "final" },
          },
        },
        trim: {
          initial: "waiting",
          states: {
            waiting: {
              always: [
                { guard: "trimIsOff", target: "trimmed" },
                { guard: "isReady", target: "trimming" },
                { guard: "trimsAlone", target: "trimming" },
              ],
              on: { "inner.screened": "trimming" },
            },
            trimming: { entry: "runTrim", on: { "result.trimmed": "trimmed" } },
            trimmed: { type: "final" },
          },
        },
        delivery: {
          initial: "held",
          states: {
            held: { always: { guard: "liveWorkIsDone", target: "delivered" } },
            delivered: { type: "final", entry: "deliver" },
          },
        },
      },
    },
    screened: { type: "final" },
  },
});

export const resultMachine: Machine<ResultFlowEvent, ResultTask> = { name: "result", chart, lives: "subject" };
