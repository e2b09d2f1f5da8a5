import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { patternsOf } from "../policy/patterns.ts";
import { keyedHash, loadInstallKey } from "../store/install-key.ts";
import { secrecyOf } from "../workers/redact/names.ts";
import type { RedactionSpec } from "../workers/redact/redactor.ts";
import { isDistinctive } from "../workers/redact/values.ts";
import type { Host } from "./host.ts";

/** Anything shorter would be masked inside ordinary words. */
const SHORTEST_KEY = 8;

/** The long, random values of variables with secret names. A path or a `false` would be masked all over ordinary text. */
function secretsIn(env: Host["env"]): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    secrecyOf(name) && isDistinctive(value.trim()) ? [value.trim()] : [],
  );
}

/** The provider's key and the install key. Neither leaves except as a header, a hash or a value to mask. */
export class Secrets {
  readonly #host: Host;
  readonly #installKey: string;
  readonly #known = new Set<string>();
  readonly #met = new Set<string>();
  #inEnvironment: string[] | undefined;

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

  /** The same for a secret that was masked by its name, while it is among the latest. */
  remember(value: string): void {
    this.#met.delete(value);
    this.#met.add(value);
    if (this.#met.size > LIMITS.knownSecrets) this.#met.delete(this.#met.values().next().value as string);
  }

  spec(config: Config): RedactionSpec {
    const { env, place } = this.#host;
    this.#inEnvironment ??= secretsIn(env);
    const keys = [this.#installKey, env[config.apiKeyEnv]?.trim() ?? "", ...this.#known];
    const exact = [...new Set([...keys, ...this.#inEnvironment, ...this.#met])];
    return {
      ...patternsOf(config),
      identities: config.modules.shield.maskPersonalData,
      installKey: this.#installKey,
      exact: exact.filter((value) => value.length >= SHORTEST_KEY),
      home: place.home,
    };
  }
}
