// What a session did to each file, apart from what the user did to it in between.
import { LIMITS } from "../policy/limits.ts";
import type { Selected } from "./history.ts";
import { without } from "./passing.ts";
import { type Change, type FileChange, isFileChange, keyOf, sameContent, sameEntry } from "./records.ts";
import { Scan } from "./scan.ts";
import { Texts } from "./texts.ts";
import type { Workspace } from "./workspace.ts";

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

/** For a file that the user has edited too: one change that takes out all of the agent's, and none of the user's. */
async function sharedChange({ store }: Workspace, own: FileChange[], texts: Texts): Promise<FileChange | undefined> {
  const { path } = own[0] as FileChange;
  const stretches = stretchesOf(own, texts);
  const now = await new Scan(store, { fileBytes: LIMITS.undoDiffBytes }).look(path, false);
  const isUntouched = stretches.length <= 1 && sameContent(now, (own.at(-1) as FileChange).after);
  if (isUntouched || now.kind !== "file") return undefined;
  let content = texts.of(path, now);
  for (const stretch of stretches.toReversed()) content = await texts.without(content, stretch);
  if (!content) return undefined;
  return { type: "file", path, before: { ...now, hash: store.hold(content), size: content.length }, after: now };
}

/** A whole session's steps, made to pass over the user's edits where the agent's can be told from them line by line. */
export async function sparingUsersEdits(workspace: Workspace, steps: readonly Selected[]): Promise<Selected[]> {
  const isOwnFile = (change: Change): change is FileChange => isFileChange(change) && change.writer === undefined;
  const byPath = Map.groupBy(steps.flatMap(({ changes }) => changes).filter(isOwnFile), keyOf);
  const edited = [...byPath.values()]
    .filter((own) => own.at(-1)?.after.kind === "file")
    .slice(0, LIMITS.undoWeighedFiles);
  const texts = await Texts.read(workspace, edited.flat());
  /** By the file's last change. */
  const shared = new Map<Change | undefined, FileChange>();
  for (const own of edited) {
    const change = await sharedChange(workspace, own, texts);
    if (change) shared.set(own.at(-1), change);
  }

  const paths = new Set([...shared.values()].map(keyOf));
  return steps.map((step) => {
    const rest = without(step, (path) => paths.has(path));
    return { ...rest, changes: [...rest.changes, ...step.changes.flatMap((change) => shared.get(change) ?? [])] };
  });
}
