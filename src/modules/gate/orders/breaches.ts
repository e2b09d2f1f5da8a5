// Holds a call against the protected paths and the orders of the user's prompts.
import { accessOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { shell } from "../../../host/shell.ts";
import type { ModuleConfig } from "../../../policy/config.ts";
import { locate } from "../../../policy/paths.ts";
import type { Analysis, Part, Place } from "../../../shell/analysis.ts";
import { CODE_ARGUMENT, stringsIn } from "../arguments.ts";
import { protectedBy } from "./protection.ts";
import { namesIn, PATH_CHARS, type Reach, reachedIn, reachOfRuns } from "./reach.ts";
import { type Order, topicOf } from "./standing.ts";

/** A built-in rule never fires on a dry run, and neither does an order. */
const PATTERNS = {
  push: ["git push !-n|--dry-run", "git subtree push", "git send-pack"],
  commit: ["git commit !--dry-run", "git cherry-pick|revert !-n|--no-commit|--abort|--quit", "git am !--abort|--quit"],
};

const reasonOf = (order: Order): string => `It breaks the order not to ${topicOf(order)}: "${order.quote}"`;

/** Orders not to push or commit, as rules for the analyser, which finds the program inside wrappers and scripts. */
export function rulesOf(orders: readonly Order[]): ModuleConfig<"gate">["customRules"] {
  return orders.flatMap((order) =>
    (order.kind === "path" ? [] : PATTERNS[order.kind]).map((pattern) => ({
      id: `orders.${order.kind}`,
      outcome: "confirm" as const,
      pattern,
      reason: reasonOf(order),
    })),
  );
}

/** Nothing says what an unknown tool does with an argument, so any that is a protected path counts. */
function reachOfTool(call: ToolCall, { cwd, home }: Place): Reach {
  const names = stringsIn(call.input).flatMap(([name, text]) => (CODE_ARGUMENT.test(name) ? namesIn(text) : [text]));
  const paths = names.filter((name) => name !== "" && name.length < PATH_CHARS && !name.includes("\n"));
  const located = paths.map((path) => locate(path.replace(/^(@|file:\/\/)/, ""), cwd, home));
  return { trees: [], paths: located, globs: [] };
}

function reachOf(call: ToolCall, analysis: Analysis, place: Place): Reach {
  const file = pathOf(call, place);
  if (file !== undefined) return { trees: [], paths: accessOf(call) === "write" ? [file] : [], globs: [] };
  const isOpaque = analysis.parts.some(({ rule }) => rule === "unknown-tool" || rule === "tools.destructive");
  const known = reachOfRuns(analysis, place);
  return isOpaque ? { ...known, paths: [...known.paths, ...reachOfTool(call, place).paths] } : known;
}

function pathBreaches(reach: () => Reach, patterns: readonly string[], orders: readonly Order[], place: Place): Part[] {
  const onPaths = orders.filter((order) => order.kind === "path");
  if (patterns.length + onPaths.length === 0) return [];
  const found = reach();
  const reached = (pattern: string): string[] => reachedIn(protectedBy(pattern, place), found, place);
  const ofConfig = patterns.flatMap((pattern) =>
    reached(pattern).map((target): Part => {
      const reason = `It can change ${pattern}, which is protected.`;
      return { words: [], outcome: "block", rule: "orders.protected", reason, target };
    }),
  );
  const ofPrompts = onPaths.flatMap((order) =>
    reached(order.path).map((path): Part => {
      const target = `${path} (prompt ${order.prompt})`;
      return { words: [], outcome: "confirm", rule: "orders.path", reason: reasonOf(order), target };
    }),
  );
  return [...ofConfig, ...ofPrompts];
}

/** The analysis with a part for each breach. They come first, so that the dialog names them before a rule as grave. */
export function withBreaches(
  analysis: Analysis,
  call: ToolCall,
  place: Place,
  protectedPaths: readonly string[],
  orders: readonly Order[],
): Analysis {
  if (protectedPaths.length + orders.length === 0) return analysis;
  const { weightOf } = shell();
  const orderOf = ({ rule }: Part): Order | undefined => orders.find(({ kind }) => rule === `orders.${kind}`);
  // The target names the prompt, so that "for the session" does not cover an order that is given again.
  const ofGit = analysis.parts.flatMap((part) => {
    const order = orderOf(part);
    return order ? [{ ...part, target: `your order in prompt ${order.prompt}` }] : [];
  });
  const own = { ...analysis, parts: analysis.parts.filter((part) => !orderOf(part)) };
  const breaches = [...pathBreaches(() => reachOf(call, own, place), protectedPaths, orders, place), ...ofGit];
  if (breaches.length === 0) return analysis;
  const parts = [...breaches, ...own.parts];
  const { outcome, rule, reason, alternative } = parts.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
  return { ...analysis, outcome, rule, reason, alternative, parts };
}

/** The orders as the classifier reads them. */
export function orderTexts(protectedPaths: readonly string[], orders: readonly Order[]): string[] {
  return [...new Set(orders.map(({ quote }) => quote)), ...protectedPaths.map((path) => `Do not change ${path}`)];
}
