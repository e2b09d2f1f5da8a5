// What the project itself says that it depends on, runs and pushes to.
import { globSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../../policy/limits.ts";
import type { Place } from "../../../shell/analysis.ts";
import { attempt } from "../../../workspace/disk.ts";
import { commonFolderOf } from "../../../workspace/git-folder.ts";
import { namesIn, readText } from "../../../workspace/tasks/files.ts";
import { isStandingFile } from "./standing.ts";
import { folded } from "./text.ts";

/** The other packages of a monorepo, and its workflows. */
const NESTED = [
  "{packages,apps,libs,crates,services}/*/{package.json,Cargo.toml,go.mod,pyproject.toml}",
  ".github/workflows/*.{yml,yaml}",
  "gradle/libs.versions.toml",
];

/** Empty for what is missing, too large or no regular file. Such a file vouches for nothing. */
const textOf = (path: string): string => readText(path) ?? "";

/** The folded text of the manifests and remotes as they are now, and of the file that a call changes. */
export function projectText({ cwd, root }: Place, changed: string | undefined): string {
  const listed = [...new Set([cwd, root])].flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  const manifests = listed.filter(isStandingFile).slice(0, LIMITS.originFiles);
  const nested = globSync(NESTED, { cwd: root })
    .slice(0, LIMITS.originFiles)
    .map((path) => join(root, path));
  const others = [attempt(() => join(commonFolderOf(root), "config")) ?? [], changed ?? []].flat();
  return folded([...manifests, ...nested, ...others].map(textOf).join("\n"));
}
