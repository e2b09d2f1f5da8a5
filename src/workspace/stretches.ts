// What a session did to each file, apart from what the user did to it in between.
import { readFileSync, writeFileSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { isContentOf, readObjects } from "./contents.ts";
import { contentOf } from "./disk.ts";
import { gitBytes } from "./git.ts";
import type { Selected, Selection } from "./history.ts";
import { type Change, type Entry, type FileChange, isFileChange, keyOf, sameContent, sameEntry } from "./records.ts";
import { oidsIn } from "./repository.ts";
import { Scan } from "./scan.ts";
import { hashOf, remove } from "./store.ts";
import type { Workspace } from "./workspace.ts";

/** The contents that a session's changes speak of, as far as the store, git or the disk still have them. */
export class Texts {
  readonly #workspace: Workspace;
  readonly #blobs = new Map<string, Buffer>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Gets the committed ones among them from git. */
  async fetch(changes: readonly FileChange[]): Promise<void> {
    const tracked = changes.flatMap(({ before }) => (before.kind === "tracked" ? before : []));
    for (const [root, own] of Map.groupBy(tracked, (entry) => entry.root)) {
      const oids = own.flatMap(({ blob }) => oidsIn(blob));
      for (const [oid, content] of await readObjects(root, oids).catch(() => [])) this.#blobs.set(oid, content);
    }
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
}

/** One file's changes, with those joined that nobody else's came between. */
export function stretchesOf(changes: readonly FileChange[], texts: Texts): FileChange[] {
  const stretches: FileChange[] = [];
  for (const change of changes) {
    const last = stretches.at(-1);
    if (!last || !texts.continues(last.after, change.before)) stretches.push({ ...change });
    else Object.assign(last, { after: change.after, by: last.by ?? change.by });
  }
  const isIdle = ({ before, after }: FileChange): boolean =>
    before.kind === "tracked" ? texts.continues(after, before) : sameEntry(before, after);
  return stretches.filter((stretch) => !isIdle(stretch));
}

/** `now` without what made `after` of `before`. Undefined where the two changes meet. */
async function reversed({ store }: Workspace, sides: readonly (Buffer | undefined)[]): Promise<Buffer | undefined> {
  const files = sides.map(() => store.scratch());
  try {
    for (const [at, content] of sides.entries()) {
      if (!content) return undefined;
      writeFileSync(files[at] as string, content, { mode: 0o600 });
    }
    await gitBytes(store.folder, ["merge-file", "-q", ...files]);
    return readFileSync(files[0] as string);
  } catch {
    return undefined;
  } finally {
    for (const file of files) remove(file);
  }
}

/** For a file that the user has edited too: one change that takes out all of the agent's, and none of the user's. */
async function sharedChange(workspace: Workspace, own: FileChange[], texts: Texts): Promise<FileChange | undefined> {
  const { store } = workspace;
  const { path } = own[0] as FileChange;
  const stretches = stretchesOf(own, texts);
  const now = await new Scan(store, { fileBytes: LIMITS.undoDiffBytes }).look(path, false);
  const isUntouched = stretches.length <= 1 && sameContent(now, (own.at(-1) as FileChange).after);
  if (isUntouched || now.kind !== "file") return undefined;
  let content = texts.of(path, now);
  for (const { before, after } of stretches.toReversed())
    content = await reversed(workspace, [content, texts.of(path, after), texts.of(path, before)]);
  return (
    content && { type: "file", path, before: { ...now, hash: store.hold(content), size: content.length }, after: now }
  );
}

/** The same selection, made so that it passes over the user's edits where the agent's can be told from them line by line. */
export async function sparingUsersEdits(workspace: Workspace, selection: Selection): Promise<Selection> {
  const isOwnFile = (change: Change): change is FileChange => isFileChange(change) && change.writer === undefined;
  const byPath = Map.groupBy(selection.steps.flatMap(({ changes }) => changes).filter(isOwnFile), keyOf);
  const edited = [...byPath.values()]
    .filter((own) => own.at(-1)?.after.kind === "file")
    .slice(0, LIMITS.undoWeighedFiles);
  const texts = new Texts(workspace);
  await texts.fetch(edited.flat());
  /** By the file's last change. */
  const shared = new Map<Change | undefined, FileChange>();
  for (const own of edited) {
    const change = await sharedChange(workspace, own, texts);
    if (change) shared.set(own.at(-1), change);
  }

  const paths = new Set([...shared.values()].map(keyOf));
  const steps = selection.steps.map((step): Selected => {
    const changes = step.changes.flatMap((change) => shared.get(change) ?? (paths.has(keyOf(change)) ? [] : change));
    const unchanged = Object.entries(step.unchanged ?? {}).filter(([path]) => !paths.has(path));
    return { ...step, changes, unchanged: Object.fromEntries(unchanged) };
  });
  return { ...selection, steps };
}
