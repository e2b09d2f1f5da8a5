import { assign, emit, setup } from "xstate";
import { heard } from "../heard.ts";
import { type CaseMachine, type ChartTypes, classify, required, taken, verdictFor } from "../machine.ts";
import { PRUNE_SCHEMAS } from "./events.ts";
import {
  type Evidence,
  isWorthTrimming,
  NOTHING_TO_PRUNE,
  type Plan,
  PRUNE_CONDITIONS,
  plan,
  questionsFor,
  tidying,
} from "./table.ts";

interface Context extends Partial<Evidence>, Plan {
  policy: Evidence["policy"];
  minChars: number;
  savedChars: number;
}

const seenIn = ({ policy, minChars, result }: Context) => ({ policy, minChars, result: required(result) });

const verdict = { type: "final", entry: "giveVerdict" } as const;

const chart = setup({
  types: {} as ChartTypes<"prune", Context>,
  guards: {
    longOrFailed: ({ context, event }) => questionsFor({ ...context, result: taken(event, "result.seen") }).length > 0,
    untidy: ({ context, event }) => tidying({ ...context, result: taken(event, "result.seen") }).outcome === "trim",
    nothingToAsk: ({ context }) => questionsFor(seenIn(context)).length === 0,
    trims: ({ context }) => context.finding.outcome === "trim",
    unanswered: ({ context }) => context.finding.unjudged !== undefined,
    savesEnough: ({ context, event }) => isWorthTrimming(seenIn(context), taken(event, "trimmed")),
  },
  actions: {
    noteResult: assign(({ event }) => ({ result: taken(event, "result.seen") })),
    noteScan: assign(({ event }) => ({ scan: taken(event, "scanned") })),
    plan: assign(({ context, event }) => {
      const seen = seenIn(context);
      return plan({ ...seen, scan: required(context.scan) }, heard(event, questionsFor(seen)));
    }),
    planTidying: assign(({ context }) => ({ finding: tidying(seenIn(context)) })),
    noteSaving: assign(({ context, event }) => ({
      savedChars: required(context.result).chars - taken(event, "trimmed").chars,
    })),
    keepWhole: assign(({ context, event }) => ({
      finding: {
        ...context.finding,
        outcome: "keep" as const,
        ...(event.type === "failed" && { row: "unjudged", unjudged: event.cause }),
        ...(event.type === "trimmed" && context.finding.row !== "relevant" && { row: "little-to-save" }),
      },
    })),
    scan: emit({ type: "scan" }),
    askClassifier: emit(({ context }) => classify(questionsFor(seenIn(context)))),
    trim: emit(({ context }) => ({ type: "trim" as const, keepPieces: context.keepPieces })),
    giveVerdict: emit(({ context: { result, finding, savedChars } }) =>
      verdictFor("prune", result, { ...finding, savedChars }),
    ),
  },
}).createMachine({
  id: "prune",
  context: ({ input }) => ({
    policy: input?.modules.prune,
    minChars: input?.modules.shield.minChars,
    finding: NOTHING_TO_PRUNE,
    keepPieces: [],
    savedChars: 0,
  }),
  initial: "idle",
  states: {
    idle: {
      on: {
        "result.seen": [
          { guard: "longOrFailed", target: "scanning", actions: "noteResult" },
          { guard: "untidy", target: "scanning", actions: "noteResult" },
          { target: "kept", actions: "noteResult" },
        ],
      },
    },
    scanning: {
      entry: "scan",
      on: {
        scanned: [
          { guard: "nothingToAsk", target: "trimming", actions: "planTidying" },
          { target: "classifying", actions: "noteScan" },
        ],
        failed: { target: "unjudged", actions: "keepWhole" },
      },
    },
    classifying: {
      entry: "askClassifier",
      on: { answered: { target: "planned", actions: "plan" }, failed: { target: "planned", actions: "plan" } },
    },
    planned: {
      always: [{ guard: "trims", target: "trimming" }, { guard: "unanswered", target: "unjudged" }, { target: "kept" }],
    },
    trimming: {
      entry: "trim",
      on: {
        trimmed: [
          { guard: "savesEnough", target: "trimmed", actions: "noteSaving" },
          { target: "kept", actions: "keepWhole" },
        ],
        failed: { target: "unjudged", actions: "keepWhole" },
      },
    },
    kept: verdict,
    unjudged: verdict,
    trimmed: verdict,
  },
});

/** In shadow it trims too, to measure the saving, and the text is thrown away. */
export const pruneMachine: CaseMachine<"prune"> = {
  name: "prune",
  chart,
  lives: "subject",
  schemas: PRUNE_SCHEMAS,
  conditions: PRUNE_CONDITIONS,
};
