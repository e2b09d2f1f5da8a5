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

/** The distinct secrets of all the sessions in one audit. */
export class SecretTally {
  readonly #report: AuditReport;
  readonly #excerpts: Excerpts;
  readonly #subjects: Subjects;
  readonly #names = new Map<SecretFinding, string>();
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
      const kinds = new Map(located?.map(({ value, kind }) => [value, kind]));
      for (const [value, kind] of kinds) this.#count(value, kind, stretch, session);
    }
  }

  /** A name is masked like any text, so this waits until every session has given away its secrets. */
  async showNames(): Promise<void> {
    for (const [finding, name] of this.#names) finding.name = await this.#excerpts.show([name], ASSIGNMENT_CHARS);
  }

  #count(value: string, kind: string, { line, in: holder, call, text }: Stretch, session: Omit<Spot, "line">): void {
    const digest = hash("sha256", value);
    const seen = this.#byValue.get(digest);
    if (seen) seen.times++;
    if (seen) this.#noteName(seen, value, text);
    if (seen || this.#byValue.size >= LIMITS.reportSecrets) return;
    const finding = { ...session, line, in: holder, kind, subject: "", times: 1 };
    this.#byValue.set(digest, finding);
    if (++this.#report.shield.secrets > LIMITS.auditFindings) return;
    this.#report.findings.secrets.push(finding);
    this.#noteName(finding, value, text);
    if (call) this.#subjects.set(finding, describeCall(call));
  }

  #noteName(finding: SecretFinding, value: string, text: string): void {
    if (this.#names.has(finding) || this.#names.size >= LIMITS.auditFindings) return;
    const name = nameOf(value, text);
    // A slice would keep the whole text alive.
    if (name) this.#names.set(finding, structuredClone(name));
  }
}
