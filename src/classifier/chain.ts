import type { Host, HostModel } from "../host/host.ts";
import type { Secrets } from "../host/secrets.ts";
import type { Config } from "../policy/config.ts";
import { chainOf, type Provider } from "../policy/providers.ts";
import { usesOf } from "./uses.ts";

/** A provider as it stands at this moment. */
export interface Link extends Provider, Pick<HostModel, "classifier" | "chat"> {
  /** Where its requests go. */
  host: string;
  key?: string | undefined;
  /** A variable's name, or Pi's login. */
  keySource?: string;
  /** It is a chat model of Pi's. */
  isChat?: boolean;
  /** Why it cannot be used, if it cannot. */
  lacks?: string;
}

/** Finds each provider's key. They are read afresh each time, so that a login takes effect at once. */
export class Chain {
  readonly #host: Host;
  readonly #secrets: Secrets;

  constructor(host: Host, secrets: Secrets, config: Config) {
    this.#host = host;
    this.#secrets = secrets;
    // A key must be masked from the first output on, also in a run that never asks anything.
    for (const { apiKeyEnv } of chainOf(config)) this.#known(apiKeyEnv && host.env[apiKeyEnv]);
  }

  links(config: Config): Promise<Link[]> {
    const linkOf = (provider: Provider) => (provider.kind === "pi" ? this.#hosted(provider) : this.#keyed(provider));
    return Promise.all(chainOf(config).map(linkOf));
  }

  async usable(config: Config): Promise<Link[]> {
    return (await this.links(config)).filter((link) => link.lacks === undefined && usesOf(link).length > 0);
  }

  #known(key: string | undefined): string | undefined {
    const value = key?.trim() || undefined;
    if (value) this.#secrets.know(value);
    return value;
  }

  async #keyed(provider: Provider): Promise<Link> {
    const { apiKeyEnv, login } = provider;
    const link = { ...provider, host: new URL(provider.baseUrl).host };
    const given = this.#known(apiKeyEnv && this.#host.env[apiKeyEnv]);
    if (given) return { ...link, key: given, keySource: `$${apiKeyEnv}` };
    const stored = this.#known(login && (await this.#host.loginKey?.(login).catch(() => undefined)));
    if (stored) return { ...link, key: stored, keySource: "Pi's login" };
    return apiKeyEnv || login ? { ...link, lacks: `it has no key. ${keyAdvice(provider)}` } : link;
  }

  async #hosted(provider: Provider): Promise<Link> {
    const found = await this.#host.model?.(provider.model, provider.type).catch(() => undefined);
    if (!found) return { ...provider, host: "Pi", lacks: "no Pi was found that has this model and a login for it" };
    const { cost, key, ...model } = found;
    const catalogue = { inputPricePerMTok: cost.input, outputPricePerMTok: cost.output };
    return {
      ...provider,
      ...model,
      host: URL.parse(model.baseUrl)?.host ?? provider.model,
      isChat: model.chat !== undefined,
      prices: cost.input > 0 ? catalogue : provider.prices,
      key: this.#known(key),
      keySource: "Pi",
    };
  }
}

/** How to give a provider a key. */
export function keyAdvice({ kind, model, apiKeyEnv, login }: Provider): string {
  const inPi = kind === "pi" ? model.split("/")[0] : login;
  if (apiKeyEnv) return `Set ${apiKeyEnv}${inPi ? ` or run /login ${inPi}` : ""}`;
  return inPi ? `Run /login ${inPi}` : 'Give it an "apiKeyEnv"';
}

/** People also write the base with `/v1`, as Pi's catalogue does. */
export function systemOneUrl({ baseUrl }: Provider): string {
  return `${baseUrl.replace(/\/+$/, "").replace(/\/v1(\/systemone)?$/, "")}/v1/systemone`;
}
