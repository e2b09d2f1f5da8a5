import { assign, emit, setup } from "xstate";
import { heard } from "../heard.ts";
import { type CaseMachine, type ChartTypes, classify, required, taken, verdictFor } from "../machine.ts";
import { WATCHDOG_SCHEMAS, type WatchdogFinding } from "./events.ts";
import { concernOf, type Evidence, isLoop, judge, questionsFor, WATCHDOG_CONDITIONS } from "./table.ts";
import { afterReply, afterTurn, NO_LOOPS, watchFor } from "./watch.ts";

interface Context extends Omit<Evidence, "trigger"> {
  trigger?: Evidence["trigger"];
  asked: string[];
  finding?: WatchdogFinding;
}

const evidenceIn = ({ policy, watch, trigger }: Context): Evidence => ({ policy, watch, trigger: required(trigger) });

const chart = setup({
  types: {} as ChartTypes<"watchdog", Context>,
  guards: {
    needsAnswers: ({ context }) => context.asked.length > 0,
    advises: ({ context }) => context.finding?.outcome === "advise",
    followsUp: ({ context }) => context.finding?.outcome === "follow-up",
    unanswered: ({ context }) => context.finding?.unjudged !== undefined,
  },
  actions: {
    noteConfig: assign(({ event }) => ({ policy: taken(event, "configured").config.modules.watchdog })),
    noteTrigger: assign(({ context: { policy, watch: before }, event }) => {
      const trigger = taken(event, "turn.ended", "run.settling");
      const watch = trigger.type === "turn.ended" ? afterTurn(before, trigger) : afterReply(before, trigger);
      return { trigger, watch, asked: questionsFor({ policy, watch, trigger }) };
    }),
    judgeLocally: assign(({ context }) => ({ finding: judge(evidenceIn(context)) })),
    judgeAnswers: assign(({ context, event }) => ({
      finding: judge(evidenceIn(context), heard(event, context.asked)),
    })),
    noteAdvice: assign(({ context: { watch } }) => ({
      watch: { ...watch, ...NO_LOOPS, advised: watch.advised + 1, similarities: [0, 0] as [number, number] },
    })),
    noteFollowUp: assign(({ context: { watch, finding } }) => ({
      watch: { ...watch, told: [...watch.told, concernOf(required(finding))] },
    })),
    askClassifier: emit(({ context }) => classify(context.asked)),
    giveVerdict: emit(({ context }) => verdictFor("watchdog", context.trigger, required(context.finding))),
  },
}).createMachine({
  id: "watchdog",
  context: ({ input }) => ({ policy: input?.modules.watchdog, watch: watchFor(0), asked: [] }),
  on: { configured: { actions: "noteConfig" } },
  initial: "watching",
  states: {
    watching: {
      on: {
        "turn.ended": { target: "checking", actions: "noteTrigger" },
        "run.settling": { target: "checking", actions: "noteTrigger" },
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

/** It rests in its last verdict, and has no state that stops the agent. */
export const watchdogMachine: CaseMachine<"watchdog"> = {
  name: "watchdog",
  chart,
  lives: "session",
  schemas: WATCHDOG_SCHEMAS,
  conditions: WATCHDOG_CONDITIONS,
  learn: ({ request }, verdict) => (verdict?.live && isLoop(verdict) ? [{ type: "loop.found", request }] : []),
};
