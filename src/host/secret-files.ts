// Finds a project's files of secrets, and reads the values in them.
import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { LIMITS } from "../policy/limits.ts";
import type { Place } from "../shell/analysis.ts";
import { hasProject, holdsSecrets } from "../shell/paths.ts";
import { isQuotedSecret, isSecretValue, LOOKUP } from "../workers/redact/literals.ts";
import { secrecyOf } from "../workers/redact/names.ts";
import { canSpread, looksRandom } from "../workers/redact/values.ts";
import { isUnnamedSecret } from "../workers/redact/variables.ts";

/** What was found at a path, for as long as its stamp holds. */
interface Seen<T> {
  stamp: string;
  found: T;
}

interface Folder {
  files: string[];
  folders: string[];
}

/** A name and a value in env, INI, TOML, YAML or JSON, in a comment too. The value is in either quotes or in none. */
const PAIR = /([\w.-]{1,80})["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\r\n]|\\.)*)"|'([^'\r\n]*)'|([^\s"'{[][^\r\n]*))/g;
const ADDRESS = /^[a-z][\w+.:-]*:\/\/(?:[^\s:@/]*:(\S+)@)?(\S*)/i;
/** No project keeps its own secrets in these. */
const PASSED_OVER = /^(node_modules|\.git|__pycache__|\.?venv|vendor|target|\.next|\.cache)$/;
const TEMPLATE = /\.(example|sample|template|dist)(\.|$)/i;
/** A folder that is younger can change again and keep its time. */
const SETTLED_MS = 2000;

function decoded(text: string): string {
  return new URLSearchParams(`v=${text.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("v") ?? text;
}

/** Its password, and in an address that is itself a secret, such as a hook's, the parts that look generated. */
function secretsInAddress(name: string, password: string | undefined, rest: string): string[] {
  const parts = /hook|dsn|rpc|secret|token|key/i.test(name)
    ? rest.split(/[/?&=@]/).filter((part) => !part.includes("."))
    : [];
  const generated = parts.filter((part) => part.length >= 16 && looksRandom(part));
  return [...(password ? [password, decoded(password)] : []), ...generated];
}

/** The secrets in a variable that can be masked wherever they stand. `inFile`: it is from a file of secrets. */
export function secretsOfVariable(name: string, value: string, inFile: boolean): string[] {
  if (value.includes("\n")) return value.split(/\s+/).filter((line) => isUnnamedSecret(name, line, inFile));
  const [address, password, rest = ""] = ADDRESS.exec(value) ?? [];
  // A connection string, or a list of headers.
  const fields = /[;,] ?[\w -]+=/.test(value) ? value.split(/[;,]/) : [];
  const inner = (address ? rest.split(/[?&;]/).slice(1) : fields).flatMap((field) => {
    const [, key = "", text = ""] = /^([^=]+)=(.+)/.exec(field) ?? [];
    return secrecyOf(key) && canSpread(text) ? [text] : [];
  });
  if (address) return [...secretsInAddress(name, password, rest).filter(canSpread), ...inner];
  const secrecy = secrecyOf(name);
  const isNamed = secrecy && (isSecretValue(value, secrecy, true) || isQuotedSecret(value, "'", secrecy));
  const isSecret = (isNamed && !LOOKUP.test(value) && canSpread(value)) || isUnnamedSecret(name, value, inFile);
  return [...(isSecret ? [value] : []), ...inner];
}

/** A shell and each library read quotes, escapes and `#` a little differently, so every reading counts. */
export function secretsInFile(text: string): string[] {
  const pairs = [...text.matchAll(PAIR)].flatMap(([, name = "", double, single, bare]) => {
    const value = double ?? single ?? bare?.replace(/\s+[#;].*|,?\s*$/, "") ?? "";
    return [value, value.replace(/\\(.)/g, "$1"), ...value.split("\\n")].map((each) => [name, each] as const);
  });
  // A file such as Rails's `master.key` holds nothing but its value.
  const all = [
    ...Object.entries(parseEnv(text)),
    ...pairs,
    ["", text.trim().includes("\n") ? "" : text.trim()] as const,
  ];
  const values = all.flatMap(([name, value = ""]) =>
    name === "" && /=./.test(value) ? [] : secretsOfVariable(name, value, true),
  );
  return [...new Set(values)];
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Gives what `read` makes of a path, and reads again only after a change. Undefined if it is gone or unreadable. */
function whileUnchanged<T>(seen: Map<string, Seen<T>>, path: string, read: (stats: Stats) => T): T | undefined {
  const stats = statOf(path);
  if (!stats) return undefined;
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  const known = seen.get(path);
  if (known?.stamp === stamp) return known.found;
  try {
    const found = read(stats);
    if (Date.now() - stats.ctimeMs > SETTLED_MS) seen.set(path, { stamp, found });
    return found;
  } catch {
    return undefined;
  }
}

export class SecretFiles {
  readonly #place: Place;
  readonly #folders = new Map<string, Seen<Folder>>();
  readonly #files = new Map<string, Seen<string[]>>();

  constructor(place: Place) {
    this.#place = place;
  }

  /** Each file as it is now, with its secrets. */
  *read(): Generator<[file: string, values: string[]]> {
    const { root, cwd } = this.#place;
    const queue = new Set([root, cwd]);
    for (const folder of queue) {
      const { files = [], folders = [] } = whileUnchanged(this.#folders, folder, () => this.#list(folder)) ?? {};
      for (const file of files) yield [file, whileUnchanged(this.#files, file, (stats) => valuesOf(file, stats)) ?? []];
      // A home folder is not walked.
      for (const each of hasProject(this.#place) ? folders : []) if (queue.size < LIMITS.secretFolders) queue.add(each);
    }
  }

  #list(folder: string): Folder {
    const entries = readdirSync(folder, { withFileTypes: true });
    const files = entries.filter((entry) => !entry.isDirectory() && !TEMPLATE.test(entry.name));
    const folders = entries.filter((entry) => entry.isDirectory() && !PASSED_OVER.test(entry.name));
    return {
      files: files.map(({ name }) => join(folder, name)).filter((path) => holdsSecrets(path, this.#place)),
      folders: folders.map(({ name }) => join(folder, name)),
    };
  }
}

/** Reading a pipe, which some secret managers put in the file's place, would wait or use up what it holds. */
function valuesOf(file: string, stats: Stats): string[] {
  if (!stats.isFile() || stats.size > LIMITS.secretFileBytes) return [];
  return secretsInFile(new TextDecoder().decode(readFileSync(file)));
}
