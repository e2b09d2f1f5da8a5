import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { ShieldFinding } from "../../events/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { heard } from "../heard.ts";
import { type Evidence, judgeResult, needsAnswers, SHIELD_QUESTIONS, unmaskable } from "./table.ts";

/** All but `policy` are set by the states that come before their use. */
interface Context extends Evidence {
  finding: ShieldFinding;
}

const verdict = { type: "final", entry: "giveVerdict" } as const;

/** Lives for one tool result. */
export const shield: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    needsAnswers: ({ context, event }) => needsAnswers({ ...context, scan: event as Context["scan"] }),
    passesUnjudged: ({ context: { finding } }) => finding.outcome === "pass" && finding.unjudged !== undefined,
    passes: ({ context }) => context.finding.outcome === "pass",
    inShadow: ({ context }) => !context.result.live,
    withholds: ({ context }) => context.finding.outcome === "withhold",
    masks: ({ context }) => context.finding.masks.length > 0,
    warns: ({ context }) => context.finding.outcome === "warn",
  },
  actions: {
    noteResult: assign(({ event }) => ({ result: event as Context["result"] })),
    noteScan: assign(({ event }) => ({ scan: event as Context["scan"] })),
    judgeLocally: assign(({ context }) => ({ finding: judgeResult(context) })),
    judgeAnswers: assign(({ context, event }) => ({ finding: judgeResult(context, heard(event, SHIELD_QUESTIONS)) })),
    noteUnmaskable: assign(({ event }) => ({ finding: unmaskable((event as EventOf<"failed">).cause) })),
    scan: emit({ type: "scan" }),
    askClassifier: emit({ type: "classify", questions: [...SHIELD_QUESTIONS] }),
    mask: emit(({ context }) => ({ type: "mask" as const, masks: context.finding.masks })),
    save: emit(({ context }) => ({ type: "save" as const, masks: context.finding.masks })),
    giveVerdict: emit(({ context }) => ({
      type: "verdict" as const,
      verdict: { module: "shield" as const, live: context.result.live, ...context.finding },
    })),
  },
}).createMachine({
  id: "shield",
  context: ({ input }) => ({ policy: input?.modules.shield }) as Context,
  initial: "idle",
  states: {
    idle: { on: { "result.seen": { target: "scanning", actions: "noteResult" } } },
    scanning: {
      entry: "scan",
      on: {
        scanned: [
          { guard: "needsAnswers", target: "classifying", actions: "noteScan" },
          { target: "enforcing", actions: ["noteScan", "judgeLocally"] },
        ],
        failed: [
          { guard: "inShadow", target: "flagged", actions: "noteUnmaskable" },
          { target: "withheld", actions: "noteUnmaskable" },
        ],
      },
    },
    classifying: {
      entry: "askClassifier",
      on: {
        answered: { target: "enforcing", actions: "judgeAnswers" },
        failed: { target: "enforcing", actions: "judgeAnswers" },
      },
    },
    enforcing: {
      always: [
        { guard: "passesUnjudged", target: "unjudged" },
        { guard: "passes", target: "passed" },
        { guard: "inShadow", target: "flagged" },
        { guard: "withholds", target: "saving" },
        { guard: "masks", target: "masking" },
        { target: "warned" },
      ],
    },
    saving: { entry: "save", on: { saved: "withheld", failed: "withheld" } },
    masking: {
      entry: "mask",
      on: {
        masked: [{ guard: "warns", target: "warned" }, { target: "masked" }],
        failed: { target: "withheld", actions: "noteUnmaskable" },
      },
    },
    passed: verdict,
    unjudged: verdict,
    flagged: verdict,
    masked: verdict,
    warned: verdict,
    withheld: verdict,
  },
});
