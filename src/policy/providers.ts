import type { Config } from "./config.ts";

export type ProviderEntry = NonNullable<Config["providers"]>[number];

/** An entry of the chain, with every default filled in. */
export interface Provider {
  /** Unique in the chain. */
  name: string;
  kind: ProviderEntry["kind"];
  /** Empty for `pi`, where Pi knows it. */
  baseUrl: string;
  model: string;
  apiKeyEnv: string | undefined;
  /** The provider in Pi whose stored key is used when the variable is empty. */
  login: string | undefined;
  timeoutMs: number | undefined;
  /** The share of a chat model's probability that must fall on the labels. */
  minLabelMass: number;
  /** A model on this machine, and no gateway to elsewhere. It costs nothing, and a proxy must not see its traffic. */
  local: boolean;
  prices: Pick<Config["budget"], "inputPricePerMTok" | "outputPricePerMTok">;
}

const TYPESAFE = "https://api.typesafe.ai";
const OLLAMA = "http://127.0.0.1:11434";

export function isJev(model: string): boolean {
  return /(^|[/.~-])jev(-|$)/i.test(model);
}

export function isLoopback(baseUrl: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(URL.parse(baseUrl)?.hostname ?? "");
}

function filledIn(entry: ProviderEntry, config: Config): Provider {
  const { kind, model = config.model, timeoutMs, minLabelMass = 0.5 } = entry;
  const baseUrl = entry.baseUrl ?? { systemone: config.baseUrl, ollama: OLLAMA, "openai-compat": "", pi: "" }[kind];
  const topLevel = kind === "systemone" && entry.baseUrl === undefined;
  const typesafe = kind === "systemone" && URL.parse(baseUrl)?.origin === TYPESAFE;
  // TypeSafe's key goes to no other address, unless the entry names it.
  const inherits = (topLevel || typesafe) && entry.apiKeyEnv === undefined && entry.login === undefined;
  const { apiKeyEnv, login } = inherits
    ? { apiKeyEnv: topLevel ? config.apiKeyEnv : "TYPESAFE_API_KEY", login: "typesafe" }
    : entry;
  const local = isLoopback(baseUrl) && (kind !== "systemone" || !(apiKeyEnv || login));
  const usual = isJev(model) && !local ? config.budget : { inputPricePerMTok: 0, outputPricePerMTok: 0 };
  const { inputPricePerMTok = usual.inputPricePerMTok, outputPricePerMTok = usual.outputPricePerMTok } = entry;
  const name = entry.name ?? (topLevel || typesafe ? "typesafe" : kind);
  const prices = { inputPricePerMTok, outputPricePerMTok };
  return { name, kind, baseUrl, model, apiKeyEnv, login, timeoutMs, minLabelMass, local, prices };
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
