import type { Run } from "../labels/runs.ts";

/** What pruning kept from the model, and what it would have in shadow. */
export type Savings = Record<"live" | "shadow", { trimmedOutputs: number; trimmedChars: number }>;

export function noSavings(): Savings {
  const none = { trimmedOutputs: 0, trimmedChars: 0 };
  return { live: { ...none }, shadow: { ...none } };
}

export function addSavings(savings: Savings, { cases }: Run): void {
  for (const { verdict } of cases) {
    if (verdict.module !== "prune" || verdict.outcome !== "trim") continue;
    const sum = savings[verdict.live ? "live" : "shadow"];
    sum.trimmedOutputs++;
    sum.trimmedChars += verdict.savedChars;
  }
}
