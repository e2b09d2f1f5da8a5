import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { gatePage } from "../../scripts/gate-page.ts";
import { RULES } from "../../src/shell/rules/index.ts";

test("docs/gate.md names every rule, and is what `npm run generate` writes", () => {
  const page = readFileSync(new URL("../../docs/gate.md", import.meta.url), "utf8");
  expect(page).toBe(gatePage());
  expect([...RULES.keys()].filter((id) => !page.includes(`| \`${id}\``))).toEqual([]);
});
