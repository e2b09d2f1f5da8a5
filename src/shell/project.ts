// The port through which the analyser learns what a project's files hold. It opens none itself.
import { realPath } from "./links.ts";

export type Runner = "package" | "make" | "just" | "mise" | "task";

/** Among the packages of a workspace, the one at its root. */
export const ROOT_PACKAGE: string = "//";

/** One task, as a command asks a runner for it. */
export interface TaskQuery {
  runner: Runner;
  /** Where the runner starts to look for its file. */
  folder: string;
  /** The file, where the command names one. */
  file?: string | undefined;
  /** Left out, the runner's default task. */
  name?: string | undefined;
  args: readonly string[];
  /** `NAME=value` among the runner's arguments. */
  overrides: ReadonlyMap<string, string>;
  /** The variables that the command has set for the runner. */
  environment: ReadonlyMap<string, string>;
  /** Names, folders or globs of the workspace's packages to run it in. */
  workspaces?: readonly string[] | undefined;
  /** Only what the runner runs even when it is told to run nothing. */
  isDryRun?: boolean;
}

export interface Task {
  file: string;
  name: string;
  /** Where its commands run. */
  folder: string;
  /** Each runs in a shell of its own, or under its `#!` line. What is not modelled is a mark of `marks.ts`. */
  commands: readonly string[];
  environment?: Readonly<Record<string, string>>;
  /** What `$1` and so on hold. */
  args?: readonly string[];
}

/** Text that files will hold by the time they are read, by absolute path. */
export type Written = ReadonlyMap<string, string>;

/** Paths are absolute, in the form of `portable`. No method throws, and none runs a program of the project's. */
export interface Project {
  /** Undefined for what is missing, too large or not text. */
  read(path: string): string | undefined;
  /** Whether it is text, and too large to read. */
  isTooLarge(path: string): boolean;
  kindOf(path: string): "file" | "folder" | "missing" | undefined;
  /** Where a path leads, with every link in it followed. */
  realPath(path: string): string;
  /** The folders that a glob matches, and that are reached through a symbolic link. `**` enters no link. */
  linksAmong(glob: string): string[];
  /** Whether a `.gitignore` between `root` and the path covers it. */
  isIgnored(path: string, root: string): boolean;
  /** Whether Pi's own environment gives the variable a value. */
  isSet(variable: string): boolean;
  /** What git prints, for a question that runs no program of the repository's. Undefined if it fails. */
  askGit(words: readonly string[], folder: string, home: string): string | undefined;
  /** The task and all that it brings along, in the order in which they run. Undefined if there is no file to say. */
  tasks(query: TaskQuery, written: Written): Task[] | "too-large" | undefined;
}

/** A project of which nothing is known, so that every script is judged by its name. */
export const UNREAD: Project = {
  read: () => undefined,
  isTooLarge: () => false,
  kindOf: () => undefined,
  realPath,
  linksAmong: () => [],
  isIgnored: () => false,
  isSet: () => true,
  askGit: () => undefined,
  tasks: () => undefined,
};
