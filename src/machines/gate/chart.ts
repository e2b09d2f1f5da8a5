import { assign, emit, setup } from "xstate";
import type { EventOf } from "../../events/events.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { type CaseMachine, type ChartTypes, classify, required, taken, verdictFor } from "../machine.ts";
import { GATE_SCHEMAS, type GateFinding, type GateVerdict } from "./events.ts";
import { GATE_CONDITIONS } from "./rows.ts";
import { judgeCall, questionsFor, waiversFor, withWaivers } from "./table.ts";

interface Context {
  policy: ModuleConfig<"gate">;
  call?: EventOf<"call.seen">;
  finding?: GateFinding;
  choice?: GateVerdict["choice"];
}

type Ending = Pick<GateVerdict, "runs" | "dropped">;

const verdict = (ending: Ending) => ({ type: "final", entry: { type: "giveVerdict", params: ending } }) as const;

const chart = setup({
  types: {} as ChartTypes<"gate", Context>,
  guards: {
    needsAnswers: ({ context, event }) => event.type === "call.seen" && questionsFor(event, context.policy).length > 0,
    aheadOfPi: ({ context }) => required(context.call).ahead,
    allowsUnjudged: ({ context: { finding } }) => finding?.outcome === "allow" && finding.unjudged !== undefined,
    allows: ({ context }) => context.finding?.outcome === "allow",
    inShadow: ({ context }) => !required(context.call).live,
    blocks: ({ context }) => context.finding?.outcome === "block",
    steers: ({ context }) => context.finding?.outcome === "steer",
    canAsk: ({ context }) => required(context.call).hasUi,
    allowsWithoutUi: ({ context }) => context.policy.withoutUi === "allow-with-log",
    userAllowed: ({ event }) => event.type === "user.replied" && ["allow", "allow-rule"].includes(event.choice),
    userDenied: ({ event }) => event.type === "user.replied" && event.choice === "deny",
  },
  actions: {
    noteCall: assign(({ event }) => ({ call: taken(event, "call.seen") })),
    judgeLocally: assign(({ context: { call, policy } }) => ({ finding: judgeCall(required(call), policy) })),
    judgeAnswers: assign(({ context: { call, policy }, event }) => ({
      finding: judgeCall(required(call), policy, heard(event, questionsFor(required(call), policy))),
    })),
    noteChoice: assign(({ event }) => ({ choice: event.type === "user.replied" ? event.choice : "dismissed" })),
    noteNoUi: assign({ choice: "no-ui" }),
    askClassifier: emit(({ context: { call, policy } }) => classify(questionsFor(required(call), policy))),
    holdForPi: emit({ type: "hold" }),
    askUser: emit(({ context }) => ({ type: "ask" as const, finding: required(context.finding) })),
    label: emit(({ context }, label: "allow" | "deny") => ({
      type: "label" as const,
      row: required(context.finding).row,
      label,
    })),
    giveVerdict: emit(({ context: { call, finding, choice } }, ending: Ending) =>
      verdictFor("gate", call, { ...required(finding), ...ending, ...(choice && { choice }) }),
    ),
  },
}).createMachine({
  id: "gate",
  context: ({ input }) => ({ policy: input?.modules.gate }),
  initial: "idle",
  states: {
    idle: {
      on: {
        "call.seen": [
          { guard: "needsAnswers", target: "classifying", actions: "noteCall" },
          { target: "judged", actions: ["noteCall", "judgeLocally"] },
        ],
      },
    },
    classifying: {
      entry: "askClassifier",
      on: {
        answered: { target: "judged", actions: "judgeAnswers" },
        failed: { target: "judged", actions: "judgeAnswers" },
      },
    },
    judged: { always: [{ guard: "aheadOfPi", target: "holding" }, { target: "enforcing" }] },
    holding: { entry: "holdForPi", on: { "call.reached": "enforcing", "call.dropped": "dropped", failed: "dropped" } },
    enforcing: {
      always: [
        { guard: "allowsUnjudged", target: "unjudged" },
        { guard: "allows", target: "allowed" },
        { guard: "inShadow", target: "flagged" },
        { guard: "blocks", target: "blocked" },
        { guard: "steers", target: "steered" },
        { guard: "canAsk", target: "confirming" },
        { guard: "allowsWithoutUi", target: "flagged", actions: "noteNoUi" },
        { target: "blocked", actions: "noteNoUi" },
      ],
    },
    confirming: {
      entry: "askUser",
      on: {
        "user.replied": [
          { guard: "userAllowed", target: "allowed", actions: ["noteChoice", { type: "label", params: "allow" }] },
          { guard: "userDenied", target: "blocked", actions: ["noteChoice", { type: "label", params: "deny" }] },
          { target: "blocked", actions: "noteChoice" },
        ],
        failed: { target: "blocked", actions: "noteChoice" },
      },
    },
    allowed: verdict({ runs: true }),
    unjudged: verdict({ runs: true }),
    flagged: verdict({ runs: true }),
    steered: verdict({ runs: false }),
    blocked: verdict({ runs: false }),
    dropped: verdict({ runs: false, dropped: true }),
  },
});

export const gateMachine: CaseMachine<"gate"> = {
  name: "gate",
  chart,
  lives: "subject",
  schemas: GATE_SCHEMAS,
  conditions: GATE_CONDITIONS,
  recall: (call, { waivers }) => withWaivers(call, waivers),
  learn: (call, verdict) =>
    verdict?.choice === "allow-rule" ? [{ type: "waiver.granted", waivers: waiversFor(call, verdict) }] : [],
};
