// What the project itself says that it depends on, runs and pushes to.
import { globSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { LIMITS } from "../../../policy/limits.ts";
import type { Place } from "../../../shell/analysis.ts";
import { folded } from "./text.ts";

const MANIFESTS = [
  ...["package.json", "deno.json", ".npmrc", ".yarnrc.yml", "composer.json", "Gemfile", "Cargo.toml", "go.mod"],
  ...["pyproject.toml", "requirements.txt", "requirements-dev.txt", "Pipfile", "pom.xml", "build.gradle"],
  ...["build.gradle.kts", "Makefile", "justfile", "mise.toml", "Dockerfile", "compose.yaml", "docker-compose.yml"],
  ...["gradle/libs.versions.toml", "build.sbt", "pubspec.yaml", "mix.exs", "Package.swift", "Podfile", "deps.edn"],
  ...["setup.py", "setup.cfg", "environment.yml", "pixi.toml", "Directory.Packages.props", "vcpkg.json", "Brewfile"],
  ...[".gitmodules", "AGENTS.md", "CLAUDE.md"],
];
/** The other packages of a monorepo, and its workflows. */
const NESTED = [
  "{packages,apps,libs,crates,services}/*/{package.json,Cargo.toml,go.mod,pyproject.toml}",
  ".github/workflows/*.{yml,yaml}",
];

/** Empty for what is missing, too large or no regular file. Such a file vouches for nothing. */
function textOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= LIMITS.originTextChars ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

/** A linked worktree has a file in place of `.git`, and shares the main one's config. */
function gitConfigOf(root: string): string {
  const linked = /^gitdir: (.+)/.exec(textOf(join(root, ".git")))?.[1]?.trim();
  const folder = resolve(root, linked ?? ".git");
  return resolve(folder, textOf(join(folder, "commondir")).trim(), "config");
}

/** The folded text of the manifests and remotes as they are now, and of the file that a call changes. */
export function projectText({ cwd, root }: Place, changed: string | undefined): string {
  const manifests = [...new Set([cwd, root])].flatMap((folder) => MANIFESTS.map((name) => join(folder, name)));
  const nested = globSync(NESTED, { cwd: root })
    .slice(0, LIMITS.originFiles)
    .map((path) => join(root, path));
  return folded([...manifests, ...nested, gitConfigOf(root), ...(changed ? [changed] : [])].map(textOf).join("\n"));
}
