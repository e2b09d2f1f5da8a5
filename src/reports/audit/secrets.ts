import type { ToolCall } from "../../host/host.ts";
import type { FileEntry } from "../../store/session-file.ts";
import { type Excerpts, textOfEntry } from "../excerpts.ts";
import { describeCall } from "./findings.ts";
import { addSecret, type Found } from "./found.ts";
import type { SecretFinding, Spot } from "./report.ts";

/** The text of one line of a session file. */
export interface Stretch extends Pick<SecretFinding, "line" | "in"> {
  text: string;
  /** The call that gave this output. */
  call?: ToolCall | undefined;
}

const HOLDERS: Partial<Record<FileEntry["kind"], string>> = {
  user: "a prompt",
  assistant: "a reply or a call",
  result: "a tool's output",
  compaction: "a summary",
};

/** What stands before a value: `KEY=`, `"key": "`, `Authorization: Bearer ` or `URL=postgres://user:`. */
const ASSIGNMENT = /(?<![\w./-])-{0,2}([A-Za-z_][\w.-]*)["']? *[:=] *["']?(?:(?:Bearer|Basic) |[a-z+]+:\/\/[^\s:]*:)?$/;
const ASSIGNMENT_CHARS = 120;

function nameOf(value: string, text: string): string | undefined {
  const start = text.indexOf(value);
  return ASSIGNMENT.exec(text.slice(Math.max(0, start - ASSIGNMENT_CHARS), start))?.[1];
}

export function stretchOf(entry: FileEntry, call?: ToolCall): Stretch {
  return { text: textOfEntry(entry), line: entry.line, call, in: HOLDERS[entry.kind] ?? "another entry" };
}

/** Few entries hold a secret, so they are searched together first, and one by one only after a hit. */
export async function findSecrets(
  stretches: readonly Stretch[],
  session: Omit<Spot, "line">,
  excerpts: Excerpts,
  found: Found,
): Promise<void> {
  const together = await excerpts.locate(stretches.map(({ text }) => text).join("\n"));
  if (together?.length === 0) return;
  for (const { text, line, in: holder, call } of stretches) {
    const located = await excerpts.locate(text);
    if (!located) {
      found.counts.shield.unscanned++;
      found.mayLackSecrets = true;
    }
    // Pi keeps a second copy of many outputs in the same entry.
    for (const [value, kind] of new Map(located?.map(({ value, kind }) => [value, kind]))) {
      const subject = call ? describeCall(call) : "";
      const secret = { ...session, line, in: holder, kind, subject, times: 1, name: nameOf(value, text) };
      // A slice would keep the whole text alive.
      addSecret(found, structuredClone(value), structuredClone(secret));
    }
  }
}
