// What Pi's built-in tools are, for every module that looks at a call.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { TOOLS } from "../events/modules.ts";
import { isRecord } from "../policy/layers.ts";
import { locate } from "../policy/paths.ts";
import type { Place, Traits } from "../shell/analysis.ts";
import type { ToolCall } from "./host.ts";
import { shell } from "./shell.ts";

export const OWN_TOOLS: readonly string[] = TOOLS;

export function isShell({ tool }: ToolCall): boolean {
  return tool === "bash" || tool === "powershell";
}

export function commandOf(call: ToolCall): string | undefined {
  return isShell(call) && typeof call.input.command === "string" ? call.input.command : undefined;
}

/** How a file tool touches its path. Undefined for any other tool. */
export function accessOf({ tool }: ToolCall): "read" | "write" | undefined {
  if (tool === "write" || tool === "edit") return "write";
  return ["read", "ls", "grep", "find"].includes(tool) ? "read" : undefined;
}

/** The absolute path that a file tool works on. Pi drops a leading `@`, expands `~` and takes a `file:` URL. */
export function pathOf(call: ToolCall, { cwd, home }: Place): string | undefined {
  if (!accessOf(call)) return undefined;
  const { path } = call.input;
  if (typeof path !== "string") return resolve(cwd);
  const bare = path.replace(/^@/, "").replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ");
  try {
    return bare.startsWith("file://") ? fileURLToPath(bare) : locate(bare, cwd, home);
  } catch {
    // Pi refuses such a URL too.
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

/** The text that a write or an edit puts into its file. */
export function changeOf(call: ToolCall): string {
  const texts = [call.input.content, ...editsOf(call).map(({ newText }) => newText)];
  return texts.filter((text) => typeof text === "string").join("\n…\n");
}

export function traitsOf(call: ToolCall, place: Place): Traits | undefined {
  const command = commandOf(call);
  if (command === undefined) return undefined;
  const { traits } = shell().analyseCommand(command, place, shell().NO_POLICY);
  if (call.tool === "bash") return traits;
  // Read as bash, PowerShell still shows `npm test` or `curl`, but nothing that can be relied on.
  const fetches = traits.fetches || /\b(iwr|irm|Invoke-(WebRequest|RestMethod)|DownloadString)\b/i.test(command);
  const waits = traits.waits || /\bStart-Sleep\b/i.test(command);
  return { ...traits, fetches, waits, readOnly: false, writes: [], isUnderstood: false };
}
