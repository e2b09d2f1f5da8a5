import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { WatchdogFinding } from "../../events/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { type Evidence, judgeMoment, questionsFor } from "./table.ts";
import { afterTurn, freshWatch, watchFor } from "./watch.ts";

/** `moment`, `asked` and `finding` are set by the states that come before their use. */
interface Context extends Evidence {
  asked: string[];
  finding: WatchdogFinding;
}

/** Lives for the session, and rests in its last verdict. It has no state that stops the agent. */
export const watchdog: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    needsAnswers: ({ context }) => context.asked.length > 0,
    advises: ({ context }) => context.finding.outcome === "advise",
    followsUp: ({ context }) => context.finding.outcome === "follow-up",
    unanswered: ({ context }) => context.finding.unjudged !== undefined,
  },
  actions: {
    noteConfig: assign(({ event }) => ({
      policy: ((event as EventOf<"configured">).config as Config).modules.watchdog,
    })),
    noteMoment: assign(({ context: { policy, watch: before }, event }) => {
      const moment = event as Context["moment"];
      const watch = moment.type === "turn.ended" ? afterTurn(before, moment) : watchFor(before, moment.request);
      return { moment, watch, asked: questionsFor({ policy, watch, moment }) };
    }),
    judgeLocally: assign(({ context }) => ({ finding: judgeMoment(context) })),
    judgeAnswers: assign(({ context, event }) => ({ finding: judgeMoment(context, heard(event, context.asked)) })),
    // The same signal has to build up again before it earns more advice.
    noteAdvice: assign(({ context: { watch } }) => ({
      watch: { ...watch, advised: watch.advised + 1, trail: [], similarities: [0, 0] as [number, number] },
    })),
    noteFollowUp: assign(({ context }) => ({ watch: { ...context.watch, followedUp: true } })),
    askClassifier: emit(({ context }) => ({ type: "classify" as const, questions: context.asked })),
    giveVerdict: emit(({ context }) => ({
      type: "verdict" as const,
      verdict: { module: "watchdog" as const, live: context.moment.live, ...context.finding },
    })),
  },
}).createMachine({
  id: "watchdog",
  context: ({ input }) => ({ policy: input?.modules.watchdog, watch: freshWatch(0) }) as Context,
  on: { configured: { actions: "noteConfig" } },
  initial: "watching",
  states: {
    watching: {
      on: {
        "turn.ended": { target: "checking", actions: "noteMoment" },
        "run.settling": { target: "checking", actions: "noteMoment" },
      },
      initial: "idle",
      states: {
        idle: {},
        quiet: { entry: "giveVerdict" },
        unjudged: { entry: "giveVerdict" },
        advised: { entry: ["noteAdvice", "giveVerdict"] },
        followedUp: { entry: ["noteFollowUp", "giveVerdict"] },
      },
    },
    checking: {
      always: [
        { guard: "needsAnswers", target: "classifying" },
        { target: "judged", actions: "judgeLocally" },
      ],
    },
    classifying: {
      entry: "askClassifier",
      on: {
        answered: { target: "judged", actions: "judgeAnswers" },
        failed: { target: "judged", actions: "judgeAnswers" },
      },
    },
    judged: {
      always: [
        { guard: "advises", target: "watching.advised" },
        { guard: "followsUp", target: "watching.followedUp" },
        { guard: "unanswered", target: "watching.unjudged" },
        { target: "watching.quiet" },
      ],
    },
  },
});
