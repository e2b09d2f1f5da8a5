// What another extension's tool does, as far as its arguments show. Nothing here has been confirmed by anyone.
import { shown } from "../shell/marks.ts";
import type { ToolCall } from "./host.ts";

const COMMAND = ["command", "cmd"];
const FOLDER = ["workdir", "cwd", "working_directory", "workingDirectory", "directory", "dir"];
const PATCH = ["input", "patch", "patchText", "diff"];
const PATH = ["path", "file_path", "filePath", "file"];
const CONTENT = ["content", "file_text"];
const CHANGES = [...CONTENT, "edits", "new_string", "new_str", "newText", "new_text"];
/** An argument that says on which machine or service the tool works. */
const ELSEWHERE =
  /^(?:host(?:name)?|url|server|remote|container|pod|instance|sandbox|owner|repo(?:sitory)?|bucket)(?:_?(?:id|name))?$/i;
/** The words with which a tool's name says what it is. */
const SHELL_WORD = /^(?:exec|execute|bash|sh|shell|terminal|command|cmd|run|local|background|bg|in)$/;
const FILE_WORD = /^(?:write|edit|editor|multiedit|file|replace)$/;
const PATCH_WORD = /^(?:apply|patch|edit)$/;

const wordsOf = (tool: string): string[] => tool.split(/[_-]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
const says = (tool: string, word: RegExp): boolean => wordsOf(tool).some((each) => word.test(each));

export type Intent = { folder: string | undefined; isElsewhere: boolean } & (
  | { does: "run"; command: string }
  | { does: "patch"; patch: string }
  | { does: "write"; path: string; content: string | undefined }
);

function textIn({ input }: ToolCall, names: readonly string[]): string | undefined {
  return names.map((name) => input[name]).find((value) => typeof value === "string");
}

/** A command may come as one text, or as its words. */
function commandIn(call: ToolCall): string | undefined {
  const words = COMMAND.map((name) => call.input[name]).find(Array.isArray);
  return words?.every((word) => typeof word === "string") ? shown(words) : textIn(call, COMMAND);
}

export function folderIn(call: ToolCall): string | undefined {
  return textIn(call, FOLDER);
}

export function intentOf(call: ToolCall): Intent | undefined {
  const names = Object.keys(call.input);
  const where = { folder: folderIn(call), isElsewhere: names.some((name) => ELSEWHERE.test(name)) };
  const [command, patch, path] = [commandIn(call), textIn(call, PATCH), textIn(call, PATH)];
  const hasContent = names.some((name) => CHANGES.includes(name));
  // An editor's `command` is a verb such as `create`.
  if (path !== undefined && hasContent && says(call.tool, FILE_WORD) && !where.isElsewhere)
    return { ...where, does: "write", path, content: textIn(call, CONTENT) };
  // A lone word such as `shutdown` is more likely the tool's own.
  if (command !== undefined && (/\s/.test(command) || says(call.tool, SHELL_WORD)))
    return { ...where, does: "run", command };
  const isPatch = patch !== undefined && says(call.tool, PATCH_WORD) && /^(?:\*\*\* Begin Patch|\+\+\+ )/m.test(patch);
  return isPatch ? { ...where, does: "patch", patch } : undefined;
}

/** Whether all that it shows is what a command printed, or a change did, on this machine. An MCP server may be anywhere. */
export function worksLocally(call: ToolCall): boolean {
  const intent = intentOf(call);
  if (!intent || intent.isElsewhere || call.tool.startsWith("mcp__")) return false;
  if (intent.does !== "run") return intent.does === "patch";
  return wordsOf(call.tool).every((word) => SHELL_WORD.test(word));
}

/** Whether a tool with these parameters can be read at all. */
export function showsIntent(parameters: readonly string[], tool: string): boolean {
  const has = (names: readonly string[]): boolean => parameters.some((name) => names.includes(name));
  const writes = has(PATH) && has(CHANGES) && says(tool, FILE_WORD);
  const patches = has(PATCH) && says(tool, PATCH_WORD);
  return has(COMMAND) || writes || patches;
}
