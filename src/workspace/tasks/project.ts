// The analyser's port, on the real disk. It notes every answer, so that a judgment can be kept for as long as they hold.

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import ignore from "ignore";
import picomatch from "picomatch";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { native, realPath } from "../../shell/links.ts";
import { isUnsure } from "../../shell/marks.ts";
import { below, emptiedBy } from "../../shell/paths.ts";
import type { Project, Runner, Task, TaskQuery, Written } from "../../shell/project.ts";
import { aliasOf } from "../git.ts";
import { cached, type Files, isLargeText, namesIn, readText, statOf, upFrom } from "./files.ts";
import { justTasks } from "./just.ts";
import { makeTasks } from "./make.ts";
import { miseTasks } from "./mise.ts";
import { packageTasks } from "./packages.ts";
import { taskfileTasks } from "./taskfile.ts";
import { unmodelled } from "./values.ts";

/** Each gives no task if it finds no file, and may throw on a file that it cannot read. */
const READERS: Readonly<Record<Runner, (query: TaskQuery, files: Files) => Task[]>> = {
  package: packageTasks,
  make: makeTasks,
  just: justTasks,
  mise: miseTasks,
  task: taskfileTasks,
};

/** A file has changed since the call, and so does not show what ran. */
class TooNew extends Error {}

const parseIgnore = cached((text) => ignore().add(text));

function kindOf(path: string): "file" | "folder" | "missing" {
  const stats = statOf(path);
  return stats ? (stats.isDirectory() ? "folder" : "file") : "missing";
}

function linksAmong(glob: string): string[] {
  // Such a glob comes from `find`, which follows no link.
  if (glob.includes("**")) return [];
  const parts = glob.split("/");
  const firstGlob = parts.findIndex((part) => /[*?]/.test(part));
  const base = realPath(parts.slice(0, firstGlob).join("/") || "/");
  let folders = [base];
  for (const part of parts.slice(firstGlob)) {
    const matches = picomatch(part);
    const paths = folders.flatMap((folder) =>
      namesIn(folder)
        .filter((name) => matches(name.replace(/\/$/, "")))
        .map((name) => posix.resolve(folder, name)),
    );
    folders = paths.filter((path) => kindOf(path) === "folder");
    if (folders.length > SHELL_LIMITS.globFolders) throw new PastLimit();
  }
  return folders.filter((folder) => realPath(folder) !== folder);
}

const changedAt = (path: string): number => statOf(path)?.mtimeMs ?? 0;
const isSet = (variable: string): boolean => Boolean(process.env[variable]);

export class DiskProject implements Project {
  readonly #answers = new Map<string, () => boolean>();
  readonly #asOf: number | undefined;

  /** With `asOf`, a file that has changed since that time cannot be read. */
  constructor(asOf?: number) {
    this.#asOf = asOf;
  }

  #isTooNew(path: string): boolean {
    return this.#asOf !== undefined && this.#observe(changedAt, path) > this.#asOf;
  }

  /** Asks, and notes the answer. */
  #observe<T>(ask: (subject: string) => T, subject: string): T {
    const answer = ask(subject);
    this.#answers.set(`${ask.name} ${subject}`, () => isDeepStrictEqual(ask(subject), answer));
    return answer;
  }

  /** Whether every answer so far would be given again. */
  isUnchanged(): boolean {
    try {
      for (const holds of this.#answers.values()) if (!holds()) return false;
      return true;
    } catch {
      return false;
    }
  }

  read(path: string): string | undefined {
    return this.#isTooNew(path) ? undefined : this.#observe(readText, path);
  }

  isTooLarge(path: string): boolean {
    return !this.#isTooNew(path) && this.#observe(isLargeText, path);
  }

  kindOf(path: string): "file" | "folder" | "missing" {
    return this.#observe(kindOf, path);
  }

  realPath(path: string): string {
    return this.#observe(realPath, path);
  }

  linksAmong(glob: string): string[] {
    return this.#observe(linksAmong, glob);
  }

  isSet(variable: string): boolean {
    return this.#observe(isSet, variable);
  }

  gitAlias(name: string, folder: string, home: string): string | undefined {
    if (this.#asOf !== undefined) return undefined;
    const aliasIn = (): string | undefined => aliasOf(name, native(folder), native(home));
    return this.#observe(aliasIn, `${name} ${folder}`);
  }

  isIgnored(path: string, root: string): boolean {
    const target = emptiedBy(path);
    return upFrom(posix.dirname(target)).some((folder) => {
      const text = below(root, folder) === undefined ? undefined : this.read(posix.join(folder, ".gitignore"));
      const rest = `${posix.relative(folder, target)}/`;
      return text !== undefined && ignore.isPathValid(rest) && parseIgnore(text).ignores(rest);
    });
  }

  tasks(query: TaskQuery, written: Written): Task[] | "too-large" | undefined {
    let latest = query.folder;
    const files: Files = {
      read: (path) => {
        // To call it missing would send the reader on to a file further up.
        if (!written.has(path) && this.#isTooNew(path)) throw new TooNew();
        const text = written.get(path) ?? this.read(path);
        if (text === undefined ? this.isTooLarge(path) : text.length > SHELL_LIMITS.scriptBytes) throw new PastLimit();
        latest = text === undefined ? latest : path;
        if (text !== undefined && isUnsure(text)) throw new Error("Its text is not known before it is written.");
        if (text?.includes("\r")) throw new Error("Each runner reads a lone carriage return in its own way.");
        return text;
      },
      list: (folder) => this.#observe(namesIn, folder),
    };
    try {
      const tasks = READERS[query.runner](query, files);
      return tasks.length > 0 ? tasks : undefined;
    } catch (error) {
      if (error instanceof TooNew) return undefined;
      // The runner may well read what our parser cannot.
      return error instanceof PastLimit ? "too-large" : [unmodelled(latest, query.name)];
    }
  }
}
