// The one reading of a call, from which every module learns what the call does.
import { locate } from "../policy/paths.ts";
import type { Analysis, LocalPolicy, Place } from "../shell/analysis.ts";
import { asBash } from "../shell/powershell.ts";
import type { Written } from "../shell/project.ts";
import { accessOf, BASH, changeIn, commandOf, isOwnTool, isShell, isWrapper, pathOf } from "./calls.ts";
import type { ToolCall } from "./host.ts";
import { shell } from "./shell.ts";
import { type Intent, intentOf } from "./tool-arguments.ts";

export interface Reading extends Analysis {
  /** It is a guess, from the arguments of a tool that we do not know or from another shell's language. It may only add caution. */
  isInferred: boolean;
  /** The shell command, if it is one. */
  command: string | undefined;
}

const LOOKS: Readonly<Record<string, "list" | "search">> = { ls: "list", find: "list", grep: "search" };

function readIntent(intent: Intent, place: Place, policy: LocalPolicy, written?: Written): Analysis {
  const { analyseCommand, analysePatch, analysePath } = shell();
  const { folder = ".", isElsewhere } = intent;
  // Only Pi's own `bash` runs the prefix.
  const plain = { ...place, shellPrefix: undefined };
  if (intent.does === "run") return analyseCommand(intent.command, plain, policy, { folder, isElsewhere, written });
  if (intent.does === "patch") return analysePatch(intent.patch, plain, policy, { folder, isElsewhere });
  const path = locate(intent.path, locate(folder, place.cwd, place.home), place.home);
  return analysePath("write", path, plain, policy, intent.content);
}

function readFileTool(call: ToolCall, place: Place, policy: LocalPolicy): Analysis | undefined {
  const [access, path] = [accessOf(call), pathOf(call, place)];
  if (!access || !path) return undefined;
  const change = changeIn(call);
  const content = "content" in change ? change.content : undefined;
  return shell().analysePath(LOOKS[call.tool] ?? access, path, place, policy, content);
}

function inferIntent(call: ToolCall): Intent | undefined {
  if (isOwnTool(call) || isWrapper(call)) return undefined;
  if (!isShell(call)) return intentOf(call);
  const command = commandOf(call);
  return command === undefined ? undefined : { does: "run", command: asBash(command), folder: ".", isElsewhere: false };
}

/**
 * Undefined for a call whose arguments show nothing. `written` is what earlier calls of the same message are about to
 * put into files. The policy changes the judgments, and never the effects.
 */
export function readCall(call: ToolCall, place: Place, policy?: LocalPolicy, written?: Written): Reading | undefined {
  const isKnown = call.tool === BASH || accessOf(call) !== undefined;
  const intent = isKnown ? undefined : inferIntent(call);
  if (!isKnown && !intent) return undefined;
  const rules = policy ?? shell().NO_POLICY;
  if (intent) {
    const command = intent.does === "run" ? intent.command : undefined;
    return { ...readIntent(intent, place, rules, written), isInferred: true, command };
  }
  const command = commandOf(call);
  const analysis =
    command === undefined
      ? readFileTool(call, place, rules)
      : shell().analyseCommand(command, place, rules, { written });
  return analysis && { ...analysis, isInferred: false, command };
}

/** Whether a call is known, and not only thought, to change nothing. */
export function isReadOnly(reading: Reading | undefined): boolean {
  return reading !== undefined && !reading.isInferred && reading.traits.readOnly;
}

/** False for a call that is known to change no file. The calls inside a wrapper count by themselves. */
export function mayChangeFiles(call: ToolCall, place: Place): boolean {
  if (accessOf(call)) return accessOf(call) === "write";
  if (isOwnTool(call) || isWrapper(call)) return false;
  return !isReadOnly(readCall(call, place));
}
