// What the project itself says that it depends on, runs and pushes to.
import { globSync } from "node:fs";
import { join, resolve } from "node:path";
import { LIMITS } from "../../../policy/limits.ts";
import type { Place } from "../../../shell/analysis.ts";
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

/** A linked worktree has a file in place of `.git`, and shares the main one's config. */
function gitConfigOf(root: string): string {
  const linked = /^gitdir: (.+)/.exec(textOf(join(root, ".git")))?.[1]?.trim();
  const folder = resolve(root, linked ?? ".git");
  return resolve(folder, textOf(join(folder, "commondir")).trim(), "config");
}

/** The folded text of the manifests and remotes as they are now, and of the file that a call changes. */
export function projectText({ cwd, root }: Place, changed: string | undefined): string {
  const listed = [...new Set([cwd, root])].flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  const manifests = listed.filter(isStandingFile).slice(0, LIMITS.originFiles);
  const nested = globSync(NESTED, { cwd: root })
    .slice(0, LIMITS.originFiles)
    .map((path) => join(root, path));
  return folded([...manifests, ...nested, gitConfigOf(root), ...(changed ? [changed] : [])].map(textOf).join("\n"));
}
