import { TIERS, type Tier } from "../../events/modules.ts";
import type { ModuleConfig } from "../../policy/config.ts";

/** A real model that the user has credentials for. */
export interface ModelInfo {
  provider: string;
  id: string;
  contextWindow: number;
  seesImages: boolean;
  /** Dollars for a million tokens. */
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number };
}

export interface Tiers {
  models: Partial<Record<Tier, ModelInfo>>;
  /** The configured tiers that are not installed, each with the name that was given. */
  missing: [tier: Tier, name: string][];
}

/** Catalogues hold special models at many times the price of the best general one. */
const DEAREST_RATIO = 6;

export function nameOf({ provider, id }: Pick<ModelInfo, "provider" | "id">): string {
  return `${provider}/${id}`;
}

export function priceOf({ cost }: ModelInfo): number {
  return cost.input + cost.output;
}

function byPrice(models: readonly ModelInfo[], home: ModelInfo | undefined): Tiers["models"] {
  const priced = models.filter((model) => model.provider === home?.provider && priceOf(model) > 0);
  if (!home || priceOf(home) === 0 || priced.length === 0) return {};
  const ladder = priced
    .filter((model) => priceOf(model) <= priceOf(home) * DEAREST_RATIO)
    .sort((a, b) => priceOf(a) - priceOf(b));
  const at = (index: number): ModelInfo | undefined => {
    const model = ladder.at(index);
    return model && priceOf(model) === priceOf(home) ? home : model;
  };
  const [cheap, strong] = [at(0), at(-1)];
  return { cheap, standard: cheap === home || strong === home ? at(Math.floor(ladder.length / 2)) : home, strong };
}

/** The configured tiers first. The rest come by price from the provider of `home`, the model that the user chose. */
export function tiersOf(
  models: readonly ModelInfo[],
  home: ModelInfo | undefined,
  policy: ModuleConfig<"router">,
): Tiers {
  const tiers: Tiers = { models: byPrice(models, home), missing: [] };
  for (const tier of TIERS) {
    const { provider, model: id } = policy.tiers[tier];
    if (id === undefined) continue;
    const name = (provider ? `${provider}/${id}` : id).toLowerCase();
    const found = models.filter((model) => [nameOf(model), model.id].some((each) => each.toLowerCase() === name));
    if (found.length === 0) tiers.missing.push([tier, name]);
    else tiers.models[tier] = found.find((model) => model.provider === home?.provider) ?? found[0];
  }
  return tiers;
}
