import type { JevEvent } from "../../events/events.ts";

/** Modelled input cost, and what misses cost, in one unit. */
export interface Costs {
  whole: number;
  sent: number;
  shadow: number;
  liveMisses: number;
  shadowMisses: number;
}

const nothing = (): Costs => ({ whole: 0, sent: 0, shadow: 0, liveMisses: 0, shadowMisses: 0 });

/** Sums what pruning saved, from the events of a run or of a log. */
export class Tally {
  readonly dollars: Costs = nothing();
  /** For models without prices, in tokens at the input price. */
  readonly unpriced: Costs = nothing();
  /** Of `dollars.sent`, or of `unpriced.sent`: what went on the fixed prompt, and on tool output. */
  readonly parts = { dollars: { fixed: 0, outputs: 0 }, unpriced: { fixed: 0, outputs: 0 } };
  readonly misses = { live: 0, shadow: 0 };

  add(event: JevEvent): void {
    if (event.type !== "request.priced" && event.type !== "output.missed") return;
    const costs = event.priced ? this.dollars : this.unpriced;
    if (event.type === "request.priced") {
      for (const world of ["whole", "sent", "shadow"] as const) costs[world] += event[world];
      const parts = this.parts[event.priced ? "dollars" : "unpriced"];
      for (const part of ["fixed", "outputs"] as const) parts[part] += event[part] ?? 0;
      return;
    }
    this.misses[event.live ? "live" : "shadow"]++;
    costs[event.live ? "liveMisses" : "shadowMisses"] += event.cost;
  }
}
