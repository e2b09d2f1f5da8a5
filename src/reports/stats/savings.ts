import { counted, dollars } from "../../events/text.ts";
import type { Run } from "../../evidence/runs.ts";
import { Tally } from "../../modules/context/tally.ts";
import { acts } from "../../modules/verdicts.ts";
import { percent, shareOf } from "../parts.ts";

type Mode = "live" | "shadow";

export interface Saving {
  trimmedOutputs: number;
  stubbedOutputs: number;
  chars: number;
  /** How often the agent went back for something that was cut. */
  misses: number;
  /** Modelled input cost, net of misses and of rewriting the cache. */
  usd: number;
  /** The same as a share of the input cost. For models without prices, only this is known. */
  inputCostShare: number | null;
}

/** What pruning kept from the model, and what it would have in shadow. */
export type Savings = Record<Mode, Saving>;

export class SavingsTally {
  readonly #costs = new Tally();
  readonly #cut = {
    live: { trimmedOutputs: 0, stubbedOutputs: 0, chars: 0 },
    shadow: { trimmedOutputs: 0, stubbedOutputs: 0, chars: 0 },
  };

  add({ cases, facts }: Run): void {
    for (const { event } of facts) this.#costs.add(event);
    for (const { verdict } of cases) {
      if (!("savedChars" in verdict) || !acts(verdict)) continue;
      const cut = this.#cut[verdict.live ? "live" : "shadow"];
      if ("stubs" in verdict) cut.stubbedOutputs += verdict.stubs;
      else cut.trimmedOutputs++;
      cut.chars += verdict.savedChars;
    }
  }

  #saving(mode: Mode): Saving {
    const [from, to] = mode === "live" ? (["whole", "sent"] as const) : (["sent", "shadow"] as const);
    const { dollars: priced, unpriced, misses } = this.#costs;
    const net = (costs: typeof priced): number => costs[from] - costs[to] - costs[`${mode}Misses`];
    const known = priced[from] > 0 ? priced : unpriced;
    return {
      ...this.#cut[mode],
      misses: misses[mode],
      usd: net(priced),
      inputCostShare: shareOf(net(known), known[from]),
    };
  }

  get savings(): Savings {
    return { live: this.#saving("live"), shadow: this.#saving("shadow") };
  }
}

export function savingSentences(savings: Savings): string[] {
  const sentences = (["live", "shadow"] as const).flatMap((mode) => {
    const { trimmedOutputs, stubbedOutputs, chars, misses, usd, inputCostShare: share } = savings[mode];
    if (trimmedOutputs + stubbedOutputs === 0) return [];
    const did = mode === "live" ? "Prune cut" : "In shadow, prune would have cut";
    const worth = `${usd === 0 ? "" : `${dollars(Math.abs(usd))}, or `}${percent(Math.abs(share ?? 0))} of the input cost`;
    return [
      `${did} ${counted(chars, "character")}: ${counted(trimmedOutputs, "output")} trimmed, ${stubbedOutputs} stubbed.`,
      ...(share === null
        ? []
        : [
            `By the cost model that ${share < 0 ? "has so far added" : "saves"} ${worth}, net of ${counted(misses, "miss", "misses")}.`,
          ]),
    ];
  });
  return sentences.length > 0 ? sentences : ["Prune has cut nothing."];
}
