import { isFailure } from "../../classifier/provider.ts";
import { LIMITS } from "../../policy/limits.ts";
import { stringsIn } from "../../runtime/context/items.ts";
import type { Workers } from "../../runtime/workers.ts";
import type { FileEntry } from "../../store/session-file.ts";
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

/** Images and a provider's signatures are long runs of random-looking text that hold no secret. */
function isBlob(holder: Record<string, unknown>, key: string): boolean {
  return /^(thinking|thought|text)Signature$/.test(key) || (key === "data" && holder.type === "image");
}

/** The whole entry counts, since a secret is on disk whether or not the model saw it. */
export function stretchOf({ source, line, kind }: FileEntry): Stretch {
  return { text: stringsIn(JSON.parse(source), isBlob).join("\n"), line, in: HOLDERS[kind] ?? "another entry" };
}

/**
 * Few entries hold a secret, so they are scanned together first, and one by one only after a hit. Gives the values
 * that only their place shows to be secrets, which a report must mask wherever else they stand.
 */
export async function findSecrets(
  stretches: readonly Stretch[],
  file: string,
  workers: Workers,
  report: AuditReport,
): Promise<string[]> {
  const { shield, findings } = report;
  const together = await workers.run("locate", { text: stretches.map(({ text }) => text).join("\n") });
  if (!isFailure(together) && together.output.length === 0) return [];
  const values: string[] = [];
  for (const { text, ...place } of stretches) {
    const located = await workers.run("locate", { text });
    if (isFailure(located)) shield.unscanned++;
    if (isFailure(located) || located.output.length === 0) continue;
    // Pi keeps a second copy of many outputs in the same entry, so a kind counts once for each.
    for (const kind of new Set(located.output.map((secret) => secret.kind))) {
      if (++shield.secrets <= LIMITS.auditFindings) findings.secrets.push({ file, ...place, kind });
    }
    const masked = await workers.run("mask", { parts: { texts: [text] }, masks: ["credentials"] });
    if (!isFailure(masked)) for (const { value, memorable } of masked.output.issued) if (memorable) values.push(value);
  }
  return values;
}
