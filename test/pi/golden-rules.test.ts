import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT, writeFiles } from "../support/sandbox.ts";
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
