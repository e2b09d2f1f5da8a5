// What a call may change, as far as can be told before it runs.
import { existsSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import { accessOf, BASH, commandOf, isOwnTool, isWrapper, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { shell } from "../../host/shell.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin, locate } from "../../policy/paths.ts";
import type { Analysis, Place } from "../../shell/analysis.ts";
import { UNREAD_RULE } from "../../shell/limits.ts";
import { isUnsure } from "../../shell/marks.ts";
import { gitNameOf } from "../../workspace/names.ts";
import { realOf } from "../../workspace/scan.ts";
import type { Reach } from "../../workspace/snapshot.ts";
import { walk } from "../../workspace/walk.ts";

const GLOB = /[*?]|\[[^/]+\]/;
/** A checkout names one or two. Its other operands are paths. */
const MOST_REVISIONS = 4;

/** The paths that a glob matches, or where it spans folders, the folder that holds them all. */
export function expand(pattern: string): string[] {
  // Brackets may be a part of the name, as in `app/[id]/page.tsx`.
  if (!GLOB.test(pattern) || existsSync(pattern)) return [pattern];
  const parts = pattern.split("/");
  const first = parts.findIndex((part) => GLOB.test(part));
  const folder = parts.slice(0, first).join("/") || "/";
  if (first < parts.length - 1) return [folder];
  try {
    const matches = picomatch(parts[first] as string, { dot: true });
    return readdirSync(folder).flatMap((name) => (matches(name) ? [join(folder, name)] : []));
  } catch {
    return [];
  }
}

/** Part by part, and only for simple patterns, so that no word can make the match slow. */
function matchesGlob(path: string, glob: string): boolean {
  const patterns = glob.split("/");
  const matches = (name: string, pattern = ""): boolean =>
    name === pattern || (/^[\w.-]*[*?][\w.-]*\*?$/.test(pattern) && picomatch.isMatch(name, pattern, { dot: true }));
  return path.split("/").every((name, at) => matches(name, patterns[at]));
}

function analyse(call: ToolCall, place: Place): Analysis | undefined {
  const command = call.tool === BASH ? commandOf(call) : undefined;
  return command === undefined ? undefined : shell().analyseCommand(command, place, shell().NO_POLICY);
}

/** Every path that a glob matches, also where it spans folders, as those of `find` do. */
function matchesOf(pattern: string): string[] {
  const [top = "", ...others] = expand(pattern);
  if (others.length > 0 || !GLOB.test(dirname(pattern)) || top === pattern) return top ? [top, ...others] : [];
  const matches = picomatch(gitNameOf(top, pattern), { dot: true });
  const { files, folders } = walk([top], { most: LIMITS.undoFiles, repositories: "files" });
  return [...folders.slice(1), ...files].filter((path) => matches(gitNameOf(top, path)));
}

/** The operands of the git commands that write another commit's files. Not all of them are revisions. */
function revisionsIn(runs: readonly string[][]): string[] {
  const operands = runs.flatMap(([program, ...args]) => {
    const verb = args.findIndex((word) => /^(switch|checkout|merge|rebase|reset)$/.test(word));
    return program === "git" && verb >= 0 ? args.slice(verb + 1) : [];
  });
  return operands.flatMap((word) => (word === "-" ? "@{-1}" : word)).filter((word) => /^[\w@]/.test(word));
}

/** Undefined for a call that changes no file. */
export function reachOf(call: ToolCall, place: Place): Reach | undefined {
  if (accessOf(call) === "read" || isOwnTool(call) || isWrapper(call)) return undefined;
  const path = pathOf(call, place);
  if (path) return { paths: [path], isWide: false };
  const analysis = analyse(call, place);
  if (!analysis) return { paths: [], isWide: true };
  const { traits, parts, globs, folders, reads } = analysis;
  if (traits.readOnly) return undefined;
  const isKnown = (path: string): boolean => isAbsolute(path) && !isUnsure(path);
  const has = (...rules: string[]): boolean => parts.some(({ rule }) => rules.includes(rule));
  const worktrees = parts.flatMap(({ rule, words }) =>
    rule === "git.discard" && words.includes("worktree") ? locate(words.at(-1) as string, place.cwd, place.home) : [],
  );
  const deletes = [...analysis.deletes.filter(isKnown).flatMap(matchesOf), ...worktrees.filter(isKnown)];
  const written = [...traits.writes, ...globs].filter((each) => isKnown(each) && !analysis.deletes.includes(each));
  return {
    paths: [...new Set([...traits.writes, ...written.flatMap(expand), ...deletes])],
    deletes,
    reads: reads.filter(isKnown),
    folders: folders.filter(isKnown),
    isWide: true,
    sweeps: has("git.clean", "files.delete-listed", UNREAD_RULE) || !analysis.deletes.every(isKnown),
    revisions: revisionsIn(traits.runs).slice(0, MOST_REVISIONS),
    prunes: has("git.expire", "git.rewrite-history"),
  };
}

/** Whether a call names the store, which holds copies of secrets and what the user needs to take the call back. */
export function namesStore(call: ToolCall, place: Place, store: string): boolean {
  const path = pathOf(call, place);
  if (path) return isWithin(realOf(store), realOf(path));
  const analysis = /\b(jev|undo)\b/.test(commandOf(call) ?? "") ? analyse(call, place) : undefined;
  if (!analysis) return false;
  const depth = store.split("/").length;
  const leadsIn = (word: string): boolean => {
    const start = locate(word, place.cwd, place.home).split("/").slice(0, depth).join("/");
    return word.includes(store) || start === store || (GLOB.test(start) && matchesGlob(store, start));
  };
  const runsUndo = analysis.traits.runs.some(
    ([program, verb = ""]) => program === "pi-jev" && /^(undo|redo)$/.test(verb),
  );
  return runsUndo || analysis.parts.some(({ words }) => words.some(leadsIn));
}
