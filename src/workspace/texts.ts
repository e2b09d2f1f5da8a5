// Reads, compares and merges the texts that steps speak of.
import { writeFileSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { sameContent } from "./changes.ts";
import { isContentOf, readObjects } from "./contents.ts";
import { contentOf } from "./disk.ts";
import { type GitOptions, gitBytes } from "./git.ts";
import { nameOf } from "./names.ts";
import type { Entry, FileChange } from "./records.ts";
import { oidsIn } from "./repository.ts";
import { hashOf, remove } from "./store.ts";
import type { Workspace } from "./workspace.ts";
import { isPrecious } from "./worth.ts";

/** The contents that a session's changes speak of, as far as the store, git or the disk still have them. */
export class Texts {
  readonly #workspace: Workspace;
  readonly #blobs = new Map<string, Buffer>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Gets the committed sides of these changes from git. */
  static async read(workspace: Workspace, changes: readonly FileChange[]): Promise<Texts> {
    const texts = new Texts(workspace);
    const tracked = changes.flatMap(({ before, after }) => [before, after]).filter((entry) => entry.kind === "tracked");
    for (const [root, own] of Map.groupBy(tracked, (entry) => entry.root)) {
      const oids = own.flatMap(({ blob }) => oidsIn(blob));
      for (const [oid, content] of await readObjects(root, oids).catch(() => [])) texts.#blobs.set(oid, content);
    }
    return texts;
  }

  #blobOf(entry: Entry): Buffer | undefined {
    return entry.kind === "tracked" ? this.#blobs.get(oidsIn(entry.blob).join()) : undefined;
  }

  /** Undefined also for a file that is large or binary. */
  of(path: string, entry: Entry): Buffer | undefined {
    const content = entry.kind === "file" ? this.#copyOf(path, entry) : this.#blobOf(entry);
    return content && content.length <= LIMITS.undoDiffBytes && !content.includes(0) ? content : undefined;
  }

  #copyOf(path: string, { hash, size }: { hash: string; size: number }): Buffer | undefined {
    if (size > LIMITS.undoDiffBytes) return undefined;
    const content = contentOf(this.#workspace.store.fileOf(hash)) ?? contentOf(path);
    return content && hashOf(content) === hash ? content : undefined;
  }

  /** Whether a file went from one change to the next untouched. A commit in between changes how it is recorded. */
  continues(after: Entry, before: Entry): boolean {
    const blob = this.#blobOf(before);
    return blob ? isContentOf(after, blob) : sameContent(after, before);
  }

  /** The hunks between two states of a file. None for a secret, a database, or a file that is large, binary or without a copy. */
  async hunks(path: string, ...sides: [from: Entry, to: Entry]): Promise<string[]> {
    if (isPrecious(path, this.#workspace.place)) return [];
    const contents = sides.map((entry) => (entry.kind === "absent" ? Buffer.of() : this.of(path, entry)));
    // Git holds a file with LF that it checks out with CRLF.
    const lineEnds = sides.some(({ kind }) => kind === "tracked") ? ["--ignore-cr-at-eol"] : [];
    const args = ["diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "-U2", ...lineEnds, "--"];
    const output = await this.#gitOn(contents, args, { tolerates: 1 });
    const lines = output ? nameOf(output).split("\n") : [];
    const first = lines.findIndex((line) => line.startsWith("@@"));
    return first < 0 ? [] : lines.slice(first, -1);
  }

  /** A text without what this change did. Undefined where a later change meets it. */
  without(text: Buffer | undefined, { path, before, after }: FileChange): Promise<Buffer | undefined> {
    return this.#gitOn([text, this.of(path, after), this.of(path, before)], ["merge-file", "-q", "-p"]);
  }

  /** What git prints when it is given these texts as files. Undefined if one is missing, or git fails. */
  async #gitOn(texts: (Buffer | undefined)[], args: string[], options?: GitOptions): Promise<Buffer | undefined> {
    const { store } = this.#workspace;
    if (texts.includes(undefined)) return undefined;
    const files = texts.map(() => store.scratch());
    try {
      for (const [at, file] of files.entries()) writeFileSync(file, texts[at] as Buffer, { mode: 0o600 });
      return await gitBytes(store.folder, [...args, ...files], options);
    } catch {
      return undefined;
    } finally {
      for (const file of files) remove(file);
    }
  }
}
