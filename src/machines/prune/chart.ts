import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { Config } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { type Evidence, isWorthTrimming, NOTHING_TO_PRUNE, type Plan, plan, questionsFor } from "./table.ts";

/** `result`, `scan` and `keepPieces` are set by the states that come before their use. */
interface Context extends Evidence, Plan {
  savedChars: number;
}

const verdict = { type: "final", entry: "giveVerdict" } as const;

/** Lives for one tool result. In shadow it trims too, to measure the saving, and the text is thrown away. */
export const prune: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    longOrFailed: ({ context, event }) => questionsFor({ ...context, result: event as Context["result"] }).length > 0,
    trims: ({ context }) => context.finding.outcome === "trim",
    unanswered: ({ context }) => context.finding.unjudged !== undefined,
    savesEnough: ({ context, event }) => isWorthTrimming(context, event as EventOf<"trimmed">),
  },
  actions: {
    noteResult: assign(({ event }) => ({ result: event as Context["result"] })),
    noteScan: assign(({ event }) => ({ scan: event as Context["scan"] })),
    plan: assign(({ context, event }) => plan(context, heard(event, questionsFor(context)))),
    noteSaving: assign(({ context, event }) => ({
      savedChars: context.result.chars - (event as EventOf<"trimmed">).chars,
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
    askClassifier: emit(({ context }) => ({ type: "classify" as const, questions: questionsFor(context) })),
    trim: emit(({ context }) => ({ type: "trim" as const, keepPieces: context.keepPieces })),
    giveVerdict: emit(({ context: { result, finding, savedChars } }) => ({
      type: "verdict" as const,
      verdict: { module: "prune" as const, live: result.live, ...finding, savedChars },
    })),
  },
}).createMachine({
  id: "prune",
  context: ({ input }) =>
    ({
      policy: input?.modules.prune,
      minChars: input?.modules.shield.minChars,
      finding: NOTHING_TO_PRUNE,
      savedChars: 0,
    }) as Context,
  initial: "idle",
  states: {
    idle: {
      on: {
        "result.seen": [
          { guard: "longOrFailed", target: "scanning", actions: "noteResult" },
          { target: "kept", actions: "noteResult" },
        ],
      },
    },
    scanning: {
      entry: "scan",
      on: {
        scanned: { target: "classifying", actions: "noteScan" },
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
