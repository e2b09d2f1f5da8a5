import { writeFileSync } from "node:fs";
import { git } from "./git.ts";
import type { Entry } from "./records.ts";
import { remove } from "./store.ts";
import type { Texts } from "./stretches.ts";
import type { Workspace } from "./workspace.ts";
import { isPrecious } from "./worth.ts";

/** The hunks between two states of a file. None for a secret, a database, or a file that is large, binary or without a copy. */
export async function hunksOf(
  { store, place }: Workspace,
  texts: Texts,
  path: string,
  sides: readonly [from: Entry, to: Entry],
): Promise<string[]> {
  const contents = sides.map((entry) => (entry.kind === "absent" ? Buffer.of() : texts.of(path, entry)));
  if (isPrecious(path, place) || contents.includes(undefined)) return [];
  const files = sides.map(() => store.scratch());
  try {
    for (const [at, file] of files.entries()) writeFileSync(file, contents[at] as Buffer, { mode: 0o600 });
    // Git holds a file with LF that it checks out with CRLF.
    const lineEnds = sides.some(({ kind }) => kind === "tracked") ? ["--ignore-cr-at-eol"] : [];
    const args = ["diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "-U2", ...lineEnds, "--"];
    const lines = (await git(store.folder, [...args, ...files], { tolerates: 1 })).split("\n");
    const first = lines.findIndex((line) => line.startsWith("@@"));
    return first < 0 ? [] : lines.slice(first, -1);
  } catch {
    return [];
  } finally {
    for (const file of files) remove(file);
  }
}
