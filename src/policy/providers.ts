import type { Config, Layer } from "./config.ts";
import { layerOf } from "./layers.ts";
import { LIMITS } from "./limits.ts";
import { TYPESAFE } from "./settings/providers.ts";
import { modulesThat, shapeAt } from "./shape.ts";

type ProviderEntry = NonNullable<Config["providers"]>[number];

/**
 * An entry of the chain, with every default filled in. With no `uses` it gets all that a model of its type is asked,
 * and with no `passed` it is trusted without an exam.
 */
export interface Provider extends ProviderEntry {
  /** Unique in the chain. */
  name: string;
  /** Empty for `pi`, where Pi knows it. */
  baseUrl: string;
  model: string;
  /** The share of a chat model's probability that must fall on the labels. */
  minLabelMass: number;
  /** A model on this machine, and no gateway to elsewhere. It costs nothing, and a proxy must not see its traffic. */
  local: boolean;
  prices: Pick<Config["budget"], "inputPricePerMTok" | "outputPricePerMTok">;
}

const OLLAMA = "http://127.0.0.1:11434";

export function isJev(model: string): boolean {
  return /(^|[/.~-])jev(-|$)/i.test(model);
}

export function isLoopback(baseUrl: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(URL.parse(baseUrl)?.hostname ?? "");
}

function filledIn(entry: ProviderEntry, config: Config): Provider {
  const { kind, model = config.model, minLabelMass = 0.5 } = entry;
  const baseUrl = entry.baseUrl ?? { systemone: config.baseUrl, ollama: OLLAMA, "openai-compat": "", pi: "" }[kind];
  const topLevel = kind === "systemone" && entry.baseUrl === undefined;
  const typesafe = kind === "systemone" && URL.parse(baseUrl)?.origin === TYPESAFE.baseUrl;
  // TypeSafe's key goes to no other address, unless the entry names it.
  const inherits = (topLevel || typesafe) && entry.apiKeyEnv === undefined && entry.login === undefined;
  const usualKey = { apiKeyEnv: (topLevel ? config : TYPESAFE).apiKeyEnv, login: "typesafe" };
  const { apiKeyEnv, login } = inherits ? usualKey : entry;
  const local = isLoopback(baseUrl) && (kind !== "systemone" || !(apiKeyEnv || login));
  const usual = isJev(model) && !local ? config.budget : { inputPricePerMTok: 0, outputPricePerMTok: 0 };
  const { inputPricePerMTok = usual.inputPricePerMTok, outputPricePerMTok = usual.outputPricePerMTok } = entry;
  const name = entry.name ?? (topLevel || typesafe ? "typesafe" : kind);
  const prices = { inputPricePerMTok, outputPricePerMTok };
  return { ...entry, name, baseUrl, model, apiKeyEnv, login, minLabelMass, local, prices };
}

/** The providers in the order in which they are asked. A name that is taken gets a number. */
export function chainOf(config: Config): Provider[] {
  const { inputPricePerMTok, outputPricePerMTok } = config.budget;
  const taken = new Set<string>();
  return (config.providers ?? [{ kind: "systemone", inputPricePerMTok, outputPricePerMTok }]).map((entry) => {
    const provider = filledIn(entry, config);
    let { name } = provider;
    for (let n = 2; taken.has(name.toLowerCase()); n++) name = `${provider.name}-${n}`;
    taken.add(name.toLowerCase());
    return { ...provider, name };
  });
}

type GivenEntry = NonNullable<Layer["providers"]>[number];

/** Only Pi can tell for sure. */
function mayBeChat({ kind, type, model = "" }: GivenEntry): boolean {
  return kind === "pi" && type !== "decision" && !isJev(model);
}

/** Whether every provider takes all that the shield and prune ask of a result. */
export function takesWholeResults({ providers = [] }: Config): boolean {
  const isEven = (uses?: readonly string[]): boolean => uses?.includes("shield") === uses?.includes("prune");
  if (providers.some(mayBeChat)) return false;
  return providers.every(({ uses, passed }) => isEven(uses) && isEven(passed));
}

/** How long an answer takes: as the exam measured it, or as is to be expected of a chat model that had none. */
function answerMsOf(entry: GivenEntry): number {
  if (entry.passed?.length === 0) return 0;
  return entry.answerMs ?? (mayBeChat(entry) ? LIMITS.chatAnswerMs : 0);
}

/** The modules' deadlines, where the slowest provider needs longer than their defaults. A user's own win over them. */
export function deadlinesFor({ providers = [] }: Layer): Layer {
  const needed = Math.min(LIMITS.longestDeadlineMs, LIMITS.deadlineFactor * Math.max(0, ...providers.map(answerMsOf)));
  const paths = modulesThat("sends").map((name) => ["modules", name, "timeoutMs"]);
  const tooShort = paths.filter((path) => needed > Number(shapeAt(path)?.default));
  return layerOf(tooShort.map((path) => [path, needed]));
}
