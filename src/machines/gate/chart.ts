import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { GateFinding, GateVerdict } from "../../events/verdicts.ts";
import type { Config, ModuleConfig } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { judgeCall, questionsFor } from "./table.ts";

/** All but `policy` are set by the states that come before their use. */
interface Context {
  policy: ModuleConfig<"gate">;
  call: EventOf<"call.seen">;
  finding: GateFinding;
  choice?: GateVerdict["choice"];
}

const verdict = (ending: Pick<GateVerdict, "runs" | "dropped">) =>
  ({ type: "final", entry: { type: "giveVerdict", params: ending } }) as const;

/** Lives for one tool call. */
export const gate: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    needsAnswers: ({ context, event }) => questionsFor(event as Context["call"], context.policy).length > 0,
    aheadOfPi: ({ context }) => context.call.ahead,
    allowsUnjudged: ({ context: { finding } }) => finding.outcome === "allow" && finding.unjudged !== undefined,
    allows: ({ context }) => context.finding.outcome === "allow",
    inShadow: ({ context }) => !context.call.live,
    blocks: ({ context }) => context.finding.outcome === "block",
    steers: ({ context }) => context.finding.outcome === "steer",
    canAsk: ({ context }) => context.call.hasUi,
    allowsWithoutUi: ({ context }) => context.policy.withoutUi === "allow-with-log",
    userAllowed: ({ event }) => event.type === "user.replied" && ["allow", "allow-rule"].includes(event.choice),
    userDenied: ({ event }) => event.type === "user.replied" && event.choice === "deny",
  },
  actions: {
    noteCall: assign(({ event }) => ({ call: event as Context["call"] })),
    judgeLocally: assign(({ context: { call, policy } }) => ({ finding: judgeCall(call, policy) })),
    judgeAnswers: assign(({ context: { call, policy }, event }) => ({
      finding: judgeCall(call, policy, heard(event, questionsFor(call, policy))),
    })),
    noteChoice: assign(({ event }) => ({ choice: event.type === "user.replied" ? event.choice : "dismissed" })),
    noteNoUi: assign({ choice: "no-ui" }),
    askClassifier: emit(({ context }) => ({
      type: "classify" as const,
      questions: questionsFor(context.call, context.policy),
    })),
    holdForPi: emit({ type: "hold" }),
    askUser: emit(({ context }) => ({ type: "ask" as const, finding: context.finding })),
    label: emit(({ context }, label: "allow" | "deny") => ({
      type: "label" as const,
      row: context.finding.row,
      label,
    })),
    giveVerdict: emit(({ context: { call, finding, choice } }, ending: Pick<GateVerdict, "runs" | "dropped">) => ({
      type: "verdict" as const,
      verdict: { module: "gate" as const, live: call.live, ...finding, ...ending, ...(choice && { choice }) },
    })),
  },
}).createMachine({
  id: "gate",
  context: ({ input }) => ({ policy: input?.modules.gate }) as Context,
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
