// What a call may change, as far as can be told before it runs.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import { pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { mayChangeFiles, readCall } from "../../host/reading.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin, locate } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { changedPaths, changesOf, effectsOf, type FileEffect, type Run } from "../../shell/effects.ts";
import { UNREAD_RULE } from "../../shell/limits.ts";
import { isUnsure } from "../../shell/marks.ts";
import { fetchedBy } from "../../shell/programs/git-requests.ts";
import { runsUndo } from "../../shell/requests.ts";
import { attempt, namesIn, realOf } from "../../workspace/disk.ts";
import type { Reach } from "../../workspace/inventory.ts";
import { gitNameOf, pathsOf } from "../../workspace/names.ts";
import { walk } from "../../workspace/walk.ts";

const GLOB = /[*?]|\[[^/]+\]/;
/** A checkout names one or two. Its other operands are paths. */
const MOST_REVISIONS = 4;

const isKnown = (path: string): boolean => isAbsolute(path) && !isUnsure(path);

/** The paths that a glob matches, or where it spans folders, the folder that holds them all. */
export function expand(pattern: string): string[] {
  // Brackets may be a part of the name, as in `app/[id]/page.tsx`.
  if (!GLOB.test(pattern) || existsSync(pattern)) return [pattern];
  const parts = pattern.split("/");
  const first = parts.findIndex((part) => GLOB.test(part));
  const folder = parts.slice(0, first).join("/") || "/";
  if (first < parts.length - 1) return [folder];
  const matches = attempt(() => picomatch(parts[first] as string, { dot: true }));
  return namesIn(folder).flatMap((name) => (matches?.(name) ? [join(folder, name)] : []));
}

/** Part by part, and only for simple patterns, so that no word can make the match slow. */
function matchesGlob(path: string, glob: string): boolean {
  const patterns = glob.split("/");
  const matches = (name: string, pattern = ""): boolean =>
    name === pattern || (/^[\w.-]*[*?][\w.-]*\*?$/.test(pattern) && picomatch.isMatch(name, pattern, { dot: true }));
  return path.split("/").every((name, at) => matches(name, patterns[at]));
}

/** Every path that a glob matches, also where it spans folders, as those of `find` do. */
export function matchesOf(pattern: string): string[] {
  const found = expand(pattern);
  const [top] = found;
  if (!top || top === pattern || !GLOB.test(dirname(pattern)) || found.length > 1) return found;
  const matches = picomatch(gitNameOf(top, pattern), { dot: true });
  const { files, folders } = walk([top], { most: LIMITS.undoFiles, repositories: "files" });
  const below = folders.slice(1).concat(files);
  return below.filter((path) => matches(gitNameOf(top, path)));
}

/** Whether a run deletes files that it does not name, which may be ignored ones. */
function sweeps(run: Run): boolean {
  const cleans = effectsOf([run], "discard").some(({ what }) => what === "untracked" || what === "ignored");
  const isUnnamed = run.parts.some(({ rule }) => rule === "files.delete-listed" || rule === UNREAD_RULE);
  return cleans || isUnnamed || !pathsOf(lostBy([run])).every(isKnown);
}

/** A file that is moved lives on. */
function lostBy(runs: readonly Run[]): FileEffect[] {
  return effectsOf(runs, "delete", "erase").filter(({ to }) => to === undefined);
}

/** Undefined for a call that changes no file. */
export function reachOf(call: ToolCall, place: Place): Reach | undefined {
  if (!mayChangeFiles(call, place)) return undefined;
  const path = pathOf(call, place);
  if (path) return { paths: [path], isWide: false };
  const reading = readCall(call, place);
  if (!reading) return { paths: [], isWide: true };
  const runs = reading.runs.filter(({ isElsewhere }) => !isElsewhere);
  const known = (paths: string[]): string[] => [...new Set(paths)].filter(isKnown);
  const lost = known(pathsOf(lostBy(runs)));
  const deletes = lost.flatMap(matchesOf);
  const changed = known(pathsOf(changesOf(runs)));
  const written = changed.filter((each) => !lost.includes(each));
  const paths = changedPaths(runs).concat(written.flatMap(expand), deletes);
  return {
    paths: [...new Set(paths)],
    deletes,
    reads: known(pathsOf(effectsOf(runs, "read"))),
    folders: known(runs.map(({ cwd }) => cwd)),
    isWide: true,
    sweeps: runs.some(sweeps),
    revisions: effectsOf(runs, "checkout")
      .map(({ revision }) => revision)
      .slice(0, MOST_REVISIONS),
    onlyPushes: effectsOf(runs, "push").length > 0 && !runs.some(fetchedBy),
    prunes: effectsOf(runs, "discard").some(({ what }) => what === "history"),
  };
}

/** Whether a call names the store, which holds copies of secrets and what the user needs to take the call back. */
export function namesStore(call: ToolCall, place: Place, store: string): boolean {
  const path = pathOf(call, place);
  if (path) return isWithin(realOf(store), realOf(path));
  const depth = store.split("/").length;
  const leadsIn = (word: string, cwd: string): boolean => {
    const start = locate(word, cwd, place.home).split("/").slice(0, depth).join("/");
    // A glob that spells out neither folder, as in `du -sh ~/.pi/agent/*/*`, is not aimed at the store.
    const isAimed = GLOB.test(start) && /\b(jev|undo)\b/.test(word) && matchesGlob(store, start);
    return word.includes(store) || start === store || isAimed;
  };
  const { runs = [] } = readCall(call, place) ?? {};
  const namesIt = ({ words, cwd }: Run): boolean => words.some((word) => leadsIn(word, cwd));
  return runs.some(runsUndo) || runs.some(namesIt);
}
