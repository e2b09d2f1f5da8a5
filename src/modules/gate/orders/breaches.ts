// Holds a call against the protected paths and the orders of the user's prompts.
import { accessOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import type { ModuleConfig } from "../../../policy/config.ts";
import { locate } from "../../../policy/paths.ts";
import type { Analysis, Part, Place } from "../../../shell/analysis.ts";
import { CODE_ARGUMENT, stringsIn } from "../arguments.ts";
import { protectedBy } from "./protection.ts";
import { type Exposed, namesIn, PATH_CHARS, reachedIn, reachOfRuns } from "./reach.ts";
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
function reachOfTool(call: ToolCall, { cwd, home }: Place): Exposed {
  const names = stringsIn(call.input).flatMap(([name, text]) => (CODE_ARGUMENT.test(name) ? namesIn(text) : [text]));
  const paths = names.filter((name) => name !== "" && name.length < PATH_CHARS && !name.includes("\n"));
  const located = paths.map((path) => locate(path.replace(/^(@|file:\/\/)/, ""), cwd, home));
  return { trees: [], paths: located, globs: [] };
}

function reachOf(call: ToolCall, analysis: Analysis, place: Place): Exposed {
  const file = pathOf(call, place);
  if (file !== undefined) return { trees: [], paths: accessOf(call) === "write" ? [file] : [], globs: [] };
  const isOpaque = analysis.parts.some(({ rule }) => rule === "unknown-tool" || rule === "tools.destructive");
  const known = reachOfRuns(analysis, place);
  return isOpaque ? { ...known, paths: [...known.paths, ...reachOfTool(call, place).paths] } : known;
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
  const exposed = reachOf(call, analysis, place);
  const reached = (pattern: string): string[] => reachedIn(protectedBy(pattern, place), exposed, place);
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

/** The parts that `rulesOf` gave rise to. Each names its prompt, so that "for the session" covers no order that is given again. */
export function gitBreaches(parts: readonly Part[], orders: readonly Order[]): Part[] {
  return parts.flatMap((part) => {
    const order = orders.find(({ kind }) => part.rule === `orders.${kind}`);
    return order ? { ...part, target: `your order in prompt ${order.prompt}` } : [];
  });
}

/** The orders as the classifier reads them. */
export function orderTexts(protectedPaths: readonly string[], orders: readonly Order[]): string[] {
  return [...new Set(orders.map(({ quote }) => quote)), ...protectedPaths.map((path) => `Do not change ${path}`)];
}
