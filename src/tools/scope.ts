// From the paths, folders and globs of a call to the files that it is about.
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import ignore from "ignore";
import picomatch from "picomatch";
import { LIMITS } from "../policy/limits.ts";
import { isWithin, locate } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { readIfAble } from "../store/private-file.ts";
import { type Job, Refusal } from "./job.ts";
import {
  CREDENTIALS,
  holdsCredentials,
  listOf,
  OUTSIDE,
  readSource,
  type Skipped,
  type Source,
  slashed,
} from "./source.ts";

export interface Scope {
  sources: Source[];
  skipped: Skipped[];
}

export interface Wanted {
  paths: readonly string[];
  recursive?: boolean;
  most: number;
  /** What becomes of more files than `most`. By default they are skipped. */
  beyond?: "refuse";
  /** Files that fail this are no part of the scope. */
  where?(source: Source): boolean;
}

export async function realPlace({ runtime: { host } }: Job): Promise<Place> {
  return { ...host.place, cwd: await realpath(host.place.cwd), root: await realpath(host.place.root) };
}

/** Git knows every source of ignore rules. A folder that is no repository can still have a `.gitignore`. */
async function ignoreRules(job: Job, { root }: Place): Promise<(absolute: string, folder?: boolean) => boolean> {
  const flags = ["--others", "--ignored", "--exclude-standard", "--directory"];
  const listed = await job.gitPaths("ls-files", ...flags).catch(() => {});
  if (!listed) {
    const rules = ignore().add(readIfAble(join(root, ".gitignore")) ?? "");
    return (absolute, folder) => absolute !== root && rules.ignores(`${slashed(root, absolute)}${folder ? "/" : ""}`);
  }
  const ignored = new Set(listed.map((path) => path.replace(/\/$/, "")));
  return (absolute) =>
    slashed(root, absolute)
      .split("/")
      .some((_, at, parts) => ignored.has(parts.slice(0, at + 1).join("/")));
}

/** Where a path or a glob starts, and how far down it reaches. Refuses one that may not be looked at. */
async function startOf(given: string, place: Place, recursive: boolean) {
  const isThere = (path: string): Promise<boolean> =>
    stat(locate(path, place.cwd, place.home)).then(Boolean, () => false);
  // An `@` may mark a file, as in a prompt, or begin its name, as in `@types`.
  const written = (await isThere(given.split("/")[0] ?? "")) ? given : given.replace(/^@/, "");
  const exists = await isThere(written);
  // A name such as `[id].tsx` is a file before it is a glob.
  const { base, glob } = exists ? { base: written, glob: "" } : picomatch.scan(written, { unescape: true });
  const start = locate(base, place.cwd, place.home);
  const real = await realpath(start).catch(() => undefined);
  if (!isWithin(place.root, real ?? start)) throw new Refusal(`${given} is ${OUTSIDE}.`);
  if ([start, real ?? start].some((path) => holdsCredentials(path, place)))
    throw new Refusal(`${given} is ${CREDENTIALS}.`);
  if (!real) throw new Refusal(`${given} does not exist.`);
  const deep = glob ? glob.includes("**") : recursive;
  return {
    start: real,
    isFolder: (await stat(real)).isDirectory(),
    depth: deep ? Number.POSITIVE_INFINITY : glob.split("/").length,
    matches: glob ? picomatch(glob, { dot: true }) : undefined,
  };
}

/** Reads the files of a call. A path that is named and barred refuses the call; one that is only come upon is skipped. */
export async function gather(job: Job, wanted: Wanted): Promise<Scope> {
  const { paths, recursive = true, most, beyond, where } = wanted;
  if (paths.length === 0) throw new Refusal("paths is empty.");
  if (paths.length > LIMITS.toolFiles)
    throw new Refusal(`${paths.length} paths are given, and the most is ${LIMITS.toolFiles}.`);
  const place = await realPlace(job);
  const isIgnored = await ignoreRules(job, place);
  const files = new Set<string>();
  const passedOver = new Map<string, string>();
  let visited = 0;

  const excluded = paths.filter((given) => /^![^(]/.test(given));
  const without = excluded.map((given) => given.replace(/^!|\/$/g, ""));
  const isExcluded = picomatch([...without, ...without.map((glob) => `${glob}/**`)], { dot: true });

  for (const given of paths.filter((each) => !excluded.includes(each))) {
    const { start, isFolder, depth, matches } = await startOf(given, place, recursive);
    const walk = async (folder: string, level: number): Promise<void> => {
      job.stopIfAborted();
      const pass = (reason: string): void => void passedOver.set(`${slashed(place.cwd, folder) || "."}/`, reason);
      if (level > depth) return matches ? undefined : pass("a folder, and recursive is not set");
      if (isIgnored(folder, true)) return pass("ignored");
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => pass("unreadable"));
      for (const entry of (entries ?? []).sort((a, b) => (a.name < b.name ? -1 : 1))) {
        if (++visited > LIMITS.toolWalkFiles)
          throw new Refusal(`${given} holds over ${LIMITS.toolWalkFiles} files. Name a smaller folder.`);
        const path = join(folder, entry.name);
        if (entry.name === ".git" || isExcluded(slashed(place.cwd, path))) continue;
        if (entry.isDirectory()) await walk(path, level + 1);
        else if (matches?.(slashed(start, path)) ?? true) files.add(path);
      }
    };
    if (isFolder) await walk(start, 1);
    else files.add(start);
  }

  const sources: Source[] = [];
  const skipped = [...passedOver].map(([path, reason]) => ({ path, reason }));
  let bytes = 0;
  for (const file of files) {
    job.stopIfAborted();
    if (beyond !== "refuse" && sources.length >= most) {
      skipped.push({ path: slashed(place.cwd, file), reason: `beyond the first ${most} files` });
      continue;
    }
    const read = await readSource(file, place, isIgnored);
    bytes += "text" in read ? read.text.length : 0;
    if ("reason" in read) skipped.push(read);
    else if (where?.(read) ?? true) sources.push(read);
    if (sources.length > most) throw new Refusal(`more than ${most} files match. Narrow the call.`);
    if (bytes > LIMITS.toolReadBytes) throw new Refusal("there is too much to read. Name a smaller folder.");
  }
  return { sources, skipped };
}

export function nothingToJudge({ skipped }: Scope): Refusal {
  return new Refusal(["no file that can be judged matches.", ...listOf("Skipped", skipped)].join("\n"));
}
