// Holds a call against the protected paths and the orders of the user's prompts.
import { accessOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import type { ModuleConfig } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin, locate } from "../../../policy/paths.ts";
import type { Analysis, Part, Place } from "../../../shell/analysis.ts";
import { changesOf, effectsOf, type FileEffect, isPattern, type Run } from "../../../shell/effects.ts";
import { UNSURE } from "../../../shell/marks.ts";
import { GIT_ACTS, namesGivenTo, namesIn } from "../../../shell/requests.ts";
import { isFolder, realOf } from "../../../workspace/disk.ts";
import { CODE_ARGUMENT, stringsIn } from "../arguments.ts";
import { PathSet, protectedBy } from "./protection.ts";
import { type Order, topicOf } from "./standing.ts";

/** A longer text is not tried as a path. */
const PATH_CHARS = 1024;
const CLASS = /\[[^[\]/]+\]/g;
/** Findings that give no cause to think that a run changes anything. */
const HARMLESS = ["routine", "may-hold-secrets", "secrets.read", "secrets.upload", "network.upload"];

/** What a call is known to change, and what it only hands to a program that the rules do not know. All are absolute. */
interface Reach {
  /** Without what lies below them. */
  paths: string[];
  /** With all that lies below them. */
  trees?: string[];
  globs?: string[];
}

const reasonOf = (order: Order): string => `It breaks the order not to ${topicOf(order)}: "${order.quote}"`;
/** What is not known of a path could be anything. */
const asGlob = (path: string): string => path.replace(/[\ufdd0-\ufdd4]+/g, "*").replace(CLASS, "?");
/** A path that starts with something unknown could be anywhere, so nothing is said of it. */
const isPlaced = (path: string): boolean => !/^[\ufdd0-\ufdd4]/.test(path);
const mayBePath = (word: string): boolean => word !== "" && word.length < PATH_CHARS;
const leadsToFolder = (path: string): boolean => isFolder(realOf(path));

/** Orders not to push or commit, as rules for the analyser, which finds the program inside wrappers and scripts. */
export function rulesOf(orders: readonly Order[]): ModuleConfig<"gate">["customRules"] {
  return orders.flatMap((order) => {
    if (order.kind === "path") return [];
    const rule = { id: `orders.${order.kind}`, outcome: "confirm", reason: reasonOf(order) } as const;
    return GIT_ACTS[order.kind].map((pattern) => ({ ...rule, pattern }));
  });
}

/** Whether a run may change more than its effects say. */
function isOpen(run: Run): boolean {
  const doubts = run.parts.filter(({ rule }) => !HARMLESS.includes(rule));
  if (effectsOf([run], "discard", "commit", "push").length > 0) return false;
  if (changesOf([run]).some(({ from }) => from)) return false;
  return doubts.some(({ rule }) => !run.onlyReads || rule !== "unresolved");
}

function namedBy(run: Run, place: Place): string[] {
  const words = isOpen(run) ? namesGivenTo(run).filter(mayBePath) : [];
  const inCode = run.code?.mayChange.filter((name) => !isPattern(name)) ?? [];
  const cwd = isPlaced(run.cwd) && !run.isElsewhere ? run.cwd : place.cwd;
  const names = [...words, ...inCode].filter(isPlaced);
  return names.map((name) => locate(name, cwd, place.home));
}

/** If the `cd` before a run fails, the run goes on where the command began. */
function changesBy(run: Run, runs: readonly Run[], place: Place): FileEffect[] {
  const changes = [...changesOf([run]), ...effectsOf([run], "rewrite")];
  const inside = changes.filter(({ path }) => isWithin(run.cwd, path));
  if (inside.length === 0 || leadsToFolder(run.cwd)) return changes;
  if (changesOf(runs).some(({ path }) => path === run.cwd)) return changes;
  const misplaced = inside.map((each) => ({ ...each, path: place.cwd + each.path.slice(run.cwd.length) }));
  return [...changes, ...misplaced];
}

