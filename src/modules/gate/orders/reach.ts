// Whether a call can change a protected path.
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin, locate } from "../../../policy/paths.ts";
import type { Analysis, Place } from "../../../shell/analysis.ts";
import { changesOf, effectsOf, type FileEffect, isPattern, type Run } from "../../../shell/effects.ts";
import { UNSURE } from "../../../shell/marks.ts";
import { namingWordsOf } from "../../../shell/requests.ts";
import { isFolder, realOf } from "../../../workspace/disk.ts";
import { PathSet } from "./protection.ts";

/** What a call is known to change, and what it only hands to a program that the rules do not know. */
export interface Exposed {
  /** Absolute paths that it changes, with all that lies below them. */
  trees: string[];
  /** Absolute paths that it changes or names, without what lies below them. */
  paths: string[];
  /** Absolute globs that it changes or names. */
  globs: string[];
}

/** A longer text is not tried as a path. */
export const PATH_CHARS = 1024;
const CLASS = /\[[^[\]/]+\]/g;
/** Findings about reading. */
const READS = ["may-hold-secrets", "secrets.read", "secrets.upload", "network.upload"];

/** What is not known of a path could be anything. */
const asGlob = (path: string): string => path.replace(/[\ufdd0-\ufdd4]+/g, "*").replace(CLASS, "?");
/** A path that starts with something unknown could be anywhere, so nothing is said of it. */
const isPlaced = (path: string): boolean => !/^[\ufdd0-\ufdd4]/.test(path);

const leadsToFolder = (path: string): boolean => isFolder(realOf(path));

/** The words in a text that could be paths: all of it, and each piece between quotes, spaces and operators. */
export function namesIn(text: string): string[] {
  return [...new Set([text, ...text.split(/[\s"'`=,;:|&<>()]+/)])].filter(
    (word) => word !== "" && word.length < PATH_CHARS,
  );
}

/** Whether a run may change more than its effects say. */
function isOpen(run: Run): boolean {
  const doubts = run.parts.filter(({ rule }) => rule !== "routine" && !READS.includes(rule));
  const isListed =
    effectsOf([run], "discard", "commit", "push").length > 0 || changesOf([run]).some(({ from }) => from);
  const onlyReads = run.onlyReads && doubts.every(({ rule }) => rule === "unresolved");
  return doubts.length > 0 && !isListed && !onlyReads;
}

/** If the `cd` before a run fails, the run goes on where the command began. */
function changesBy(run: Run, runs: readonly Run[], place: Place): FileEffect[] {
  const changes = [...changesOf([run]), ...effectsOf([run], "rewrite")];
  const isThere =
    changes.length === 0 || leadsToFolder(run.cwd) || changesOf(runs).some(({ path }) => path === run.cwd);
  const inside = isThere ? [] : changes.filter(({ path }) => isWithin(run.cwd, path));
  return [...changes, ...inside.map((each) => ({ ...each, path: place.cwd + each.path.slice(run.cwd.length) }))];
}

function discardedBy(runs: readonly Run[], { root }: Place): string[] {
  return effectsOf(runs, "discard").flatMap((discard) => {
    if (discard.what === "worktree") return [root];
    return "paths" in discard ? discard.paths : [];
  });
}

export function reachOfRuns(analysis: Analysis, place: Place): Exposed {
  const { runs, scripts } = analysis;
  const namedIn = (run: Run): string[] =>
    [
      ...(isOpen(run) ? namingWordsOf(run).flatMap(namesIn) : []),
      ...(run.code?.mayChange ?? []).filter((name) => !isPattern(name)),
    ]
      .filter(isPlaced)
      .map((name) => locate(name, isPlaced(run.cwd) && !run.isElsewhere ? run.cwd : place.cwd, place.home));
  // To be given a script is to read it, and what it holds is judged too.
  const named = runs.flatMap(namedIn).filter((path) => !scripts.some(({ file }) => file === path));
  const changes = runs.flatMap((run) => changesBy(run, runs, place)).filter(({ path }) => isPlaced(path));
  // To make a folder that is there already leaves what it holds alone.
  const made = changes.filter(({ kind, isTree }) => kind === "touch" && !isTree);
  const paths = [...named, ...made.map(({ path }) => path)];
  const trees = [
    ...changes.filter((each) => !made.includes(each)).map(({ path }) => path),
    ...discardedBy(runs, place),
  ];
  // Brackets are a class of characters or a part of the name, so a path that has some is tried as both.
  const mayExpand = (path: string): boolean => isPattern(path) || path.search(CLASS) >= 0;
  return {
    trees: trees.filter((path) => !isPattern(path)),
    paths: paths.filter((path) => !isPattern(path)),
    globs: [...trees, ...paths].filter(mayExpand).map(asGlob),
  };
}

/** The paths and globs by which a call reaches into a protected set. */
export function reachedIn(guarded: PathSet, { trees, paths, globs }: Exposed, { cwd, home }: Place): string[] {
  const all = [...new Set([...trees, ...paths, ...globs])];
  if (all.length > LIMITS.protectedArguments) return [UNSURE];
  const wide = new Set([...trees.filter(leadsToFolder), ...globs]);
  const reaches = (path: string): boolean =>
    guarded.has(path) || (wide.has(path) && guarded.sharedWith(new PathSet(path, cwd, home)) !== undefined);
  return all.filter(reaches);
}
