import { assign, emit, setup } from "xstate";
import { heard } from "../heard.ts";
import { type CaseMachine, type ChartTypes, classify, known, taken, verdictFor } from "../machine.ts";
import { WATCHDOG_SCHEMAS, type WatchdogFinding } from "./events.ts";
import { concernOf, type Evidence, isLoop, judgeMoment, questionsFor, WATCHDOG_CONDITIONS } from "./table.ts";
import { afterReply, afterTurn, NO_LOOPS, watchFor } from "./watch.ts";

interface Context extends Omit<Evidence, "moment"> {
  moment?: Evidence["moment"];
  asked: string[];
  finding?: WatchdogFinding;
}

const evidenceIn = ({ policy, watch, moment }: Context): Evidence => ({ policy, watch, moment: known(moment) });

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
    noteMoment: assign(({ context: { policy, watch: before }, event }) => {
      const moment = taken(event, "turn.ended", "run.settling");
      const watch = moment.type === "turn.ended" ? afterTurn(before, moment) : afterReply(before, moment);
      return { moment, watch, asked: questionsFor({ policy, watch, moment }) };
    }),
    judgeLocally: assign(({ context }) => ({ finding: judgeMoment(evidenceIn(context)) })),
    judgeAnswers: assign(({ context, event }) => ({
      finding: judgeMoment(evidenceIn(context), heard(event, context.asked)),
    })),
    noteAdvice: assign(({ context: { watch } }) => ({
      watch: { ...watch, ...NO_LOOPS, advised: watch.advised + 1, similarities: [0, 0] as [number, number] },
    })),
    noteFollowUp: assign(({ context: { watch, finding } }) => ({
      watch: { ...watch, told: [...watch.told, concernOf(known(finding))] },
    })),
    askClassifier: emit(({ context }) => classify(context.asked)),
    giveVerdict: emit(({ context }) => verdictFor("watchdog", context.moment, known(context.finding))),
  },
}).createMachine({
  id: "watchdog",
  context: ({ input }) => ({ policy: input?.modules.watchdog, watch: watchFor(0), asked: [] }),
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

/** It rests in its last verdict, and has no state that stops the agent. */
export const watchdogMachine: CaseMachine<"watchdog"> = {
  name: "watchdog",
  chart,
  lives: "session",
  schemas: WATCHDOG_SCHEMAS,
  conditions: WATCHDOG_CONDITIONS,
  learn: ({ request }, verdict) => (verdict?.live && isLoop(verdict) ? [{ type: "loop.found", request }] : []),
};
