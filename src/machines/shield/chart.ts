import { assign, emit, setup } from "xstate";
import type { MemoryEvent } from "../../events/events.ts";
import { heard } from "../heard.ts";
import { type CaseMachine, type ChartTypes, classify, required, taken, verdictFor } from "../machine.ts";
import { SHIELD_SCHEMAS, type ShieldFinding } from "./events.ts";
import {
  type Evidence,
  isInjection,
  judgeResult,
  needsAnswers,
  SHIELD_CONDITIONS,
  SHIELD_QUESTIONS,
  unmaskable,
} from "./table.ts";

interface Context extends Partial<Evidence> {
  policy: Evidence["policy"];
  finding?: ShieldFinding;
}

const evidenceIn = ({ policy, result, scan }: Context): Evidence => ({
  policy,
  result: required(result),
  scan: required(scan),
});

const verdict = { type: "final", entry: "giveVerdict" } as const;

const chart = setup({
  types: {} as ChartTypes<"shield", Context>,
  guards: {
    needsAnswers: ({ context, event }) => needsAnswers(evidenceIn({ ...context, scan: taken(event, "scanned") })),
    passesUnjudged: ({ context: { finding } }) => finding?.outcome === "pass" && finding.unjudged !== undefined,
    passes: ({ context }) => context.finding?.outcome === "pass",
    inShadow: ({ context }) => !required(context.result).live,
    withholds: ({ context }) => context.finding?.outcome === "withhold",
    masks: ({ context }) => required(context.finding).masks.length > 0,
    warns: ({ context }) => context.finding?.outcome === "warn",
  },
  actions: {
    noteResult: assign(({ event }) => ({ result: taken(event, "result.seen") })),
    noteScan: assign(({ event }) => ({ scan: taken(event, "scanned") })),
    judgeLocally: assign(({ context }) => ({ finding: judgeResult(evidenceIn(context)) })),
    judgeAnswers: assign(({ context, event }) => ({
      finding: judgeResult(evidenceIn(context), heard(event, SHIELD_QUESTIONS)),
    })),
    noteUnmaskable: assign(({ event }) => ({ finding: unmaskable(taken(event, "failed").cause) })),
    scan: emit({ type: "scan" }),
    askClassifier: emit(classify(SHIELD_QUESTIONS)),
    mask: emit(({ context }) => ({ type: "mask" as const, masks: required(context.finding).masks })),
    save: emit(({ context }) => ({ type: "save" as const, masks: required(context.finding).masks })),
    giveVerdict: emit(({ context }) => verdictFor("shield", context.result, required(context.finding))),
  },
}).createMachine({
  id: "shield",
  context: ({ input }) => ({ policy: input?.modules.shield }),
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

export const shieldMachine: CaseMachine<"shield"> = {
  name: "shield",
  chart,
  lives: "subject",
  schemas: SHIELD_SCHEMAS,
  conditions: SHIELD_CONDITIONS,
  recall(result, memory) {
    const flaggedInside = memory.flaggedInside[result.toolCallId] ?? 0;
    return Number.isNaN(flaggedInside) ? undefined : { ...result, flaggedInside };
  },
  // Pi names a nested call after the one that made it: `parent/2`.
  learn({ toolCallId, nested, flaggedInside, parentId = toolCallId.replace(/\/[^/]*$/, "") }, verdict) {
    const learnt: MemoryEvent[] = flaggedInside > 0 ? [{ type: "nesting.closed", parentId: toolCallId }] : [];
    const flagged = verdict && Number(isInjection(verdict, true));
    return nested && flagged !== 0 ? [...learnt, { type: "nested.screened", parentId, flagged }] : learnt;
  },
};
