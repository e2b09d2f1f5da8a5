import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { patternsOf } from "../policy/patterns.ts";
import { keyedHash, loadInstallKey } from "../store/install-key.ts";
import type { RedactionSpec } from "../workers/redact/redactor.ts";
import { isDistinctive } from "../workers/redact/values.ts";
import { gitGrep } from "../workspace/git.ts";
import type { Host } from "./host.ts";
import { SecretFiles } from "./secret-files.ts";
import { secretsOfVariable } from "./secret-values.ts";

/** A path of short names, such as `/Users/Bob/Dev/My/App` in `PWD`, looks like base64. */
function isPathOnDisk(value: string): boolean {
  return isAbsolute(value) && existsSync(value);
}

/** Where a value was learnt. */
export interface Source {
  file?: string;
  variable?: string;
}

/** Anything shorter would be masked inside ordinary words. */
const SHORTEST_KEY = 8;

const PROSE = ["*.md", "*.mdx", "*.mdc", "*.rst", "*.adoc", "*.txt", "*.log", "*README", "*.*rules"];

/** Those of the values that a commit holds, in a file that is not prose. A password in a README is no dummy. */
function committedOf(values: readonly string[], root: string): Promise<string[]> {
  const args = ["-h", "-o", "-w", "HEAD", "--", ...PROSE.map((glob) => `:!${glob}`)];
  return gitGrep(root, values, args, LIMITS.secretSearchMs);
}

/** The values that are masked wherever they stand, and the install key. All are held in memory only. */
export class Secrets {
  readonly #host: Host;
  readonly #installKey: string;
  readonly #keys = new Set<string>();
  /** A value stays after its file has changed, since a log may still hold it. */
  readonly #learnt = new Map<string, Source>();
  readonly #met = new Set<string>();
  /** The values that a person could have made up, and whether each is a dummy that the repository holds. */
  readonly #isDummy = new Map<string, boolean>();
  readonly #variables = new Map<string, string>();
  readonly #files: SecretFiles;
  #searching: Promise<void> = Promise.resolve();

  constructor(host: Host, folder: string) {
    this.#host = host;
    this.#installKey = loadInstallKey(folder);
    this.#files = new SecretFiles(host.place);
  }

  hash(value: unknown, length?: number): string {
    return keyedHash(this.#installKey, value, length);
  }

  /** Masks a provider's key wherever it appears, for the rest of the run. */
  know(value: string): void {
    this.#keys.add(value.trim());
  }

  /** The same for a secret that was masked by its name, while it is among the latest. */
  remember(value: string): void {
    this.#met.delete(value);
    this.#met.add(value);
    if (this.#met.size > LIMITS.knownSecrets) this.#met.delete(this.#met.values().next().value as string);
  }

  sourceOf(value: string): Source | undefined {
    return this.#learnt.get(value);
  }

  /** What a worker needs to mask a text, with the files and the environment as they are now. */
  async spec(config: Config): Promise<RedactionSpec> {
    const { env, place } = this.#host;
    this.#learn();
    const values = [...this.#learnt.keys(), ...this.#met];
    await this.#findDummies(values);
    const keys = [this.#installKey, env[config.apiKeyEnv]?.trim() ?? "", ...this.#keys];
    const exact = [
      ...keys.filter(({ length }) => length >= SHORTEST_KEY),
      ...values.filter((value) => !this.#isDummy.get(value)),
    ];
    return {
      ...patternsOf(config),
      identities: config.modules.shield.maskPersonalData,
      installKey: this.#installKey,
      exact: [...new Set(exact)],
      home: place.home,
    };
  }

  #learn(): void {
    const { env, place } = this.#host;
    const note = (values: readonly string[], source: Source): void => {
      for (const value of values) {
        const isNews = !this.#learnt.has(value) && this.#learnt.size < LIMITS.learntSecrets;
        if (isNews && !isPathOnDisk(value)) this.#learnt.set(value, source);
      }
    };
    // Today's files say nothing of a recorded session.
    if (place.asOf === undefined) for (const [file, values] of this.#files.read()) note(values, { file });
    for (const [variable, value = ""] of Object.entries(env)) {
      if (this.#variables.get(variable) !== value) note(secretsOfVariable(variable, value.trim(), false), { variable });
      this.#variables.set(variable, value);
    }
  }

  /** Git is asked once about each value. A generated one is a secret wherever it is committed. */
  #findDummies(values: readonly string[]): Promise<void> {
    const { root, asOf } = this.#host.place;
    const fresh = values.filter((value) => !this.#isDummy.has(value));
    for (const value of fresh) this.#isDummy.set(value, false);
    const weak = fresh.filter((value) => !isDistinctive(value));
    if (weak.length === 0 || asOf !== undefined || !existsSync(join(root, ".git"))) return this.#searching;
    this.#searching = this.#searching.then(async () => {
      for (const value of await committedOf(weak, root)) this.#isDummy.set(value, true);
    });
    return this.#searching;
  }
}
