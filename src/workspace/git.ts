import { execFile } from "node:child_process";
import { LIMITS } from "../policy/limits.ts";
import { bytesOf, nameOf } from "./names.ts";

export interface GitOptions {
  input?: string | Buffer;
  signal?: AbortSignal | undefined;
  maxBytes?: number;
  env?: Record<string, string>;
  /** An exit code that is no failure. */
  tolerates?: number;
}

/** Set when Pi was started from a git hook. They would point every command at another index or repository. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|\w+_PATHSPECS)$/;

/** No monitor, hook or fetch runs, and no lock is taken that the command can do without. */
const QUIET = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "--literal-pathspecs"];
const ENVIRONMENT = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_TERMINAL_PROMPT: "0" };

/** Git's output. Rejects with git's own last words if it fails. */
export function gitBytes(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const { input = "", signal, maxBytes = LIMITS.gitOutputBytes, tolerates } = options;
  const inherited = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
  const env = { ...Object.fromEntries(inherited), ...ENVIRONMENT, ...options.env };
  const settings = {
    cwd: folder,
    env,
    signal,
    maxBuffer: maxBytes,
    timeout: LIMITS.gitMs,
    encoding: "buffer",
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile("git", [...QUIET, ...args], settings, (error, stdout, stderr) => {
      if (!error || (tolerates !== undefined && error.code === tolerates)) resolve(stdout);
      else reject(new Error(stderr.toString().trim().split("\n")[0] || error.message));
    });
    // Git may end without reading, and its exit code then tells why.
    child.stdin?.on("error", () => {}).end(typeof input === "string" ? bytesOf(input) : input);
  });
}

export async function git(folder: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return nameOf(await gitBytes(folder, args, options));
}

const filterSettings = new Map<string, Record<string, string>>();

/** The environment under which no content filter runs. Git LFS's would write into `.git` during a mere `git status`. */
export async function withoutFilters(root: string): Promise<Record<string, string>> {
  const known = filterSettings.get(root);
  if (known) return known;
  const keys = await git(root, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."], { tolerates: 1 });
  const drivers = new Set(["filter.lfs", ...keys.split("\0").flatMap((key) => /^(.+)\.\w+$/.exec(key)?.[1] ?? [])]);
  const blanked = [...drivers].flatMap((driver) => ["clean", "process", "required"].map((key) => `${driver}.${key}`));
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(first + blanked.length) };
  for (const [at, key] of blanked.entries()) {
    env[`GIT_CONFIG_KEY_${first + at}`] = key;
    env[`GIT_CONFIG_VALUE_${first + at}`] = "";
  }
  filterSettings.set(root, env);
  return env;
}
