// Whose words a text holds: those of the calls behind an output, or the project's own.
import { globSync } from "node:fs";
import { join } from "node:path";
import type { ToolCall } from "../../../host/host.ts";
import { isRecord } from "../../../policy/layers.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Place } from "../../../shell/analysis.ts";
import { entryOf } from "../../../store/session-entries.ts";
import { attempt } from "../../../workspace/disk.ts";
import { commonFolderOf } from "../../../workspace/git-folder.ts";
import { namesIn, readText } from "../../../workspace/tasks/files.ts";
import { isStandingFile } from "./contents.ts";

export interface Output {
  call: ToolCall;
  texts: readonly string[];
  details?: unknown;
  /** The calls that its script made, where their own results are not at hand. */
  nested?: readonly ToolCall[];
}

/** The other packages of a monorepo, and its workflows. */
const NESTED = [
  "{packages,apps,libs,crates,services}/*/{package.json,Cargo.toml,go.mod,pyproject.toml}",
  ".github/workflows/*.{yml,yaml}",
  "gradle/libs.versions.toml",
];
/** Extensions whose tool returns the user's answer. */
const ASKS_USER = /^(?:ask_?user\w*|question|questionnaire)$/i;

function listAt(value: unknown, key: string): unknown[] {
  return isRecord(value) && Array.isArray(value[key]) ? value[key] : [];
}

/** The calls in the transcripts that Pi's subagent extension keeps. Undefined if a transcript is missing. */
function callsOfSubagents(details: unknown): ToolCall[] | undefined {
  const transcripts = listAt(details, "results").map((result) => listAt(result, "messages"));
  if (transcripts.length === 0 || transcripts.some(({ length }) => length === 0)) return undefined;
  return transcripts.flat().flatMap((message) => {
    const entry = entryOf({ type: "message", message });
    if (entry.kind === "result") return entry.nested;
    return entry.kind === "assistant" ? entry.calls : [];
  });
}

export function callsBehind({ call, details, nested = [] }: Output): ToolCall[] {
  if (ASKS_USER.test(call.tool)) return [];
  const delegated = call.tool === "subagent" ? callsOfSubagents(details) : undefined;
  return delegated ?? [call, ...nested];
}

/** The manifests and remotes as they are now, and the file that a call changes. One that cannot be read vouches for nothing. */
export function projectText({ cwd, root }: Place, changed: string | undefined): string {
  const filesIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  const manifests = [...new Set([cwd, root])].flatMap(filesIn).filter(isStandingFile);
  const nested = globSync(NESTED, { cwd: root }).map((path) => join(root, path));
  const remotes = attempt(() => join(commonFolderOf(root), "config"));
  const files = [...manifests.slice(0, LIMITS.originFiles), ...nested.slice(0, LIMITS.originFiles), remotes, changed];
  return files.map((file) => file && readText(file)).join("\n");
}
