// The undo store on disk. Several processes share it without a lock: each file is written whole, under a name of its own.
//   objects/HASH             contents that a step needs
//   steps/PROJECT/AT-ID.json the history
//   held/OWNER/              one process's copies for the call under way, and its `open.json`
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as v from "valibot";
import { LIMITS } from "../policy/limits.ts";
import { makePrivateFolder, writePrivateFile } from "../store/private-file.ts";
import { hashesIn, OpenStepSchema, type Step, StepSchema, UNDO_FORMAT } from "./records.ts";

export const MIB: number = 1024 * 1024;
const DAY_MS = 86_400_000;
/** An object this young may belong to a step that another process is about to write. */
const GRACE_MS = 10_000;

export const hashOf = (content: Buffer | string): string => createHash("sha256").update(content).digest("hex");
export const newId = (): string => randomBytes(4).toString("hex");

const namesIn = (folder: string): string[] => (fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []);
const remove = (path: string): void => fs.rmSync(path, { recursive: true, force: true });

/** An owner's name begins with its process id. */
export function isAlive(owner: string): boolean {
  try {
    return process.kill(Number.parseInt(owner, 10), 0);
  } catch {
    // A process that we may not signal is another user's, and so not the owner.
    return false;
  }
}

/** A step's file. Without `step`, it is damaged or of another format. */
interface StepFile {
  file: string;
  text: string;
  format?: unknown;
  step?: Step;
}

function readStep(file: string): StepFile {
  const read: StepFile = { file, text: "" };
  try {
    read.text = fs.readFileSync(file, "utf8");
    const data = JSON.parse(read.text);
    read.format = data.format;
    return { ...read, step: v.parse(StepSchema, data) };
  } catch {
    return read;
  }
}

/** A step that cannot be read keeps whatever it seems to name, for a later release or for mending by hand. */
const hashesOf = ({ step, text }: StepFile): string[] => (step ? hashesIn(step) : (text.match(/[0-9a-f]{64}/g) ?? []));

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
  constructor(folder: string, root: string, owner = `${process.pid}-${newId()}`) {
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
  hold(content: Buffer, hash: string = hashOf(content)): string {
    if (this.holds(hash)) return hash;
    const draft = this.scratch();
    try {
      fs.writeFileSync(draft, content, { mode: 0o600 });
      fs.renameSync(draft, join(this.#held, hash));
    } catch (error) {
      remove(draft);
      throw error;
    }
    this.heldBytes += content.length;
    return hash;
  }

  fileOf(hash: string): string {
    return this.holds(hash) ? join(this.#held, hash) : join(this.folder, "objects", hash);
  }

  /** Throws if the copy is gone or damaged. */
  read(hash: string): Buffer {
    const content = fs.existsSync(this.fileOf(hash)) ? fs.readFileSync(this.fileOf(hash)) : undefined;
    if (!content || hashOf(content) !== hash) throw new Error("its copy is missing or damaged");
    return content;
  }

  /** Adds a step to the history, or writes it anew. Its contents go first, so that it never names what is not there. */
  save(step: Step): void {
    const objects = join(this.folder, "objects");
    makePrivateFolder(objects);
    for (const hash of new Set(hashesIn(step).filter((each) => this.holds(each)))) {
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
    return Math.max(Date.now(), Number.parseInt(namesIn(this.#steps).at(-1) ?? "0", 10) + 1);
  }

  /** Writes down the capture of a call that is about to run, so that it outlasts a crash. */
  markOpen(capture: unknown): void {
    writePrivateFile(this.#openFile(), JSON.stringify(capture));
  }

  markClosed(): void {
    remove(this.#openFile());
  }

  /** Takes over the holding folders of this project's calls whose processes have died. */
  *orphans(root: string): Generator<{ store: UndoStore; capture: unknown }> {
    for (const owner of namesIn(join(this.folder, "held")).filter((each) => !isAlive(each))) {
      const store = new UndoStore(this.folder, root);
      try {
        const capture = JSON.parse(fs.readFileSync(this.#openFile(owner), "utf8"));
        // A record that is damaged or of a later format stays, with its copies, until they expire.
        if (!v.is(OpenStepSchema, capture)) continue;
        fs.renameSync(join(this.folder, "held", owner), store.#held);
        yield { store, capture };
      } catch {
        // It had no call under way here, or another process was quicker.
      }
    }
  }

  /** Drops every copy that no step has taken over. */
  release(): void {
    remove(this.#held);
    this.heldBytes = 0;
  }

  /** Deletes, in all projects, the steps past their retention, the oldest past the total, and what only they needed. */
  async sweep({ retentionDays, maxTotalMb }: { retentionDays: number; maxTotalMb: number }): Promise<void> {
    const [held, steps, objects] = ["held", "steps", "objects"].map((name) => join(this.folder, name)) as [
      string,
      string,
      string,
    ];
    const statOf = (path: string) => fs.statSync(path, { throwIfNoEntry: false });
    const started = Date.now();
    const expiry = started - retentionDays * DAY_MS;
    this.addedBytes = 0;
    for (const owner of namesIn(held).filter((each) => !isAlive(each))) {
      const wasInCall = namesIn(join(held, owner)).some((name) => name.startsWith("open-"));
      if (!wasInCall || (statOf(join(held, owner))?.mtimeMs ?? 0) < expiry) remove(join(held, owner));
    }
    const listed = namesIn(steps).flatMap((project) =>
      namesIn(join(steps, project)).map((name) => ({
        file: join(steps, project, name),
        at: Number.parseInt(name, 10),
      })),
    );
    const needed = new Set<string>();
    const evicted = new Set<string>();
    let total = 0;
    for (const [place, { file, at }] of listed.sort((a, b) => b.at - a.at).entries()) {
      if (place % 64 === 63) await nextTurn();
      const own = [...new Set(hashesOf(readStep(file)))].filter((hash) => !needed.has(hash));
      for (const path of [file, ...own.map((hash) => join(objects, hash))]) total += statOf(path)?.size ?? 0;
      const stays = at >= expiry && place < LIMITS.undoSteps && (place === 0 || total <= maxTotalMb * MIB);
      for (const hash of own) (stays ? needed : evicted).add(hash);
      if (!stays) remove(file);
    }
    for (const hash of namesIn(objects).filter((each) => !needed.has(each))) {
      const untouchedSince = evicted.has(hash) ? started : started - GRACE_MS;
      if ((statOf(join(objects, hash))?.mtimeMs ?? 0) < untouchedSince) remove(join(objects, hash));
    }
  }

  /** Empties the store, for every project. */
  purge(): void {
    remove(this.folder);
  }

  #stepFiles(since: number): StepFile[] {
    const names = namesIn(this.#steps).filter((name) => name.endsWith(".json") && Number.parseInt(name, 10) >= since);
    return names.map((name) => readStep(join(this.#steps, name)));
  }

  #openFile(owner: string = this.owner): string {
    return join(this.folder, "held", owner, `open-${this.#project}.json`);
  }
}
