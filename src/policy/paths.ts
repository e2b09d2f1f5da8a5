import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep, win32 } from "node:path";

/** Resolves a path as people write it in a config: from `base`, with `~` for the home folder. */
export function locate(path: string, base: string, home: string): string {
  const expanded = path.replace(/^~(?=$|[\\/])/, () => home);
  if (!/^[a-z]:[\\/]/i.test(base)) return resolve(base, expanded);
  // On Windows, Pi takes Git Bash's `/c/a` for `C:\a`.
  return win32.resolve(base, expanded.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/"));
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** A path for a message, with `~` for the home folder. */
export function fromHome(path: string, home: string): string {
  return isWithin(home, path) ? join("~", relative(home, path)) : path;
}

/** A folder that a session or the user names. It may be a Windows one, on a machine that is not. */
export function folderAt(from: string, folder: string): string {
  return /^[a-z]:[\\/]/i.test(folder) ? folder : resolve(from, folder);
}

/** The root of the repository that holds `cwd`, else `cwd`. A repository of dotfiles does not make the home folder a project. */
export function rootOf(cwd: string, home: string): string {
  for (let folder = cwd; folder !== home && folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return cwd;
}
