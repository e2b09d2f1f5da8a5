import { writeFileSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { gitPlaceOf } from "./checkout.ts";
import { git, gitBytes } from "./git.ts";
import { type Entry, hasContent } from "./records.ts";
import { oidsIn } from "./repository.ts";
import { remove } from "./store.ts";
import type { Workspace } from "./workspace.ts";
import { isPrecious } from "./worth.ts";

/** The hunks between two states of a file. None for a secret, a database, or a file that is large or binary. */
export async function hunksOf({ store, place }: Workspace, path: string, from: Entry, to: Entry): Promise<string[]> {
  const sides = [from, to];
  const isTooLarge = sides.some((entry) => entry.kind === "file" && entry.size > LIMITS.undoDiffBytes);
  const isFile = sides.some((entry) => hasContent(entry) && entry.kind !== "link");
  if (isTooLarge || !isFile || isPrecious(path, place)) return [];

  const scratch = store.scratch();
  const fileOf = async (entry: Entry): Promise<string> => {
    // A preview has not copied what is on the disk now.
    if (entry.kind === "file") return store.has(entry.hash) ? store.fileOf(entry.hash) : path;
    if (entry.kind !== "tracked") return "/dev/null";
    const { folder, env } = gitPlaceOf(entry);
    const options = { env, maxBytes: LIMITS.undoDiffBytes };
    writeFileSync(scratch, await gitBytes(folder, ["cat-file", "blob", ...oidsIn(entry.blob)], options), {
      mode: 0o600,
    });
    return scratch;
  };
  try {
    const files = [await fileOf(from), await fileOf(to)];
    const args = ["diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "-U2", "--", ...files];
    const lines = (await git(store.folder, args, { tolerates: 1 })).split("\n");
    const first = lines.findIndex((line) => line.startsWith("@@"));
    return first < 0 ? [] : lines.slice(first, -1);
  } catch {
    return [];
  } finally {
    remove(scratch);
  }
}
