// The one way in which a report or the viewer shows something from a session.

import { stat } from "node:fs/promises";
import pLimit from "p-limit";
import { isFailure } from "../events/causes.ts";
import { shortened } from "../events/text.ts";
import type { Worked, Workers } from "../host/workers.ts";
import { stringsIn } from "../modules/context/items.ts";
import { LIMITS } from "../policy/limits.ts";
import { unquoted } from "../shell/spelling.ts";
import { whyUnread } from "../store/lines.ts";
import { type FileEntry, openSession } from "../store/session-file.ts";
import type { Located } from "../workers/locate.ts";
import { PLACEHOLDER } from "../workers/redact/placeholders.ts";
import type { TaskInput, TaskName } from "../workers/tasks.ts";

export const NOT_SHOWN: string = "(not shown: it could not be masked)";

/** How much of a session is searched in one task. */
const BATCH_CHARS = 256 * 1024;

/** Images and a provider's signatures are long runs of random-looking text that hold no secret. */
function isBlob(holder: Record<string, unknown>, key: string): boolean {
  return /^(thinking|thought|text)Signature$/.test(key) || (key === "data" && holder.type === "image");
}

/** Finds a value whose punctuation is escaped or quoted for a shell, or encoded for a URL. */
function escapedForms(value: string): RegExp | undefined {
  if (!/\W/.test(value) || value.length > LIMITS.subjectChars) return undefined;
  const formsOf = (character: string, at: number): string => {
    const encoded = Buffer.from(character).toString("hex").replace(/../g, "%$&");
    const literal = `\\u{${character.codePointAt(0)?.toString(16)}}`;
    const before = at > 0 ? `['"\\\\]{0,3}` : "\\\\?";
    const after = at + character.length < value.length ? `['"]?` : "";
    return `(?:${before}${literal}${after}|${encoded}|${encoded.toUpperCase()})`;
  };
  return new RegExp(value.replace(/\W/gu, formsOf), "gu");
}

/** A value as it was spelled, and as a shell reads that with and without double quotes around it. */
function readingsOf(value: string): string[] {
  const asRead = [unquoted(value), unquoted(`"${value}"`)];
  return [value, ...asRead.filter(({ length }) => length >= 4)];
}

/** The whole entry counts, since a secret is on disk whether or not the model saw it. */
export function textOfEntry({ source }: FileEntry): string {
  return stringsIn(JSON.parse(source), isBlob).join("\n");
}

/** A session's file, read a part at a time as it grows. */
export class GrowingSession {
  size = 0;
  /** The lines that the last reading could not parse. */
  broken: { text: string }[] = [];
  readonly #file: string;
  #line = 0;

  constructor(file = "") {
    this.#file = file;
  }

