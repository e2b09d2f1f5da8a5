// The analyser's port, on the real disk. It notes every answer, so that a judgment can be kept for as long as they hold.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import ignore from "ignore";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { native, realPath } from "../../shell/links.ts";
import { isUnsure } from "../../shell/marks.ts";
import { below, emptiedBy } from "../../shell/paths.ts";
import type { Project, Runner, Task, TaskQuery, Written } from "../../shell/project.ts";
import { askGit } from "../git.ts";
import { cached, type Files, globbed, isLargeText, namesIn, readText, statOf, upFrom } from "./files.ts";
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
  if (!stats) return "missing";
  return stats.isDirectory() ? "folder" : "file";
}

function linksAmong(glob: string): string[] {
  // Such a glob comes from `find`, which follows no link.
  if (glob.includes("**")) return [];
  const parts = glob.split("/");
  const firstGlob = parts.findIndex((part) => /[*?]/.test(part));
  const base = realPath(parts.slice(0, firstGlob).join("/") || "/");
  const isFolder = (path: string): boolean => kindOf(path) === "folder";
  const foldersIn = (folder: string): string[] => namesIn(folder).filter((name) => isFolder(`${folder}/${name}`));
  const paths = globbed(foldersIn, base, parts.slice(firstGlob).join("/"));
  const folders = paths.filter(isFolder).map((path) => posix.resolve(path));
  return folders.filter((folder) => realPath(folder) !== folder);
}

function isIgnored(project: Project, path: string, root: string): boolean {
  const target = emptiedBy(path);
  return upFrom(posix.dirname(target)).some((folder) => {
    const text = below(root, folder) === undefined ? undefined : project.read(posix.join(folder, ".gitignore"));
    const rest = `${posix.relative(folder, target)}/`;
    return text !== undefined && ignore.isPathValid(rest) && parseIgnore(text).ignores(rest);
  });
}

/** With `asOf`, a file that has changed since that time cannot be read. */
export function diskProject(asOf: number | undefined): Project & { isUnchanged(): boolean } {
  /** Each says whether one answer would be given again. */
  const checks: (() => boolean)[] = [];

  /** As `ask`, and notes each answer. */
  function noting<Question extends unknown[], Answer>(ask: (...question: Question) => Answer) {
    const asked = new Set<string>();
    return (...question: Question): Answer => {
      const answer = ask(...question);
      const holds = (): boolean => isDeepStrictEqual(ask(...question), answer);
      const key = String(question);
      if (!asked.has(key)) checks.push(holds);
      asked.add(key);
      return answer;
    };
  }

  const isTooNew = (path: string): boolean => asOf !== undefined && (statOf(path)?.mtimeMs ?? 0) > asOf;

  function tasks(query: TaskQuery, written: Written): Task[] | "too-large" | undefined {
    let latest = query.folder;
    const read = (path: string): string | undefined => {
      // To call it missing would send the reader on to a file further up.
      if (!written.has(path) && isTooNew(path)) throw new TooNew();
      const text = written.get(path) ?? project.read(path);
      if (text === undefined ? project.isTooLarge(path) : text.length > SHELL_LIMITS.scriptBytes) throw new PastLimit();
      if (text === undefined) return undefined;
      latest = path;
      if (isUnsure(text)) throw new Error("Its text is not known before it is written.");
      if (text.includes("\r")) throw new Error("Each runner reads a lone carriage return in its own way.");
      return text;
    };
    try {
      const found = READERS[query.runner](query, { read, list: noting(namesIn) });
      return found.length > 0 ? found : undefined;
    } catch (error) {
      if (error instanceof TooNew) return undefined;
      // The runner may well read what our parser cannot.
      return error instanceof PastLimit ? "too-large" : [unmodelled(latest, query.name)];
    }
  }

  function isUnchanged(): boolean {
    try {
      return checks.every((holds) => holds());
    } catch {
      return false;
    }
  }

  const project: Project = {
    read: noting((path) => (isTooNew(path) ? undefined : readText(path))),
    isTooLarge: noting((path) => !isTooNew(path) && isLargeText(path)),
    kindOf: noting(kindOf),
    realPath: noting(realPath),
    linksAmong: noting(linksAmong),
    isSet: noting((variable) => Boolean(process.env[variable])),
    askGit: noting((words, folder, home) =>
      asOf === undefined ? askGit(words, native(folder), native(home)) : undefined,
    ),
    isIgnored: (path, root) => isIgnored(project, path, root),
    tasks,
  };
  return { ...project, isUnchanged };
}
