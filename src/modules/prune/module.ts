import { type Decision, eventOf } from "../../events/steps.ts";
import { counted } from "../../events/text.ts";
import type { ContextVerdict } from "../../machines/context/events.ts";
import { pruneMachine } from "../../machines/prune/chart.ts";
import type { PruneVerdict } from "../../machines/prune/events.ts";
import { pruneModeOf } from "../../policy/config.ts";
import type { Description, Module } from "../module.ts";
import type { ResultCase } from "../result/case.ts";

interface TrimInput {
  made: ResultCase;
  /** A live shield's decision. What is kept is cut from the text that it has masked. */
  shielded: Promise<Decision<"shield"> | undefined> | undefined;
}

/** For both parts of prune. */
function describe(verdict: PruneVerdict | ContextVerdict): Description {
  const { savedChars } = verdict;
  const { stubs = 0, spared = 0 } = "stubs" in verdict ? verdict : {};
  const advice = "advice" in verdict && verdict.advice;
  return {
    actions: [advice, savedChars !== 0 && `${savedChars} characters`],
    remarks: [
      stubs > 0 && counted(stubs, "old output"),
      spared > 0 && `${spared} spared`,
      savedChars > 0 && `${counted(savedChars, "character")} fewer`,
      advice && `advice for ${advice}`,
    ],
  };
}

/** The part of prune that trims a result as it arrives. */
export const prune: Module<"prune", TrimInput, PruneVerdict> = {
  name: "prune",
  part: "trimming",
  machine: pruneMachine,
  mode: (config) => pruneModeOf(config, "trim"),
  timeoutMs: (config) => config.modules.prune.timeoutMs,
  asks: "result",
  needsWorkers: true,
  open({ made: result, shielded }, terms) {
    return {
      opening: { ...result.facts, ...result.savings.facts, flaggedInside: 0, live: terms.live },
      perform: {
        scan: () => result.scan(terms),
        classify: (task) => result.classify(task, { use: "prune" }, terms),
        trim: async ({ keepPieces }) => result.trim(keepPieces, (await shielded)?.verdict, terms),
      },
      conclude: ({ verdict }) => verdict,
    };
  },
  untouched: { outcome: "keep", savedChars: 0 },
  describe,
  evidence: {
    reaches(key, decision) {
      if (key.endsWith("pointToRepeats")) return true;
      return !!eventOf(decision, key.startsWith("redaction") ? "scanned" : "trimmed");
    },
    diverges: (before, after) => before.verdict.savedChars !== after?.verdict.savedChars,
    // What an output repeats depends on what is still in the context.
    restsOn: ({ opening }) => opening.repeatedChars !== undefined,
  },
  calibration: {
    forActing: { relevance: false },
    thresholds: () => ["relevanceThreshold"],
    // Relevant output still has its repeats collapsed, which is no word on its relevance.
    isBesideAnswers: ({ row }) => row === "relevant",
  },
};
