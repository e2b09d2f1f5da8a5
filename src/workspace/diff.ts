import { LIMITS } from "../policy/limits.ts";
import { isPrecious, type Workspace } from "./capture.ts";
import { git } from "./git.ts";
import type { Entry } from "./records.ts";

/** The hunks between two saved states of a file. None for a secret, a database, or a file that is large or binary. */
export async function hunksOf({ store, place }: Workspace, path: string, from: Entry, to: Entry): Promise<string[]> {
  const sides = [from, to];
  const isTooLarge = sides.some((entry) => entry.kind === "file" && entry.size > LIMITS.undoDiffBytes);
  if (isTooLarge || isPrecious(path, place) || !sides.some(({ kind }) => kind === "file")) return [];
  const files = sides.map((entry) => (entry.kind === "file" ? store.fileOf(entry.hash) : "/dev/null"));
  const args = ["diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "-U2", "--", ...files];
  const lines = (await git(store.folder, args, { tolerates: 1 }).catch(() => "")).split("\n");
  const first = lines.findIndex((line) => line.startsWith("@@"));
  return first < 0 ? [] : lines.slice(first, -1);
}
