import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { posix } from "node:path";
import type { Place } from "./analysis.ts";
import { SHELL_LIMITS } from "./limits.ts";
import { UNSURE } from "./marks.ts";

/** One separator, and a leading one, so that the path classes read a Windows path too. */
export function portable(path: string): string {
  return process.platform === "win32" ? path.replaceAll("\\", "/").replace(/^(?=[a-z]:)/i, "/") : path;
}

export function native(path: string): string {
  return process.platform === "win32" ? path.replace(/^\/(?=[a-z]:)/i, "").replaceAll("/", "\\") : path;
}

/** Where a path really leads, as far as it exists on this machine. A link to nothing counts, since a write would follow it. */
export function realPath(path: string): string {
  let [head, tail, links] = [path, "", 0];
  try {
    while (head !== "/") {
      if (existsSync(native(head))) return portable(realpathSync.native(native(head))) + tail;
      if (lstatSync(native(head), { throwIfNoEntry: false })?.isSymbolicLink()) {
        if (++links > SHELL_LIMITS.links) return UNSURE;
        head = posix.resolve(posix.dirname(head), portable(readlinkSync(native(head))));
      } else [head, tail] = [posix.dirname(head), `/${posix.basename(head)}${tail}`];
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
