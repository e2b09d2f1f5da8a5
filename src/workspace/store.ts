// The undo store on disk. Several processes share it without a lock: each file is written whole, under a name of its own.
//   objects/HASH             contents that a step needs
//   steps/PROJECT/AT-ID.json the history
//   held/OWNER/              one process's copies for the call under way, and its `open.json`
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { makePrivateFolder, writePrivateFile } from "../store/private-file.ts";
import { hashesIn, hashesOn } from "./changes.ts";
import { raw } from "./names.ts";
import { isAlive, ownerName } from "./processes.ts";
import { type OpenStep, parseOpenStep, parseStep, type Step, UNDO_FORMAT } from "./records.ts";

export const MIB: number = 1024 * 1024;

export const hashOf = (content: Buffer | string): string => createHash("sha256").update(content).digest("hex");
export const newId = (): string => randomBytes(4).toString("hex");

export const sortedNamesIn = (folder: string): string[] => (fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []);
export const remove = (path: string): void => fs.rmSync(path, { recursive: true, force: true });

export interface Content {
  hash: string;
  size: number;
}

/** A larger file is copied and hashed in the background, so that it neither fills the memory nor stalls Pi. */
const SMALL_BYTES = MIB;

export async function contentIn(chunks: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<Content> {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { hash: hash.digest("hex"), size };
}

/** `size` is what it was a moment ago. */
export async function contentAt(path: string, size: number): Promise<Content> {
  const file = raw(path);
  return contentIn(size <= SMALL_BYTES ? [fs.readFileSync(file)] : fs.createReadStream(file, { highWaterMark: MIB }));
}

/** A clone, which takes no time or room, on a file system that has them. */
export function copyFile(from: string, to: string): Promise<void> {
  return fs.promises.copyFile(raw(from), raw(to), fs.constants.COPYFILE_FICLONE);
}

/** A step's file is named by its time. */
export const timeOf = (name: string): number => Number.parseInt(name, 10);

/** A step's file. Without `step`, it is damaged or of another format. */
export interface StepFile {
  file: string;
  text: string;
  format?: unknown;
  step?: Step;
}

export function readStep(file: string): StepFile {
  const read: StepFile = { file, text: "" };
  try {
    read.text = fs.readFileSync(file, "utf8");
    const data = JSON.parse(read.text);
    read.format = data.format;
    return { ...read, step: parseStep(data) };
  } catch {
    return read;
  }
}

export class UndoStore {
  readonly folder: string;
  readonly owner: string;
  /** Bytes put into the holding folder, and into the history, since each was last cleared or swept. */
  heldBytes = 0;
  addedBytes = 0;
  readonly #project: string;
  readonly #steps: string;
  readonly #held: string;

  /** `root` is the project whose history this is. */
  constructor(folder: string, root: string, owner: string = ownerName(newId())) {
    this.folder = folder;
    this.owner = owner;
    this.#project = hashOf(root).slice(0, 16);
    this.#steps = join(folder, "steps", this.#project);
    this.#held = join(folder, "held", owner);
  }

  /** What may be written before the disk gets too full. */
  freeBytes(): number {
    makePrivateFolder(this.#held);
    const { bavail, bsize } = fs.statfsSync(this.#held);
    return Math.max(0, bavail * bsize - LIMITS.undoReserveBytes);
  }

  /** A path in the holding folder, for passing work. */
  scratch(): string {
    makePrivateFolder(this.#held);
    return join(this.#held, `${newId()}.tmp`);
  }

  holds(hash: string): boolean {
    return fs.existsSync(join(this.#held, hash));
  }

  /** Keeps a copy until a step takes it over, or the holding folder is cleared. */
  hold(content: Buffer): string {
    const hash = hashOf(content);
    if (this.holds(hash)) return hash;
    const draft = this.scratch();
    try {
      fs.writeFileSync(draft, content, { mode: 0o600 });
      fs.renameSync(draft, join(this.#held, hash));
    } finally {
      remove(draft);
    }
    this.heldBytes += content.length;
    return hash;
  }

  /** The same for a file. It is the copy that is hashed, so the name is right even if the file was changing. */
  async holdFile(path: string, size: number): Promise<Content> {
    if (size <= SMALL_BYTES) {
      const content = fs.readFileSync(raw(path));
      return { hash: this.hold(content), size: content.length };
    }
    const draft = this.scratch();
    try {
      await copyFile(path, draft);
      return await this.takeOver(draft, size);
    } finally {
      remove(draft);
    }
  }

  /** Makes a file of the holding folder's a copy. */
  async takeOver(draft: string, size: number): Promise<Content> {
    fs.chmodSync(raw(draft), 0o600);
    const content = await contentAt(draft, size);
    if (!this.holds(content.hash)) this.heldBytes += content.size;
    fs.renameSync(raw(draft), join(this.#held, content.hash));
    return content;
  }

  fileOf(hash: string): string {
    return this.holds(hash) ? join(this.#held, hash) : join(this.folder, "objects", hash);
  }

  has(hash: string): boolean {
    return fs.existsSync(this.fileOf(hash));
  }

  /** Whether a copy is there, and undamaged. */
  async isSound({ hash, size }: Content): Promise<boolean> {
    return this.has(hash) && (await contentAt(this.fileOf(hash), size)).hash === hash;
  }

  /** Adds a step to the history, or writes it anew. Its contents go first, so that it never names what is not there. */
  save(step: Step): void {
    const objects = join(this.folder, "objects");
    makePrivateFolder(objects);
    // What a step left in its files is kept while there is room, to tell it from later edits.
    for (const hash of [...hashesIn(step), ...hashesOn("after", step.changes)]) {
      if (!this.holds(hash)) continue;
      const now = new Date();
      fs.utimesSync(join(this.#held, hash), now, now);
      fs.renameSync(join(this.#held, hash), join(objects, hash));
      this.addedBytes += fs.statSync(join(objects, hash)).size;
    }
    const text = JSON.stringify(step);
    writePrivateFile(join(this.#steps, `${step.at}-${step.id}.json`), text);
    this.addedBytes += text.length;
  }

  /** The project's steps, the oldest first. One that is damaged, or of a later format, is left out. */
  history(since = 0): Step[] {
    return this.#stepFiles(since).flatMap(({ step }) => step ?? []);
  }

  /** The same, with the files that are damaged. Throws at a later format, in which any of these may have been undone. */
  checkedHistory(): { steps: Step[]; damaged: string[] } {
    const files = this.#stepFiles(0);
    const later = files.find(({ format }) => typeof format === "number" && format > UNDO_FORMAT);
    if (later) throw new Error(`${later.file} has format ${later.format}. Update pi-jev.`);
    return {
      steps: files.flatMap(({ step }) => step ?? []),
      damaged: files.flatMap(({ file, step }) => (step || !fs.existsSync(file) ? [] : file)),
    };
  }

  /** A time for a new step that sorts after all others, even if the clock was set back. */
  nextTime(): number {
    const latest = sortedNamesIn(this.#steps).at(-1) ?? "0";
    return Math.max(Date.now(), timeOf(latest) + 1);
  }

  /** Writes down the capture of a call that is about to run, so that it outlasts a crash. */
  markOpen(open: OpenStep): void {
    writePrivateFile(this.#openFile(), JSON.stringify(open));
  }

  markClosed(): void {
    remove(this.#openFile());
  }

  /** Takes over the holding folders of this project's calls whose processes have died. */
  *orphans(root: string): Generator<{ store: UndoStore; open: OpenStep }> {
    for (const owner of sortedNamesIn(join(this.folder, "held")).filter((each) => !isAlive(each))) {
      const store = new UndoStore(this.folder, root);
      try {
        const open = parseOpenStep(JSON.parse(fs.readFileSync(this.#openFile(owner), "utf8")));
        fs.renameSync(join(this.folder, "held", owner), store.#held);
        yield { store, open };
      } catch {
        // It had no call under way here, or another process was quicker. A record that is damaged or of a later format
        // stays, with its copies, until they expire.
      }
    }
  }

  /** Drops every copy that no step has taken over. */
  release(): void {
    remove(this.#held);
    this.heldBytes = 0;
  }

  /** Empties the store, for every project. */
  purge(): void {
    remove(this.folder);
  }

  #stepFiles(since: number): StepFile[] {
    const isDue = (name: string): boolean => name.endsWith(".json") && timeOf(name) >= since;
    const names = sortedNamesIn(this.#steps).filter(isDue);
    return names.map((name) => readStep(join(this.#steps, name)));
  }

  #openFile(owner: string = this.owner): string {
    return join(this.folder, "held", owner, `open-${this.#project}.json`);
  }
}
