import { LIMITS } from "../../policy/limits.ts";
import type { FileEntry } from "../../store/session-file.ts";
import { type Excerpts, textOfEntry } from "../excerpts.ts";
import type { AuditReport, SecretFinding } from "./report.ts";

/** The text of one line of a session file. */
export interface Stretch extends Pick<SecretFinding, "line" | "in"> {
  text: string;
}

const HOLDERS: Partial<Record<FileEntry["kind"], string>> = {
  user: "a prompt",
  assistant: "a reply or a call",
  result: "a tool's output",
  compaction: "a summary",
};

export function stretchOf(entry: FileEntry): Stretch {
  return { text: textOfEntry(entry), line: entry.line, in: HOLDERS[entry.kind] ?? "another entry" };
}

/** Few entries hold a secret, so they are scanned together first, and one by one only after a hit. */
export async function findSecrets(
  stretches: readonly Stretch[],
  file: string,
  excerpts: Excerpts,
  { shield, findings }: AuditReport,
): Promise<void> {
  const together = await excerpts.learn(stretches.map(({ text }) => text).join("\n"));
  if (together?.length === 0) return;
  for (const { text, ...place } of stretches) {
    const kinds = await excerpts.learn(text);
    if (!kinds) shield.unscanned++;
    // Pi keeps a second copy of many outputs in the same entry, so a kind counts once for each.
    for (const kind of kinds ?? []) {
      if (++shield.secrets <= LIMITS.auditFindings) findings.secrets.push({ file, ...place, kind });
    }
  }
}
