// Judges another extension's tool by what the user declared of it, or else by what it says of itself.
import { firstOf } from "../../events/text.ts";
import { accessOf, isOwnTool, isShell, isWrapper } from "../../host/calls.ts";
import type { Host, ToolCall, ToolHints } from "../../host/host.ts";
import { shell } from "../../host/shell.ts";
import { folderIn, showsIntent } from "../../host/tool-arguments.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { valueAt } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { locate } from "../../policy/paths.ts";
import type { Analysis, Judgment, Place } from "../../shell/analysis.ts";
import { shown } from "../../shell/marks.ts";
import { globOf } from "../../shell/pattern.ts";
import { stringsIn } from "./arguments.ts";

type Policy = ModuleConfig<"gate">;

const NAMED_TOOLS = 8;

const UNKNOWN: Judgment = { outcome: "unknown", rule: "unknown-tool", reason: "No local rule covers this tool." };
const HARMLESS: Judgment = { outcome: "allow", rule: "tools.harmless", reason: "You declared the tool harmless." };
const READ_ONLY: Judgment = { outcome: "allow", rule: "tools.read-only", reason: "The tool says that it only reads." };
const DESTRUCTIVE: Judgment = {
  outcome: "confirm",
  rule: "tools.destructive",
  reason: "The tool says that it may delete or overwrite something.",
};

const NO_TRAITS = { checks: false, fetches: false, relays: false, searches: false, waits: false };

function analysisOf(judgment: Judgment, { tool }: ToolCall): Analysis {
  const isAllowed = judgment.outcome === "allow";
  const part = { ...judgment, words: [], ...(judgment.outcome === "confirm" && { target: tool }) };
  const traits = { ...NO_TRAITS, readOnly: isAllowed, isUnderstood: isAllowed };
  return { ...judgment, parts: [part], traits, scripts: [], runs: [], written: new Map() };
}

/** Of equals, the first. */
export function gravestOf<T extends Judgment>(judgments: readonly T[]): T {
  const { weightOf } = shell();
  return judgments.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
}

/** The gravest of several, with the parts and the runs of all. */
function joined(all: Analysis[]): Analysis {
  const parts = all.flatMap((each) => each.parts);
  const runs = all.flatMap((each) => each.runs);
  return { ...gravestOf(all), parts, runs };
}

/** An argument's text or texts, by a name such as `options.file`. Undefined if it is neither. */
function textsAt({ input }: ToolCall, name: string): string[] | undefined {
  const texts = [input[name] ?? valueAt(input, name.split("."))].flat();
  const fits = texts.length > 0 && texts.length <= LIMITS.protectedArguments;
  return fits && texts.every((text) => typeof text === "string") ? texts : undefined;
}

function byDeclaration(declared: Policy["declaredTools"][number], call: ToolCall, place: Place, policy: Policy) {
  const { analyseCommand, analysePath } = shell();
  const folder = folderIn(call);
  const found: Analysis[] = [];
  if (declared.command !== undefined) {
    const words = textsAt(call, declared.command);
    const command = words?.length === 1 ? words[0] : words && shown(words);
    if (command === undefined) found.push(analysisOf(UNKNOWN, call));
    else found.push(analyseCommand(command, { ...place, shellPrefix: undefined }, policy, { folder }));
  }
  if (declared.path !== undefined) {
    const cwd = locate(folder ?? ".", place.cwd, place.home);
    const access = declared.harmless ? "read" : "write";
    const paths = textsAt(call, declared.path);
    if (!paths) found.push(analysisOf(UNKNOWN, call));
    for (const path of paths ?? []) found.push(analysePath(access, locate(path, cwd, place.home), place, policy));
  }
  return found.length > 0 ? found : analysisOf(declared.harmless ? HARMLESS : UNKNOWN, call);
}

function byHints(hints: ToolHints, call: ToolCall, place: Place, policy: Policy): Analysis {
  if (!hints.readOnlyHint) return analysisOf(hints.destructiveHint ? DESTRUCTIVE : UNKNOWN, call);
  // To read a key is no routine, whichever tool does it.
  const paths = stringsIn(call.input).filter(([, text]) => /^[~./][^\n]{0,1024}$/.test(text));
  if (paths.length > LIMITS.protectedArguments) return analysisOf(UNKNOWN, call);
  const reads = paths.map(([, path]) => shell().analysePath("read", path, place, policy));
  // A tool that reads the web also sends its arguments there. In MCP, one that does not say is taken to.
  const own = hints.openWorldHint === false ? READ_ONLY : { ...UNKNOWN, rule: "tools.open-world" };
  return joined([analysisOf(own, call), ...reads]);
}

const isBuiltIn = (call: { tool: string }): boolean => isShell(call) || accessOf(call) !== undefined;

function declarationsOf(name: string, { declaredTools }: Policy): Policy["declaredTools"] {
  return declaredTools.filter(({ tool }) => globOf(tool).test(name));
}

/** `inferred` is the reading of its arguments, if they show anything. A declaration takes its place. */
export function analyseOtherTool(
  call: ToolCall,
  inferred: Analysis | undefined,
  place: Place,
  policy: Policy,
  hints: ToolHints = {},
): Analysis {
  // What Pi's own tools do is known, so no pattern such as `*` can make one harmless.
  const declarations = isBuiltIn(call) ? [] : declarationsOf(call.tool, policy);
  if (declarations.length > 0) return joined(declarations.flatMap((each) => byDeclaration(each, call, place, policy)));
  const own = byHints(policy.toolHints && !isBuiltIn(call) ? hints : {}, call, place, policy);
  if (!inferred) return own;
  // What was only inferred never vouches for a call. So it keeps its effects, and of its judgments those that stop it.
  const stops = inferred.parts.filter(shell().isStop);
  if (stops.length > 0) return joined([{ ...inferred, parts: stops }, own]);
  return { ...own, runs: [...inferred.runs, ...own.runs], scripts: inferred.scripts };
}

/** Names the tools of which neither the arguments, a declaration nor their own word says anything. */
export function unreadToolsNotice(
  tools: readonly { tool: string; parameters: readonly string[] }[],
  policy: Policy,
  { hintsOf }: Pick<Host, "hintsOf">,
): string | undefined {
  const names: string[] = [];
  for (const { tool, parameters } of tools) {
    if (isBuiltIn({ tool }) || isWrapper({ tool }) || isOwnTool({ tool })) continue;
    if (policy.skipTools.includes(tool) || declarationsOf(tool, policy).length > 0) continue;
    const hints = policy.toolHints ? hintsOf?.(tool) : undefined;
    if (!hints?.readOnlyHint && !hints?.destructiveHint && !showsIntent(parameters, tool)) names.push(tool);
  }
  if (names.length === 0) return undefined;
  return `local rules cannot tell what these tools do: ${firstOf(names.sort(), NAMED_TOOLS)}. Only a classifier judges their calls, unless you declare them in modules.gate.declaredTools.`;
}
