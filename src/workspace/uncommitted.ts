// Asks git about a few paths, each in its own repository. That is far quicker than reading a large one whole.
import { dirname, join } from "node:path";
import type { Place } from "../shell/analysis.ts";
import { hasProject } from "../shell/paths.ts";
import { gitRecords } from "./git.ts";
import { gitNameOf } from "./names.ts";
import { repositoryAt } from "./repository.ts";
import type { Kind } from "./stake.ts";

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
const KINDS: Readonly<Record<string, Kind>> = { "??": "untracked", "!!": "ignored" };

/** The repository that has a path, unless that is a home folder. */
export function repositoryOf(path: string, place: Place): string | undefined {
  const root = repositoryAt(dirname(path));
  return root !== undefined && hasProject({ ...place, root }) ? root : undefined;
}

/** The files at or below these paths of one repository that git could not give back. */
export async function uncommittedAt(
  root: string,
  paths: readonly string[],
  { withIgnored, signal }: { withIgnored: boolean; signal: AbortSignal },
): Promise<[path: string, kind: Kind][]> {
  if (paths.length === 0) return [];
  const names = paths.map((path) => gitNameOf(root, path));
  const lines = await gitRecords(root, [...STATUS, ...(withIgnored ? ["--ignored"] : []), "--", ...names], { signal });
  return lines.map((line) => [join(root, line.slice(3)), KINDS[line.slice(0, 2)] ?? "changed"]);
}
