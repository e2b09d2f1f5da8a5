import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as loader from "../../src/policy/load.ts";
import { RULES } from "../../src/shell/rules/index.ts";
import { CHECKOUT } from "../support/sandbox.ts";
import { goldenOf, RELEASES, rowsOf } from "./golden.ts";
import { sourcesThatSet, valueFromVariable } from "./settings.ts";

test.each(RELEASES)("every key of %s takes its values, from the files that could set it", (release) => {
  const refused = rowsOf(release, "settings").filter(({ key, value, from }) => {
    const sources = sourcesThatSet(loader, key, value);
    return !from.every((source) => sources.includes(source));
  });
  expect(refused.map((setting) => JSON.stringify(setting))).toEqual([]);
});

test.each(RELEASES)("every variable of %s sets its key", (release) => {
  for (const { name, text, key, value } of rowsOf(release, "variables"))
    expect(valueFromVariable(loader, name, text, key), `${name}=${text}`).toEqual(value);
});

test.each(RELEASES)("the example config of %s loads with no complaint", (release) => {
  const userFile = goldenOf(release, "example-config.txt");
  const { errors, warnings, layers } = loader.loadConfig({ userFile, env: {}, home: goldenOf(release) });
  expect([errors, warnings, layers.user.model]).toEqual([[], [], "jev-latest"]);
});

test.each(RELEASES)("the package keeps the command, the scripts and the ids of the rules of %s", (release) => {
  const [{ bin, scripts, rules = [] }] = rowsOf(release, "package");
  const manifest = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  expect(manifest.bin).toMatchObject(bin);
  expect(Object.keys(manifest.scripts)).toEqual(expect.arrayContaining(scripts));
  expect(rules.filter((id) => !RULES.has(id))).toEqual([]);
  expect(existsSync(join(CHECKOUT, "jev.schema.json"))).toBe(true);
});
