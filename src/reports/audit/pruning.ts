import type { JevEvent } from "../../events/events.ts";
import type { Verdict } from "../../events/vocabulary.ts";
import { does } from "../../host/calls.ts";
import { Tally } from "../../modules/context/tally.ts";
import { promptTokens } from "../../policy/cost.ts";
import type { AssistantEntry } from "../../store/session-file.ts";
import { savedBy } from "../savings.ts";
import type { PruneFigures } from "./report.ts";

const share = (part: number, whole: number): number => (whole > 0 ? Math.min(1, part / whole) : 0);

/** Counts what pruning would have done, for one session or for all. */
export class Pruning {
  readonly #tally = new Tally();
  readonly #counts = {
    recordedInputCostUsd: 0,
    unpricedRequests: 0,
    boundedRequests: 0,
    trims: 0,
    batches: 0,
    stubs: 0,
    edits: 0,
    missedEdits: 0,
  };

  noteReply({ usage, calls, completed }: AssistantEntry): void {
    const { cost } = usage;
    if (completed && promptTokens(usage) === 0) this.#counts.unpricedRequests++;
    this.#counts.recordedInputCostUsd += cost.input + cost.cacheRead + cost.cacheWrite;
    if (completed) this.#counts.edits += calls.filter((call) => does(call, "change")).length;
  }

  noteEvent(event: JevEvent): void {
    this.#tally.add(event);
    if (event.type === "request.priced" && !event.priced) this.#counts.unpricedRequests++;
    if (event.type === "request.priced" && event.bounded) this.#counts.boundedRequests++;
    if (event.type === "output.missed" && event.how === "edit" && !event.live) this.#counts.missedEdits++;
  }

  noteVerdict(verdict: Verdict): void {
    if (verdict.outcome === "trim") this.#counts.trims++;
    if (verdict.outcome !== "stub") return;
    this.#counts.batches++;
    this.#counts.stubs += verdict.stubs;
  }

  /** Shares are of dollars. Only where nothing has a price are they of tokens, weighed by the usual cache prices. */
  get figures(): PruneFigures {
    const { dollars, misses, parts } = this.#tally;
    const { isPriced, before, gross, missed } = savedBy(this.#tally, "shadow");
    const { fixed, outputs } = isPriced ? parts.dollars : parts.unpriced;
    return {
      fixedPromptShare: share(fixed, before),
      toolOutputShare: share(outputs, before),
      inputCostSavedShare: share(gross, before),
      netSavedShare: share(gross - missed, before),
      missedEditShare: share(this.#counts.missedEdits, this.#counts.edits),
      inputCostUsd: dollars.sent,
      savedUsd: dollars.sent - dollars.shadow,
      missesUsd: dollars.shadowMisses,
      misses: misses.shadow,
      ...this.#counts,
    };
  }
}
