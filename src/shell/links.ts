import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { posix } from "node:path";
import type { Place } from "./analysis.ts";
import { SHELL_LIMITS } from "./limits.ts";
import { UNSURE } from "./marks.ts";

/** One separator, and a leading one, so that the path classes read a Windows path too. */
export function portable(path: string): string {
  if (process.platform !== "win32" && !hasDrive(path)) return path;
  return path.replaceAll("\\", "/").replace(/^\/?([a-z]):/i, (_, drive: string) => `/${drive.toUpperCase()}:`);
}

/** Whether a path is a Windows one, as written or in the portable form. */
export function hasDrive(path: string): boolean {
  return /^\/?[a-z]:([\\/]|$)/i.test(path);
}

/** A path as Git Bash takes it: `C:\a`, `C:/a` and `/c/a` are one. */
export function fromGitBash(path: string): string {
  return portable(path.replaceAll("\\", "/").replace(/^\/(?:cygdrive\/|mnt\/)?([a-z])(?=\/|$)/i, "$1:"));
}

/** An absolute path without `.`, `..` or spare slashes. Most have none, and to look is far cheaper than to rebuild. */
export function normal(path: string): string {
  return /\/\.{0,2}(\/|$)/.test(path) ? posix.resolve(path) : path;
}

export function native(path: string): string {
  return process.platform === "win32" ? path.replace(/^\/(?=[a-z]:)/i, "").replaceAll("/", "\\") : path;
}

/** Where a path really leads, as far as it exists on this machine. A link to nothing counts, since a write would follow it. */
export function realPath(path: string): string {
  let head = path;
  let tail = "";
  let links = 0;
  try {
    while (head !== "/") {
      const stats = lstatSync(native(head), { throwIfNoEntry: false });
      const leadsNowhere = stats?.isSymbolicLink() && !existsSync(native(head));
      if (stats && !leadsNowhere) return portable(realpathSync.native(native(head))) + tail;
      if (leadsNowhere) {
        if (++links > SHELL_LIMITS.links) return UNSURE;
        const target = portable(readlinkSync(native(head)));
        head = posix.resolve(posix.dirname(head), target);
      } else {
        tail = `/${posix.basename(head)}${tail}`;
        head = posix.dirname(head);
      }
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOOP") return UNSURE;
    // The command cannot get through what we cannot.
  }
  return tail && head === "/" ? tail : path;
}

export function mapPlace({ cwd, root, home, agentDir }: Place, change: (path: string) => string): Place {
  return { cwd: change(cwd), root: change(root), home: change(home), agentDir: change(agentDir) };
}
