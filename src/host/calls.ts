// What Pi's built-in tools are, for every module that looks at a call.

import { TOOLS } from "../events/modules.ts";
import { isRecord } from "../policy/layers.ts";
import type { Place } from "../shell/analysis.ts";
import type { Change } from "../workers/overwrite.ts";
import type { ToolCall } from "./host.ts";
import { resolveToolPath } from "./tool-paths.ts";

type Named = Pick<ToolCall, "tool">;

/** What each built-in tool does. */
const ACTIONS = {
  bash: "run",
  powershell: "run",
  read: "show",
  ls: "list",
  find: "locate",
  grep: "search",
  edit: "change",
  write: "replace",
  codemode: "wrap",
  tool_search: "wrap",
} as const;

export type Action = (typeof ACTIONS)[keyof typeof ACTIONS];

/** Whether a call is to a built-in tool that does one of these. */
export function does({ tool }: Named, ...actions: Action[]): boolean {
  return Object.hasOwn(ACTIONS, tool) && actions.includes(ACTIONS[tool as keyof typeof ACTIONS]);
}

export const BASH: "bash" = "bash";

export function bashCall(command: string, toolCallId = ""): ToolCall {
  return { toolCallId, tool: BASH, input: { command } };
}

/** Our `read_relevant` takes its path as Pi's read does. */
export function asRead(call: ToolCall): ToolCall {
  return call.tool === "read_relevant" ? { ...call, tool: "read" } : call;
}

/** The lines that a read asks for. */
export function linesAsked({ input }: ToolCall): { first: number; last: number } {
  const first = Number(input.offset) || 1;
  return { first, last: first + (Number(input.limit) || Number.POSITIVE_INFINITY) - 1 };
}

/** The arguments that say what a call is about. */
export function argumentsOf({ input }: Pick<ToolCall, "input">): string[] {
  return [input.command, input.pattern, input.path].filter((part) => typeof part === "string");
}

export function isOwnTool({ tool }: Named): boolean {
  return TOOLS.some((own) => own === tool);
}

/** Whether it only makes other calls, each of which passes through Pi's hooks. */
export function isWrapper(call: Named): boolean {
  return does(call, "wrap");
}

export function isShell(call: Named): boolean {
  return does(call, "run");
}

export function commandOf(call: ToolCall): string | undefined {
  return isShell(call) && typeof call.input.command === "string" ? call.input.command : undefined;
}

/** How a file tool touches its path. Undefined for any other tool. */
export function accessOf(call: Named): "read" | "write" | undefined {
  if (does(call, "change", "replace")) return "write";
  return does(call, "show", "list", "locate", "search") ? "read" : undefined;
}

/** A call's path as the model wrote it. */
export function writtenPathOf({ input }: ToolCall): string | undefined {
  return typeof input.path === "string" ? input.path : undefined;
}

/** The absolute path that a file tool works on. */
export function pathOf(call: ToolCall, place: Place): string | undefined {
  if (!accessOf(call)) return undefined;
  try {
    return resolveToolPath(call.tool, writtenPathOf(call) ?? ".", place);
  } catch {
    return undefined;
  }
}

/** The replacements of an edit, in Pi's present form or its old one. */
export function editsOf({ input }: ToolCall): { oldText: string; newText: string }[] {
  const edits = Array.isArray(input.edits) ? input.edits.filter(isRecord) : [input];
  return edits.flatMap(({ oldText = "", newText }) =>
    typeof oldText === "string" && typeof newText === "string" ? [{ oldText, newText }] : [],
  );
}

export function changeIn(call: ToolCall): Change {
  if (call.tool === "write") return { content: String(call.input.content ?? "") };
  return call.tool === "edit" ? { edits: editsOf(call) } : { command: commandOf(call) ?? "" };
}

/** The text that a write or an edit puts into its file. */
export function changeOf(call: ToolCall): string {
  const texts = [call.input.content, ...editsOf(call).map(({ newText }) => newText)];
  return texts.filter((text) => typeof text === "string").join("\n…\n");
}

/** All that a machine is told of which call it is. */
export function aboutCall({ toolCallId, tool, parentId }: ToolCall): {
  toolCallId: string;
  tool: string;
  nested: boolean;
} {
  return { toolCallId, tool, nested: parentId !== undefined };
}
