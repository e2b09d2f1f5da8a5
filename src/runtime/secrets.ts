import type { Config } from "../policy/config.ts";
import { patternsOf } from "../policy/patterns.ts";
import { keyedHash, loadInstallKey } from "../store/install-key.ts";
import type { RedactionSpec } from "../workers/redact/redactor.ts";
import type { Host } from "./host.ts";

export interface ProviderKey {
  value: string;
  /** A variable's name, or Pi's login. */
  source: string;
}

/** Anything shorter would be masked inside ordinary words. */
const SHORTEST_KEY = 8;

/** The provider's key and the install key. Neither leaves except as a header, a hash or a value to mask. */
export class Secrets {
  readonly #host: Host;
  readonly #installKey: string;
  readonly #known = new Set<string>();

  constructor(host: Host, folder: string) {
    this.#host = host;
    this.#installKey = loadInstallKey(folder);
  }

  hash(value: unknown, length?: number): string {
    return keyedHash(this.#installKey, value, length);
  }

  /** Masks this value wherever it appears, for the rest of the run. */
  know(value: string): void {
    this.#known.add(value.trim());
  }

  /** Read afresh each time, so that a login takes effect at once. */
  async providerKey({ apiKeyEnv }: Config): Promise<ProviderKey | undefined> {
    const given = this.#host.env[apiKeyEnv]?.trim();
    const value = given || (await this.#host.loginKey?.().catch(() => undefined))?.trim();
    if (!value) return undefined;
    this.know(value);
    return { value, source: given ? `$${apiKeyEnv}` : "Pi's login" };
  }

  spec(config: Config): RedactionSpec {
    const keys = [this.#installKey, this.#host.env[config.apiKeyEnv]?.trim() ?? "", ...this.#known];
    const exact = [...new Set(keys)].filter((key) => key.length >= SHORTEST_KEY);
    return { ...patternsOf(config), installKey: this.#installKey, exact, home: this.#host.place.home };
  }
}
