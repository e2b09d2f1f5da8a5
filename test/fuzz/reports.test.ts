// What the reports and the viewer read from outside: a damaged session, and the words that it keeps of a dialog.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { titleOfSession } from "../../src/inspector/offers.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { audit } from "../../src/reports/audit/audit.ts";
import { auditReport } from "../../src/reports/audit/parts.ts";
import { reportLines } from "../../src/reports/lines.ts";
import { SessionTexts } from "../../src/reports/subjects.ts";
import { WORDS_ENTRY } from "../../src/reports/words.ts";
import { makeSandbox } from "../support/sandbox.ts";
import { eventfulRecording } from "../support/sessions.ts";
import { damagedJson, runs } from "./damage.ts";

test("a session with a damaged line is audited or named, and its report is printed", { timeout: 300_000 }, async () => {
  const { home, remove } = makeSandbox();
  onTestFinished(remove);
  const file = join(home, "session.jsonl");
  const host = { place: { home, cwd: home, root: home, agentDir: join(home, "agent") }, env: {}, session: { id: "" } };
  const words = { type: "custom", customType: WORDS_ENTRY, data: { format: 1, about: "call", text: "It deletes." } };
  const lines = [...eventfulRecording().text().trim().split("\n").slice(0, 8), JSON.stringify(words)];
  const sessions = fc.nat(lines.length - 1).chain((at) => {
    return damagedJson(JSON.parse(lines[at])).map((line) => lines.with(at, line.replaceAll("\n", "")).join("\n"));
  });
  const property = fc.asyncProperty(sessions, async (text) => {
    writeFileSync(file, text);
    const troubles: string[] = [];
    const report = await audit([file], { config: resolveConfig(), host, onTrouble: (each) => troubles.push(each) });
    expect([report.sessions + report.skipped.length, troubles]).toEqual([1, []]);
    expect(reportLines(auditReport(report), 80).join("\n")).not.toMatch(/NaN|Infinity/);
    expect((await titleOfSession(file)) !== undefined).toBe(report.sessions === 1);
    const texts = new SessionTexts(file);
    await texts.catchUp();
    for (const said of texts.words.values()) expect(said).toBeTypeOf("string");
  });
  await fc.assert(property, runs(20));
});
