import { counted, dollars } from "../events/text.ts";
import type { Tally } from "../modules/context/tally.ts";
import type { Runtime } from "../modules/runtime.ts";
import { percent } from "./parts.ts";

/** In dollars. Only where nothing has a price is it in tokens, weighed by the usual cache prices. */
interface Saved {
  isPriced: boolean;
  /** The input cost without this pruning. */
  before: number;
  gross: number;
  /** What it cost to go back for pruned text. */
  missed: number;
}

/** What pruning saved, or in shadow would have. A saving below zero is a loss. */
export function savedBy(tally: Tally, mode: "live" | "shadow"): Saved {
  const isPriced = tally.dollars.sent > 0;
  const { whole, sent, shadow, liveMisses, shadowMisses } = isPriced ? tally.dollars : tally.unpriced;
  if (mode === "live") return { isPriced, before: whole, gross: whole - sent, missed: liveMisses };
  return { isPriced, before: sent, gross: sent - shadow, missed: shadowMisses };
}

/** Undefined if nothing was pruned in that mode. */
function savingLine(tally: Tally, mode: "live" | "shadow", classifierUsd: number): string | undefined {
  const misses = counted(tally.misses[mode], "miss", "misses");
  const { isPriced, before, gross, missed } = savedBy(tally, mode);
  if (gross === 0 && missed === 0) return undefined;
  const asking = dollars(classifierUsd);
  if (!isPriced) {
    const share = percent((gross - missed) / before);
    return `${share} of input cost in this run, net of ${misses} (the model has no prices); the classifier cost ${asking}`;
  }
  const costs = `${dollars(missed)} for ${misses} and ${asking} for the classifier`;
  return `${dollars(gross - missed - classifierUsd)} net in this run: ${dollars(gross)} of input, less ${costs}`;
}

/** The rows of `/jev` on what pruning has saved. The classifier's whole cost is taken off once, from the first row. */
export function savingRows({ context: { tally, classifierUsd } }: Runtime): string[][] {
  const live = savingLine(tally, "live", classifierUsd);
  const shadow = savingLine(tally, "shadow", live ? 0 : classifierUsd);
  return [...(live ? [["saved", live]] : []), ...(shadow ? [["would save", shadow]] : [])];
}
