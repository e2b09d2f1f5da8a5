import { counted, dollars } from "../../events/text.ts";
import type { Run } from "../../evidence/runs.ts";
import { Tally } from "../../modules/context/tally.ts";
import { acts } from "../../modules/verdicts.ts";
import { percent, shareOf } from "../parts.ts";
import { savedBy } from "../savings.ts";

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
    const { isPriced, before, gross, missed } = savedBy(this.#costs, mode);
    return {
      ...this.#cut[mode],
      misses: this.#costs.misses[mode],
      usd: isPriced ? gross - missed : 0,
      inputCostShare: shareOf(gross - missed, before),
    };
  }

  get savings(): Savings {
    return { live: this.#saving("live"), shadow: this.#saving("shadow") };
  }
}

function sentencesOn(
  { trimmedOutputs, stubbedOutputs, chars, misses, usd, inputCostShare }: Saving,
  did: string,
): string[] {
  if (trimmedOutputs + stubbedOutputs === 0) return [];
  const cut = `${did} ${counted(chars, "character")}: ${counted(trimmedOutputs, "output")} trimmed, ${stubbedOutputs} stubbed.`;
  if (inputCostShare === null) return [cut];
  const verb = inputCostShare < 0 ? "has so far added" : "saves";
  const amount = usd === 0 ? "" : `${dollars(Math.abs(usd))}, or `;
  const share = `${percent(Math.abs(inputCostShare))} of the input cost`;
  return [cut, `By the cost model that ${verb} ${amount}${share}, net of ${counted(misses, "miss", "misses")}.`];
}

export function savingSentences({ live, shadow }: Savings): string[] {
  const sentences = [...sentencesOn(live, "Prune cut"), ...sentencesOn(shadow, "In shadow, prune would have cut")];
  return sentences.length > 0 ? sentences : ["Prune has cut nothing."];
}
