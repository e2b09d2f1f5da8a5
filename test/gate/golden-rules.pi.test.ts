import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT, writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { world } from "../support/world.ts";

test.each([
  ["golden", ["protect db/schema.sql", "deny make release", "allow make seed", "order do not commit"]],
  ["another install's", ["protect db/schema.sql", "deny make release", "order do not commit"]],
])("a session's rules and lifted orders of format 1 come back, under the %s key", async (key, expected) => {
  const w = await world({ config: { preset: "guard" } });
  const golden = readFileSync(join(CHECKOUT, "test/golden/session-rules-format-1.jsonl"), "utf8");
  writeFiles(w.home, { "session.jsonl": golden.replace('"/project"', JSON.stringify(w.cwd)) });
  writeFiles(dirname(w.logDir), { key });
  const listed = await w.pi("--session", join(w.home, "session.jsonl")).command("/jev rules");
  const rows = [...listed.matchAll(/^\d+ +(\w+) +(.*?) +\(/gm)].map(([, kind, what]) => `${kind} ${what}`);
  expect(rows).toEqual(expected);
});

test("entries of a later format are named, not applied and left as they are", async () => {
  const w = await world({ config: { preset: "guard" } });
  const golden = readFileSync(join(CHECKOUT, "test/golden/session-rules-format-1.jsonl"), "utf8");
  const later = golden.replace('"/project"', JSON.stringify(w.cwd)).replace('"format":1', '"format":2');
  writeFiles(w.home, { "session.jsonl": later });
  const pi = w.pi("--session", join(w.home, "session.jsonl"));
  expect(await pi.command("/jev rules")).not.toContain("make release");
  expect(pi.notices.join()).toMatch(/later release.*jev-rules/);
  await pi.stop();
  expect(readFileSync(join(w.home, "session.jsonl"), "utf8").startsWith(later)).toBe(true);
});

test("a `!` command is sent as its record of format 1 says", async () => {
  const w = await world({ config: { preset: "guard" } });
  const golden = readFileSync(join(CHECKOUT, "test/golden/session-sent-format-1.jsonl"), "utf8");
  const session = golden.replace('"/project"', JSON.stringify(w.cwd)).replace("FAKE_SECRET", githubToken());
  writeFiles(w.home, { "session.jsonl": session });
  writeFiles(dirname(w.logDir), { key: "golden-key" });
  await w.print(["--session", join(w.home, "session.jsonl"), "Go on."]);
  expect(w.model.seen()).toContain(/<REDACTED:\w+:\w+>/.exec(golden)[0]);
  // Had the record not been read, the command would have been masked and recorded again.
  expect(readFileSync(join(w.home, "session.jsonl"), "utf8").match(/"jev-sent"/g)).toHaveLength(1);
});
