import type { Bus } from "../../events/bus.ts";
import { does } from "../../host/calls.ts";
import { Tally } from "../../modules/context/tally.ts";
import { promptTokens } from "../../policy/cost.ts";
import type { AssistantEntry } from "../../store/session-file.ts";
import { savedBy } from "../savings.ts";
import type { PruneFigures } from "./report.ts";

const share = (part: number, whole: number): number => (whole > 0 ? Math.min(1, part / whole) : 0);

const NO_COUNTS = {
  recordedInputCostUsd: 0,
  unpricedRequests: 0,
  boundedRequests: 0,
  trims: 0,
  batches: 0,
  stubs: 0,
  edits: 0,
  missedEdits: 0,
};

/** What pruning would have done. All of it adds up over sessions. */
export class Pruned {
  readonly tally: Tally = new Tally();
  readonly counts: typeof NO_COUNTS = { ...NO_COUNTS };
}

export function countReply({ counts }: Pruned, { usage, calls, completed }: AssistantEntry): void {
  const { cost } = usage;
  if (completed && promptTokens(usage) === 0) counts.unpricedRequests++;
  counts.recordedInputCostUsd += cost.input + cost.cacheRead + cost.cacheWrite;
  if (completed) counts.edits += calls.filter((call) => does(call, "change")).length;
}

export function countPruning({ tally, counts }: Pruned, bus: Bus): void {
  bus.on("step", ({ event }) => {
    tally.add(event);
    if (event.type === "request.priced" && !event.priced) counts.unpricedRequests++;
    if (event.type === "request.priced" && event.bounded) counts.boundedRequests++;
    if (event.type === "output.missed" && event.how === "edit" && !event.live) counts.missedEdits++;
  });
  bus.on("decided", ({ verdict }) => {
    if (verdict.outcome === "trim") counts.trims++;
    if (verdict.outcome !== "stub") return;
    counts.batches++;
    counts.stubs += verdict.stubs;
  });
}

/** Shares are of dollars. Only where nothing has a price are they of tokens, weighed by the usual cache prices. */
export function pruneFigures({ tally, counts }: Pruned): PruneFigures {
  const { dollars, misses, parts } = tally;
  const { isPriced, before, gross, missed } = savedBy(tally, "shadow");
  const { fixed, outputs } = isPriced ? parts.dollars : parts.unpriced;
  return {
    fixedPromptShare: share(fixed, before),
    toolOutputShare: share(outputs, before),
    inputCostSavedShare: share(gross, before),
    netSavedShare: share(gross - missed, before),
    missedEditShare: share(counts.missedEdits, counts.edits),
    inputCostUsd: dollars.sent,
    savedUsd: dollars.sent - dollars.shadow,
    missesUsd: dollars.shadowMisses,
    misses: misses.shadow,
    ...counts,
  };
}
