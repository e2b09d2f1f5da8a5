import type { PruneVerdict } from "./prune/events.ts";
import type { ShieldVerdict, ShieldWarning } from "./shield/events.ts";

export interface Delivery {
  /** A trimmed body is cut from the masked text, never from the raw. */
  body: "original" | "masked" | "trimmed" | "withheld";
  warnings: ShieldWarning[];
  advice?: string;
}

/** What the model gets of a result. Withholding wins, masking comes before trimming, and shadow verdicts count for nothing. */
export function combine(shieldVerdict?: ShieldVerdict, pruneVerdict?: PruneVerdict): Delivery {
  const shield = shieldVerdict?.live ? shieldVerdict : undefined;
  const prune = pruneVerdict?.live ? pruneVerdict : undefined;
  if (shield?.outcome === "withhold") return { body: "withheld", warnings: [] };
  const untrimmed = shield?.masks.length ? "masked" : "original";
  return {
    body: prune?.outcome === "trim" ? "trimmed" : untrimmed,
    warnings: shield?.warnings ?? [],
    advice: prune?.advice,
  };
}
