import { hash } from "node:crypto";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { FileEntry } from "../../store/session-file.ts";
import { type Excerpts, textOfEntry } from "../excerpts.ts";
import type { Subjects } from "./findings.ts";
import { describeCall } from "./findings.ts";
import type { AuditReport, SecretFinding, Spot } from "./report.ts";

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

export function stretchOf(entry: FileEntry, call?: ToolCall): Stretch {
  return { text: textOfEntry(entry), line: entry.line, call, in: HOLDERS[entry.kind] ?? "another entry" };
}

/** The distinct secrets of all the sessions in one audit. */
export class SecretTally {
  readonly #report: AuditReport;
  readonly #excerpts: Excerpts;
  readonly #subjects: Subjects;
  readonly #byValue = new Map<string, SecretFinding>();

  constructor(report: AuditReport, excerpts: Excerpts, subjects: Subjects) {
    this.#report = report;
    this.#excerpts = excerpts;
    this.#subjects = subjects;
  }

  /** Few entries hold a secret, so they are scanned together first, and one by one only after a hit. */
  async scan(stretches: readonly Stretch[], session: Omit<Spot, "line">): Promise<void> {
    const together = await this.#excerpts.learn(stretches.map(({ text }) => text).join("\n"));
    if (together?.length === 0) return;
    for (const stretch of stretches) {
      const located = await this.#excerpts.learn(stretch.text);
      if (!located) this.#report.shield.unscanned++;
      // Pi keeps a second copy of many outputs in the same entry.
      const kinds = new Map(located?.map(({ value, kind }) => [hash("sha256", value), kind]));
      for (const [digest, kind] of kinds) this.#count(digest, kind, stretch, session);
    }
  }

  #count(digest: string, kind: string, { line, in: holder, call }: Stretch, session: Omit<Spot, "line">): void {
    const seen = this.#byValue.get(digest);
    if (seen) seen.times++;
    if (seen || this.#byValue.size >= LIMITS.reportSecrets) return;
    const finding = { ...session, line, in: holder, kind, subject: "", times: 1 };
    this.#byValue.set(digest, finding);
    if (++this.#report.shield.secrets > LIMITS.auditFindings) return;
    this.#report.findings.secrets.push(finding);
    if (call) this.#subjects.set(finding, describeCall(call));
  }
}
