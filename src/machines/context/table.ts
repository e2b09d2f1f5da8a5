import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { isCold, rewriteBreakEven } from "../../policy/cost.ts";
import { LIMITS } from "../../policy/limits.ts";
import { readTurnsOf } from "../../policy/settings/prune.ts";
import { type Condition, conditionsOf, match, matching, measuresOf, type Row, type ThresholdOf } from "../table.ts";
import type { ContextVerdict, OldOutput } from "./events.ts";

export type Policy = ModuleConfig<"prune">["context"];
type Key = ThresholdOf<Policy>;
export type Timing = Pick<ContextVerdict, "outcome" | "row" | "readings">;

/** Why an output stays. The first three hold even if a later read has superseded it. `care` is 1 until a stub is missed. */
const STAYS: readonly ((output: OldOutput, policy: Policy, care: number) => boolean)[] = [
  ({ reasoning }, { dropReasoning }) => reasoning === "refuses" || (reasoning === "drops" && !dropReasoning),
  ({ tokens, pointer }, { minOutputTokens }) => tokens < minOutputTokens && !pointer,
  ({ age }, { keepTurns }, care) => age < keepTurns * care,
  ({ mark }) => mark !== undefined && mark !== "superseded",
  ({ mark, readAgo = Infinity }, { keepTurns }, care) => !mark && readAgo < keepTurns * care,
  ({ mark, editedAgo = Infinity }, { workingTurns }, care) => !mark && editedAgo < workingTurns * care,
  // An agent often talks a file over for some turns before it changes it.
  ({ mark, showsFile, age, readAgo = age }, policy, care) =>
    !mark && !!showsFile && readAgo < readTurnsOf(policy) * care,
  // An agent reads the files of a task first, and then changes them one by one.
  ({ mark, readAhead, age }, { readAheadTurns }, care) => !mark && !!readAhead && age < readAheadTurns * care,
  ({ mark, named, age }, { namedTurns }, care) => !mark && !!named && age < namedTurns * care,
  ({ mark, missed }, { missCaution }) => !mark && !!missed && missCaution > 0,
];

/** The first row that matches decides. */
const ROWS: readonly (Row<Key> & { outcome: Timing["outcome"]; onlyCold?: true })[] = [
  { id: SKIPPED, outcome: "keep", when: [["context_tokens", "<", "minContextTokens"]] },
  { id: SKIPPED, outcome: "keep", when: [["freed_tokens", "<", "minFreedTokens"]] },
  { id: "cold-cache", outcome: "stub", onlyCold: true, when: [["freed_tokens", ">=", "minFreedTokens"]] },
  { id: "resting", outcome: "keep", when: [["turns_since_batch", "<", "restTurns"]] },
  { id: "rewrite-pays", outcome: "stub", when: [["payback_requests", "<=", "paybackRequests"]] },
  { id: "rewrite-too-dear", outcome: "keep", when: [["payback_requests", ">", "paybackRequests"]] },
];

const STILL_NEEDED: Condition<Key> = ["relevance", ">=", "spareRelevance"];

export const CONTEXT_CONDITIONS: readonly Condition<string>[] = [...conditionsOf(ROWS), STILL_NEEDED];

export function mayGo(output: OldOutput, policy: Policy, misses = 0): boolean {
  const care = 1 + misses * policy.missCaution;
  return !STAYS.some((stays) => stays(output, policy, care));
}

export function total(outputs: readonly OldOutput[], of: "tokens" | "chars"): number {
  return outputs.reduce((sum, output) => sum + output[of], 0);
}

/** Whether now is the time to free this much. */
export function judgeTiming(policy: Policy, request: EventOf<"request.due">, freedTokens: number): Timing {
  const { contextTokens, fixedTokens = 0, turnsSinceBatch, writeRatio } = request;
  const rates = { read: 1, write: writeRatio, output: 0 };
  const payback = rewriteBreakEven(rates, contextTokens - fixedTokens, freedTokens);
  const measures = {
    context_tokens: contextTokens,
    freed_tokens: freedTokens,
    turns_since_batch: turnsSinceBatch,
    payback_requests: Math.ceil(payback),
  };
  const row = matching(ROWS, measures, policy).find(({ onlyCold }) => !onlyCold || isCold(request));
  const readings = (row?.readings ?? []).map((reading) => ({ ...reading, key: `context.${reading.key}` }));
  return { outcome: row?.outcome ?? "keep", row: row?.id ?? SKIPPED, readings };
}

/** The largest outputs of a batch that exist nowhere else in the context. */
export function toWeigh(batch: readonly OldOutput[]): string[] {
  return batch
    .filter(({ mark }) => mark !== "superseded")
    .toSorted((a, b) => b.tokens - a.tokens)
    .slice(0, LIMITS.weighedOutputs)
    .map(({ id }) => id);
}

/** The classifier can only take outputs out of a batch. With no answer, the local rules stand. */
export function sparedBy(policy: Policy, event: EventOf<"weighed" | "failed">): { ids: string[]; cause?: Cause } {
  if (event.type === "failed") return { ids: [], cause: event.cause };
  const needed = (at: number) => match([STILL_NEEDED], measuresOf(event.pieces[at] ?? {}), policy);
  return { ids: event.outputs.filter((_, at) => needed(at)), cause: event.cause };
}
