import { expect, test } from "vitest";
import { rulesPage } from "../../scripts/rules-page.ts";
import { RULES } from "../../src/shell/rules/index.ts";

test("docs/rules.md names every rule", () => {
  const page = rulesPage();
  expect([...RULES.keys()].filter((id) => !page.includes(`| \`${id}\``))).toEqual([]);
});