export function reachOfRuns({ runs, scripts }: Analysis, place: Place): Reach {
  // To be given a script is to read it, and what it holds is judged too.
  const isScript = (path: string): boolean => scripts.some(({ file }) => file === path);
  const named = runs.flatMap((run) => namedBy(run, place));
  const paths = named.filter((path) => !isScript(path));
  const trees: string[] = [];
  for (const { kind, isTree, path } of runs.flatMap((run) => changesBy(run, runs, place))) {
    // To make a folder that is there already leaves what it holds alone.
    const list = kind === "touch" && !isTree ? paths : trees;
    if (isPlaced(path)) list.push(path);
  }
  for (const discard of effectsOf(runs, "discard")) {
    if (discard.what === "worktree") trees.push(place.root);
    if ("paths" in discard) trees.push(...discard.paths);
  }
  // Brackets are a class of characters or a part of the name, so a path that has some is tried as both.
  const mayExpand = (path: string): boolean => isPattern(path) || path.search(CLASS) >= 0;
  return {
    trees: trees.filter((path) => !isPattern(path)),
    paths: paths.filter((path) => !isPattern(path)),
    globs: [...trees, ...paths].filter(mayExpand).map(asGlob),
  };
}

function reachOf(call: ToolCall, analysis: Analysis, place: Place): Reach {
  const file = pathOf(call, place);
  if (file !== undefined) return { paths: accessOf(call) === "write" ? [file] : [] };
  const reach = reachOfRuns(analysis, place);
  const isOpaque = analysis.parts.some(({ rule }) => rule === "unknown-tool" || rule === "tools.destructive");
  if (!isOpaque) return reach;
  // Nothing says what an unknown tool does with an argument, so any that is a protected path counts.
  const named = stringsIn(call.input)
    .flatMap(([key, text]) => (CODE_ARGUMENT.test(key) ? namesIn(text) : text))
    .filter((name) => mayBePath(name) && !name.includes("\n"))
    .map((name) => locate(name.replace(/^(@|file:\/\/)/, ""), place.cwd, place.home));
  return { ...reach, paths: reach.paths.concat(named) };
}

/** The paths and globs by which a call reaches what a pattern protects. */
function reachedIn(pattern: string, { trees = [], paths, globs = [] }: Reach, place: Place): string[] {
  const all = [...new Set([...trees, ...paths, ...globs])];
  if (all.length > LIMITS.protectedArguments) return [UNSURE];
  const guarded = protectedBy(pattern, place);
  const wide = new Set([...trees.filter(leadsToFolder), ...globs]);
  const overlaps = (path: string): boolean =>
    wide.has(path) && guarded.overlaps(new PathSet(path, place.cwd, place.home));
  return all.filter((path) => guarded.has(path) || overlaps(path));
}

/** A part for each protected path that the call can change, and for each path that an order names. */
export function pathBreaches(
  call: ToolCall,
  analysis: Analysis,
  place: Place,
  patterns: readonly string[],
  orders: readonly Order[],
): Part[] {
  const onPaths = orders.filter((order) => order.kind === "path");
  if (patterns.length + onPaths.length === 0) return [];
  const reach = reachOf(call, analysis, place);
  const parts: Part[] = [];
  for (const pattern of patterns) {
    const reason = `It can change ${pattern}, which is protected.`;
    for (const target of reachedIn(pattern, reach, place)) {
      parts.push({ words: [], outcome: "block", rule: "orders.protected", reason, target });
    }
  }
  for (const order of onPaths) {
    for (const path of reachedIn(order.path, reach, place)) {
      const target = `${path} (prompt ${order.prompt})`;
      parts.push({ words: [], outcome: "confirm", rule: "orders.path", reason: reasonOf(order), target });
    }
  }
  return parts;
}

/** The parts that `rulesOf` gave rise to. Each names its prompt, so that "for the session" covers no order that is given again. */
export function gitBreaches(parts: readonly Part[], orders: readonly Order[]): Part[] {
  return parts.flatMap((part) => {
    const order = orders.find(({ kind }) => part.rule === `orders.${kind}`);
    return order ? { ...part, target: `your order in prompt ${order.prompt}` } : [];
  });
}
