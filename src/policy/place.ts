import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The root of the repository that holds `cwd`, else `cwd`. A repository of dotfiles does not make the home folder a project. */
export function rootOf(cwd: string, home: string): string {
  for (let folder = cwd; folder !== home && folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return cwd;
}
