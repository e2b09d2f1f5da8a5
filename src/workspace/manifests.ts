// Whether a project can be built or tested, by its manifests.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../shell/analysis.ts";
import { listed } from "../shell/marks.ts";
import { readIfAble } from "../store/private-file.ts";

const MANIFESTS = listed(`Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts
  CMakeLists.txt Gemfile mix.exs composer.json deno.json`);
/** A new package's `test` only says that it has none. */
const CHECK_SCRIPT = /"(?:test|lint|build|check|typecheck)[\w:-]*": *"(?!echo)/;

function declaresChecks(folder: string): boolean {
  if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return true;
  return CHECK_SCRIPT.test(readIfAble(join(folder, "package.json")) ?? "");
}

/** A project that is gone, as in an audit, is taken to have had checks. */
export function hasChecks({ cwd, root }: Place): boolean {
  return !existsSync(root) || [cwd, root].some(declaresChecks);
}
