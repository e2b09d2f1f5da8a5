// Runs git so that it runs nothing of the repository's, and writes nothing that it was not asked to.
import { execFile, execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";
import { attempt } from "./disk.ts";
import { launch } from "./launcher.ts";
import { bytesOf, nameOf } from "./names.ts";

export interface GitOptions {
  /** Its input: bytes as they are, texts that each end in a line break, or texts that each end in a NUL. */
  bytes?: Buffer;
  lines?: readonly string[];
  records?: readonly string[];
  signal?: AbortSignal | undefined;
  maxBytes?: number;
  env?: Record<string, string>;
  /** An exit code that is no failure. */
  tolerates?: number;
  /** Lets content filters run, as a checkout needs. Git LFS's would write into `.git` during a mere `git status`. */
  runsFilters?: boolean;
  /** Its paths are patterns, as a user would type them. */
  hasGlobs?: boolean;
  /** It only looks, takes no input, and runs around every call. */
  isFrequent?: boolean;
}

/** The names under which a repository's config gives git programs to run. */
interface Programs {
  filters: string[];
  hooks: string[];
}

export const GIT_FLOOR: string = "2.30";

/** Set when Pi was started from a git hook. They would point every command at another index or repository. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|\w+_PATHSPECS)$/;

/** No fetch runs, and no lock is taken that the command can do without. */
const ENVIRONMENT = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_LAZY_FETCH: "1",
  GIT_TERMINAL_PROMPT: "0",
};

const programsByFolder = new LRUCache<string, { stamp: string; programs: Programs }>({ max: LIMITS.undoRepositories });

const peekThroughLinks = (path: string) => attempt(() => statSync(path, { throwIfNoEntry: false }));

/** Git's full path. Given only its name, Windows and a relative entry of `PATH` would run a project's own `git`. */
function gitProgram(): string {
  const name = process.platform === "win32" ? "git.exe" : "git";
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  for (const folder of folders) {
    const path = join(folder, name);
    if (peekThroughLinks(path)?.isFile()) return path;
  }
  throw new Error("git is not on the PATH");
}

function inputOf({ bytes, lines = [], records = [] }: GitOptions): Buffer {
  const ended = (texts: readonly string[], end: string): string => texts.map((text) => text + end).join("");
  return bytes ?? bytesOf(ended(lines, "\n") + ended(records, "\0"));
}

/** Aborts after this long, or with `abort`. */
export function deadlineIn(ms: number, abort?: AbortSignal): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  return abort ? AbortSignal.any([timeout, abort]) : timeout;
}

async function run(folder: string, args: readonly string[], options: GitOptions): Promise<Buffer> {
  const { maxBytes = LIMITS.gitOutputBytes, tolerates = 0, hasGlobs } = options;
  const inherited = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
  const pathspecs = { GIT_LITERAL_PATHSPECS: hasGlobs ? "0" : "1" };
  const env = { ...Object.fromEntries(inherited), ...ENVIRONMENT, ...pathspecs, ...options.env };
  // One deadline covers the launcher's try and the direct one.
  const signal = deadlineIn(LIMITS.gitMs, options.signal);
  const settings = { cwd: folder, env, signal, maxBuffer: maxBytes, encoding: "buffer" } as const;
  const launched = options.isFrequent && (await launch([gitProgram(), ...args], settings));
  if (launched) return launched;
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const child = execFile(gitProgram(), args, settings, (error, stdout, stderr) => {
      if (!error || error.code === tolerates) return resolve(stdout);
      const [complaint] = stderr.toString().trim().split("\n");
      reject(new Error(complaint || error.message));
    });
    // Git may end without reading, and its exit code then tells why.
    child.stdin?.on("error", () => {}).end(inputOf(options));
  });
}

/** Git is asked again when the repository's or the user's config has changed. */
export async function programsOf(folder: string, { signal, env = {} }: GitOptions): Promise<Programs> {
  const configs = [
    join(folder, ".git", "config"),
    join(homedir(), ".gitconfig"),
    join(homedir(), ".config", "git", "config"),
  ];
  const stamp = configs.map((file) => peekThroughLinks(file)?.ctimeMs).join();
  const known = programsByFolder.get(folder);
  if (known?.stamp === stamp) return known.programs;

  const query = ["config", "-z", "--name-only", "--get-regexp", "^(filter|hook)\\."];
  const keys = nameOf(await run(folder, query, { tolerates: 1, signal, env })).split("\0");
  const namesIn = (section: string): string[] => {
    const names = keys.flatMap((key) => new RegExp(`^${section}\\.(.+)\\.\\w+$`).exec(key)?.[1] ?? []);
    return [...new Set(names)];
  };
  const programs = { filters: namesIn("filter"), hooks: namesIn("hook") };
  // `-c` ends a key at its first `=`.
  if (keys.some((key) => key.includes("="))) throw new Error("git's config has a filter or hook with = in its name");
  programsByFolder.set(folder, { stamp, programs });
  return programs;
}

/** Undefined if git fails. It blocks, since the shell's analysis does not wait. */
export function askGit(args: readonly string[], folder: string, home: string): string | undefined {
  const settings = {
    cwd: folder,
    env: { ...process.env, HOME: home },
    timeout: LIMITS.gitCheckMs,
    stdio: "pipe",
  } as const;
  const answer = attempt(() => execFileSync(gitProgram(), ["-c", "core.fsmonitor=false", ...args], settings));
  return answer?.toString().trim();
}

/** Git's output. Rejects with git's own last words if it fails. */
export async function gitBytes(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const { filters, hooks } = await programsOf(folder, options);
  const silenced = options.runsFilters ? [] : ["lfs", ...filters];
  const settings = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    ...hooks.map((name) => `hook.${name}.enabled=false`),
    ...silenced.flatMap((name) => ["clean", "process", "required"].map((key) => `filter.${name}.${key}=`)),
  ];
  return run(folder, [...settings.flatMap((setting) => ["-c", setting]), ...args], options);
}

export async function git(folder: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return nameOf(await gitBytes(folder, args, options));
}

export const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);

/** The lines of a text, such as a list of stashes, that another does not have. */
export function linesOnlyIn(text: string, other: string): string[] {
  const known = new Set(linesOf(other));
  return linesOf(text).filter((line) => !known.has(line));
}

/** The records of a command that ends each with a NUL. */
export async function gitRecords(folder: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await git(folder, args, options)).split("\0").filter(Boolean);
}

/** The lines that `git grep` prints for any of these texts. None where git cannot tell in time. */
export async function gitGrep(root: string, texts: readonly string[], args: string[], ms: number): Promise<string[]> {
  const options = { lines: texts, signal: AbortSignal.timeout(ms), hasGlobs: true, tolerates: 1 };
  const search = ["grep", "--no-line-number", "--no-column", "--no-color", "-F", "-I", "-f", "-", ...args];
  const found = await git(root, search, options).catch(() => "");
  return found.split("\n");
}

/** Why undo cannot rely on this machine's git, if it cannot. */
export async function gitFault(folder: string): Promise<string | undefined> {
  try {
    const [version = ""] = /\d+\.\d+/.exec(nameOf(await run(folder, ["--version"], {}))) ?? [];
    const isTooOld = version.localeCompare(GIT_FLOOR, "en", { numeric: true }) < 0;
    return isTooOld ? `it needs git ${GIT_FLOOR} or later, and this is ${version}` : undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
