import { counted, dollars } from "../events/text.ts";
import type { Costs, Tally } from "../modules/context/tally.ts";
import type { Runtime } from "../modules/runtime.ts";
import { percent } from "./parts.ts";

function savingIn(costs: Costs, mode: "live" | "shadow"): { before: number; gross: number; missed: number } {
  return mode === "live"
    ? { before: costs.whole, gross: costs.whole - costs.sent, missed: costs.liveMisses }
    : { before: costs.sent, gross: costs.sent - costs.shadow, missed: costs.shadowMisses };
}

/** Undefined if nothing was pruned in that mode. */
function savingLine(tally: Tally, mode: "live" | "shadow", classifierUsd: number): string | undefined {
  const misses = counted(tally.misses[mode], "miss", "misses");
  const priced = savingIn(tally.dollars, mode);
  if (priced.gross !== 0 || priced.missed > 0) {
    const { gross, missed } = priced;
    return `${dollars(gross - missed - classifierUsd)} net in this run: ${dollars(gross)} of input, less ${dollars(missed)} for ${misses} and ${dollars(classifierUsd)} for the classifier`;
  }
  const { before, gross, missed } = savingIn(tally.unpriced, mode);
  if (gross === 0 && missed === 0) return undefined;
  return `${percent((gross - missed) / before)} of input cost in this run, net of ${misses} (the model has no prices); the classifier cost ${dollars(classifierUsd)}`;
}

/** The rows of `/jev` on what pruning has saved. The classifier's whole cost is taken off once, from the first row. */
export function savingRows({ context: { tally, classifierUsd } }: Runtime): string[][] {
  const live = savingLine(tally, "live", classifierUsd);
  const shadow = savingLine(tally, "shadow", live ? 0 : classifierUsd);
  return [...(live ? [["saved", live]] : []), ...(shadow ? [["would save", shadow]] : [])];
}
