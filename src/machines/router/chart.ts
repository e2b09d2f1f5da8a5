import { assign, emit, setup } from "xstate";
import type { EventOf } from "../../events/events.ts";
import type { Config } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { type CaseMachine, type ChartTypes, classify, required, taken, verdictFor } from "../machine.ts";
import { ROUTER_SCHEMAS, type RouterFinding } from "./events.ts";
import { judgeFit, judgeLoop, judgePrompt, questionsFor, ROUTER_CONDITIONS, unjudgedPrompt, withFit } from "./table.ts";

interface Context {
  config: Config;
  prompt?: EventOf<"prompt.seen">;
  asked: string[];
  finding?: RouterFinding;
}

const chart = setup({
  types: {} as ChartTypes<"router", Context>,
  guards: {
    stuck: ({ event }) => taken(event, "prompt.seen").stuck,
    unfit: ({ event }) => taken(event, "prompt.seen").unfit === true,
    unanswered: ({ context }) => context.finding?.unjudged !== undefined,
    routes: ({ context }) => context.finding?.outcome === "route",
  },
  actions: {
    noteConfig: assign(({ event }) => ({ config: taken(event, "configured").config })),
    notePrompt: assign(({ context, event }) => {
      const prompt = taken(event, "prompt.seen");
      return { prompt, asked: questionsFor(prompt, context.config.modules.router) };
    }),
    judge: assign(({ context: { prompt, asked, config }, event }) => {
      const { pieces, cause } = heard(event, asked);
      const finding = cause ? unjudgedPrompt(cause) : judgePrompt(required(prompt), pieces[0] ?? {}, config);
      return { finding: withFit(required(prompt), finding) };
    }),
    judgeLoop: assign(({ context }) => ({
      finding: withFit(required(context.prompt), judgeLoop(required(context.prompt))),
    })),
    judgeFit: assign(({ context }) => ({ finding: judgeFit(required(context.prompt)) })),
    askClassifier: emit(({ context }) => classify(context.asked)),
    giveVerdict: emit(({ context }) => verdictFor("router", context.prompt, required(context.finding))),
  },
}).createMachine({
  id: "router",
  context: ({ input }) => ({ config: input, asked: [] }),
  on: { configured: { actions: "noteConfig" } },
  initial: "resting",
  states: {
    resting: {
      on: {
        "prompt.seen": [
          { guard: "stuck", target: "judged", actions: ["notePrompt", "judgeLoop"] },
          { guard: "unfit", target: "judged", actions: ["notePrompt", "judgeFit"] },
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

/** It rests in its last verdict. */
export const routerMachine: CaseMachine<"router"> = {
  name: "router",
  chart,
  lives: "session",
  schemas: ROUTER_SCHEMAS,
  conditions: ROUTER_CONDITIONS,
  recall: (prompt, { loopIn }) => (prompt.stuck && loopIn === undefined ? undefined : prompt),
  learn: ({ stuck }) => (stuck ? [{ type: "loop.handled" }] : []),
};
