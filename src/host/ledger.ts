import { realpathSync } from "node:fs";
import { LRUCache } from "lru-cache";
import * as v from "valibot";
import { LIMITS } from "../policy/limits.ts";
import { PLACEHOLDER } from "../workers/redact/placeholders.ts";
import type { Issued } from "../workers/redact/redactor.ts";
import type { Secrets } from "./secrets.ts";

/** What is kept of placeholders between runs: their ids, and the file that they came from. Never a value. */
const RecordSchema = v.object({ ids: v.array(v.string()), file: v.optional(v.string()) });
type IssueRecord = v.InferOutput<typeof RecordSchema>;

/** A link must not pass for the file that a secret came from, nor hide that it is that file. */
export function realFile(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** The placeholders that the model has been given in this session. */
export class Ledger {
  readonly #secrets: Secrets;
  readonly #origins = new Map<string, Set<string>>();
  readonly #values = new LRUCache<string, { value: string; seenIn: string | undefined }>({
    maxSize: LIMITS.heldSecrets,
    sizeCalculation: () => 1,
  });
  readonly #restored = new LRUCache<string, string[]>({ max: LIMITS.queuedCases });
  #keep: (record: IssueRecord) => void = () => {};

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Takes up the records of earlier runs, and says where new ones go. */
  resume(records: readonly unknown[], keep: (record: IssueRecord) => void): void {
    this.#keep = keep;
    for (const record of records) if (v.is(RecordSchema, record)) this.#add(record);
  }

  get isEmpty(): boolean {
    return this.#origins.size === 0;
  }

  /** `from` is the file that the masked text is of, and `output` says in words what else it is. */
  issue(issued: readonly Issued[], from?: string, output?: string): void {
    for (const { id, value, memorable } of issued) {
      const variable = this.#secrets.sourceOf(value)?.variable;
      const seenIn = this.#values.get(id)?.seenIn ?? (variable ? `the variable ${variable}` : output);
      this.#values.set(id, { value, seenIn });
      if (memorable) this.#secrets.remember(value);
    }
    this.#record(issued, from);
    for (const [file, own] of Map.groupBy(issued, ({ value }) => this.#secrets.sourceOf(value)?.file))
      this.#record(own, file);
  }

  #record(issued: readonly { id: string }[], from?: string): void {
    const file = from && realFile(from);
    const ids = this.#add({ ids: issued.map(({ id }) => id), file });
    if (ids.length > 0) this.#keep({ ids, ...(file && { file }) });
  }

  /** A saved output may be another session's. Its placeholders stand for real values all the same. */
  adopt(texts: readonly string[]): void {
    const found = texts.flatMap((text) => [...text.matchAll(PLACEHOLDER)]);
    this.#record(found.map(([, id = ""]) => ({ id })));
  }

  /** Gives the ids of which this is news. */
  #add({ ids, file }: IssueRecord): string[] {
    return ids.filter((id) => {
      const origins = this.#origins.get(id) ?? new Set();
      const isNews = file ? !origins.has(file) : !this.#origins.has(id);
      this.#origins.set(id, file ? origins.add(file) : origins);
      return isNews;
    });
  }

  /** The files that a placeholder came from, which may be none. Undefined if it was never issued. */
  originsOf(id: string): ReadonlySet<string> | undefined {
    return this.#origins.get(id);
  }

  /** Known only in the run that masked it. */
  heldValue(id: string): string | undefined {
    return this.#values.get(id)?.value;
  }

  /** The values that went into a call, to be masked in its result. A provider may give several calls one id. */
  noteRestored(toolCallId: string, values: string[]): void {
    const all = this.restoredInto(toolCallId).concat(values);
    this.#restored.set(toolCallId, [...new Set(all)]);
  }

  restoredInto(toolCallId: string): string[] {
    return this.#restored.get(toolCallId) ?? [];
  }

  /** Where a value came from, for the user. */
  sourcesOf(id: string): string[] {
    const files = [...(this.#origins.get(id) ?? [])];
    return files.length > 0 ? files : [this.#values.get(id)?.seenIn ?? "an output of an earlier run"];
  }
}
