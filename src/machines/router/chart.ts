import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { RouterFinding } from "../../events/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { judgeLoop, judgePrompt, questionsFor, unjudgedPrompt } from "./table.ts";

/** All but `config` are set by the states that come before their use. */
interface Context {
  config: Config;
  prompt: EventOf<"prompt.seen">;
  asked: string[];
  finding: RouterFinding;
}

/** Lives for the session, and rests in its last verdict. */
export const router: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    stuck: ({ event }) => (event as Context["prompt"]).stuck,
    unanswered: ({ context }) => context.finding.unjudged !== undefined,
    routes: ({ context }) => context.finding.outcome === "route",
  },
  actions: {
    noteConfig: assign(({ event }) => ({ config: (event as EventOf<"configured">).config as Config })),
    notePrompt: assign(({ context, event }) => {
      const prompt = event as Context["prompt"];
      return { prompt, asked: questionsFor(prompt, context.config.modules.router) };
    }),
    judge: assign(({ context: { prompt, asked, config }, event }) => {
      const { pieces, cause } = heard(event, asked);
      return { finding: cause ? unjudgedPrompt(cause) : judgePrompt(prompt, pieces[0] ?? {}, config) };
    }),
    judgeLoop: assign(({ context }) => ({ finding: judgeLoop(context.prompt) })),
    askClassifier: emit(({ context }) => ({ type: "classify" as const, questions: context.asked })),
    giveVerdict: emit(({ context }) => ({
      type: "verdict" as const,
      verdict: { module: "router" as const, live: context.prompt.live, ...context.finding },
    })),
  },
}).createMachine({
  id: "router",
  context: ({ input }) => ({ config: input }) as Context,
  on: { configured: { actions: "noteConfig" } },
  initial: "resting",
  states: {
    resting: {
      on: {
        "prompt.seen": [
          { guard: "stuck", target: "judged", actions: ["notePrompt", "judgeLoop"] },
          { target: "classifying", actions: "notePrompt" },
        ],
      },
      initial: "idle",
      states: {
        idle: {},
        routed: { entry: "giveVerdict" },
        kept: { entry: "giveVerdict" },
        unjudged: { entry: "giveVerdict" },
      },
    },
    classifying: {
      entry: "askClassifier",
      on: { answered: { target: "judged", actions: "judge" }, failed: { target: "judged", actions: "judge" } },
    },
    judged: {
      always: [
        { guard: "unanswered", target: "resting.unjudged" },
        { guard: "routes", target: "resting.routed" },
        { target: "resting.kept" },
      ],
    },
  },
});