  /** The entries since the last reading. A file that is gone or damaged gives what it can. */
  async *gained(): AsyncGenerator<FileEntry> {
    this.broken = [];
    const info = await stat(this.#file).catch(() => undefined);
    if (!info?.isFile() || info.size === this.size) return;
    this.size = info.size;
    try {
      const { entries, broken } = await openSession(this.#file, LIMITS.sessionLineChars);
      this.broken = broken;
      for await (const entry of entries) {
        if (entry.line <= this.#line) continue;
        this.#line = entry.line;
        yield entry;
      }
    } catch (error) {
      whyUnread(this.#file, error);
    }
  }
}

/**
 * A short password looks like any word, and only the place where it was once assigned gives it away. So every session
 * in view is searched first, and each value found in any of them is masked wherever it stands.
 */
export class Excerpts {
  readonly #workers: Workers;
  /** Each value, with the pattern of its escaped forms if it has any. */
  readonly #known = new Map<string, RegExp | undefined>();
  readonly #sessions = new Map<string, GrowingSession>();
  readonly #inTurn = pLimit(1);
  /** Some session could not be searched, so any word could be a secret. */
  #isUnsure = false;

  constructor(workers: Workers) {
    this.#workers = workers;
  }

  /** Brings a session into view. It is read when `catchUp` is next called. */
  include(file: string | undefined): void {
    if (file !== undefined && !this.#sessions.has(file)) this.#sessions.set(file, new GrowingSession(file));
  }

  /** Searches what the sessions in view have gained. */
  catchUp(): Promise<void> {
    return this.#inTurn(async () => {
      for (const session of this.#sessions.values()) await this.#search(session);
    });
  }

  /** The secrets in a text. Undefined if it could not be searched. */
  async locate(text: string): Promise<Located[] | undefined> {
    const located = await this.#run("locate", { text });
    return isFailure(located) ? undefined : located.output;
  }

  /** Masks the secrets of this text from now on. */
  async learn(text: string): Promise<void> {
    this.know((await this.locate(text))?.map(({ value }) => value));
  }

  /** Masks these values from now on. Undefined stands for values that could not be found out. */
  know(values: readonly string[] | undefined): void {
    if (!values) this.#isUnsure = true;
    for (const value of values?.flatMap(readingsOf) ?? []) {
      if (this.#known.has(value)) continue;
      if (this.#known.size >= LIMITS.reportSecrets) this.#isUnsure = true;
      // A slice would keep the whole text alive.
      else this.#known.set(structuredClone(value), escapedForms(value));
    }
  }

  /**
   * Reports are passed around, so personal data and strings that merely look random are masked too. `input` follows
   * the first line as JSON. The text is cut only afterwards, so that no half of a secret is left to show.
   */
  async show(texts: string[], maxChars: number = LIMITS.subjectChars, input?: unknown): Promise<string> {
    const whole = [...texts, ...stringsIn(input)].join("\n");
    const known = [...this.#known].flatMap(([value, escaped]) => [
      ...(whole.includes(value) ? [value] : []),
      ...((escaped && whole.match(escaped)) ?? []),
    ]);
    const parts = { texts, details: input };
    const masked = await this.#run("mask", {
      parts,
      masks: ["credentials", "personal", "suspects"],
      known,
      forPages: true,
    });
    if (isFailure(masked) || this.#isUnsure) return NOT_SHOWN;
    const [first, ...rest] = masked.output.parts.texts;
    const head = input === undefined ? first : `${first} ${JSON.stringify(masked.output.parts.details)}`;
    const text = [head, ...rest].join("\n");
    return structuredClone(shortened(text, maxChars));
  }

  /**
   * The part of a command that `partOf` picks, which may expand its variables. It gets the command masked, so that no
   * spelling of a secret can come out of that.
   */
  async showPart(
    command: string,
    partOf: (command: string) => string | undefined,
    maxChars: number,
  ): Promise<string | undefined> {
    const masks: string[] = [];
    const masked = await this.show([command], Infinity);
    if (masked === NOT_SHOWN) return undefined;
    // A placeholder's brackets would read as redirects.
    const part = partOf(masked.replace(PLACEHOLDER, (mask) => `REDACTED${masks.push(mask)}_`));
    if (!part) return undefined;
    const shown = part.replace(/REDACTED(\d+)_/g, (found, number) => masks[number - 1] ?? found);
    return this.show([shown], maxChars);
  }

  /** No hook waits for this. A task's deadline is a hook's, and on a busy machine a report can try once more. */
  async #run<N extends TaskName>(name: N, input: Omit<TaskInput<N>, "spec">): Promise<Worked<N>> {
    const run = () => this.#workers.run(name, input, { live: false });
    const first = await run();
    return isFailure(first) && first.cause === "slow" ? run() : first;
  }

  async #search(session: GrowingSession): Promise<void> {
    let batch = "";
    for await (const entry of session.gained()) {
      batch += `${textOfEntry(entry)}\n`;
      if (batch.length < BATCH_CHARS) continue;
      await this.learn(batch);
      batch = "";
    }
    for (const { text } of session.broken) batch += `${text}\n`;
    if (batch) await this.learn(batch);
  }
}
