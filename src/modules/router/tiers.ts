import picomatch from "picomatch";
import { TIERS, type Tier } from "../../events/modules.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { Prices } from "../../policy/cost.ts";

/** A real model that the user has credentials for. */
export interface ModelInfo {
  provider: string;
  id: string;
  contextWindow: number;
  seesImages: boolean;
  reasons: boolean;
  /** Its reasoning does not survive a change of tools. */
  bindsTools?: boolean;
  cost: Prices;
}

export interface Tiers {
  models: Partial<Record<Tier, ModelInfo>>;
  /** The configured tiers that are not installed, each with the name that was given. */
  missing: [tier: Tier, name: string][];
}

const SHORT_LIST = 5;
/** Catalogues hold special models at many times the price of the general ones. */
const DEAREST_RATIO = 4;

export function nameOf({ provider, id }: Pick<ModelInfo, "provider" | "id">): string {
  return `${provider}/${id}`;
}

/** A setting names a model in either way, and in any letter case. */
function namesOf(model: ModelInfo): string[] {
  return [model.id.toLowerCase(), nameOf(model).toLowerCase()];
}

export function priceOf({ cost }: ModelInfo): number {
  return cost.input + cost.output;
}

/** `claude-3-haiku` and `claude-haiku-4-5` are one family, of versions 3 and 4.5. A date is no version. */
function lineageOf({ id }: ModelInfo): { family: string; version: string } {
  const undated = id.toLowerCase().replace(/\d{4}-?\d\d-?\d\d|latest|preview/g, "");
  return {
    family: (undated.match(/[a-z]+/g) ?? []).sort().join(" "),
    version: (undated.match(/\d+/g) ?? []).join("."),
  };
}

/** Of two with one version, the shorter name is the plain one. */
function isNewer(model: ModelInfo, rival: ModelInfo): boolean {
  const order = lineageOf(model).version.localeCompare(lineageOf(rival).version, "en", { numeric: true });
  return order === 0 ? model.id.length < rival.id.length : order > 0;
}

/** A price says little of an old model, or of a special one. A short list is the user's own, and is taken as it is. */
function presentDay(models: ModelInfo[], home: ModelInfo): ModelInfo[] {
  if (models.length <= SHORT_LIST) return models;
  const newest = new Map<string, ModelInfo>();
  for (const model of models.filter(({ reasons }) => reasons || !home.reasons)) {
    const { family } = lineageOf(model);
    const rival = newest.get(family);
    if (!rival || isNewer(model, rival)) newest.set(family, model);
  }
  const prices = [...newest.values()].map(priceOf).sort((a, b) => a - b);
  const median = prices[Math.floor(prices.length / 2)] ?? 0;
  return [...newest.values()].filter((model) => priceOf(model) <= median * DEAREST_RATIO);
}

/** Words that mark a variant which needs approval, answers late, costs a premium or is made for something else. */
const SPECIAL =
  /(?<![a-z])(?:batch|flex|fast|priority|free|cyber|daybreak|mythos|healthcare|contributor|safeguard|search|research|audio|realtime)(?![a-z])|(?<=gpt.*|o\d)-pro\b|:[a-z]+$/g;

/** A gateway sells many makers' models, each under its maker's prefix. A special variant is a line of its own. */
function lineOf({ provider, id }: ModelInfo): string {
  return `${provider}/${/^.*(?:\/|[a-z]\.(?=[a-z]))/.exec(id) ?? ""} ${id.match(SPECIAL) ?? ""}`;
}

export function isSpecial({ id }: ModelInfo): boolean {
  return id.match(SPECIAL) !== null;
}

/** A model of an earlier generation that costs more is not thereby stronger. */
function isDearerForebear(model: ModelInfo, own: ModelInfo): boolean {
  const generationOf = (each: ModelInfo): number => Number.parseInt(lineageOf(each).version, 10);
  const makeOf = ({ id }: ModelInfo): string | undefined => /([a-z]+)[-. ]?\d/i.exec(id)?.[1];
  const isForebear = makeOf(model) === makeOf(own) && generationOf(model) < generationOf(own);
  return isForebear && priceOf(model) > priceOf(own);
}

function byPrice(models: readonly ModelInfo[], home: ModelInfo | undefined): Tiers["models"] {
  if (!home) return {};
  const line = lineOf(home);
  const priced = models.filter((model) => lineOf(model) === line && priceOf(model) > 0);
  const own = priced.find((model) => model.id === home.id);
  const ownPrice = own ? priceOf(own) : Number.NaN;
  // Among equals in price, the user's own choice stands.
  const ladder = presentDay(priced, home)
    .filter((model) => !own || !isDearerForebear(model, own))
    .map((model) => (own && priceOf(model) === ownPrice ? own : model))
    .sort((a, b) => priceOf(a) - priceOf(b));
  const prices = ladder.map(priceOf);
  const isBetween = Math.min(...prices) < ownPrice && ownPrice < Math.max(...prices);
  const standard = isBetween ? own : ladder[Math.floor(ladder.length / 2)];
  return { cheap: ladder[0], standard, strong: ladder.at(-1) };
}

export function isBarred(model: ModelInfo, { barredModels }: ModuleConfig<"router">): boolean {
  const isBarredName = picomatch(barredModels, { nocase: true, bash: true });
  return namesOf(model).some((name) => isBarredName(name));
}

/** Whether the router may pick a model that no setting names. `scope` holds the only models that the user enabled. */
export function isInScope(
  model: ModelInfo,
  home: ModelInfo | undefined,
  scope: readonly string[] | undefined,
): boolean {
  const isHome = home !== undefined && nameOf(home) === nameOf(model);
  return !scope || isHome || scope.includes(nameOf(model));
}

/** The configured tiers first. The rest come by price from the provider of `home`, the model that the user chose. */
export function tiersOf(
  models: readonly ModelInfo[],
  home: ModelInfo | undefined,
  policy: ModuleConfig<"router">,
  scope?: readonly string[],
): Tiers {
  const open = models.filter((model) => !isBarred(model, policy) && isInScope(model, home, scope));
  const tiers: Tiers = { models: byPrice(open, home), missing: [] };
  for (const tier of TIERS) {
    const { provider, model: id } = policy.tiers[tier];
    if (id === undefined) continue;
    const name = (provider ? `${provider}/${id}` : id).toLowerCase();
    const found = models.filter((model) => namesOf(model).includes(name));
    if (found.length === 0) tiers.missing.push([tier, name]);
    else tiers.models[tier] = found.find((model) => model.provider === home?.provider) ?? found[0];
  }
  return tiers;
}
