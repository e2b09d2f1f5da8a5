import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as loader from "../../src/policy/load.ts";
import { CHECKOUT } from "../support/sandbox.ts";
import { GOLDEN, rowsOf } from "./golden.ts";
import { sourcesThatSet, valueFromVariable } from "./settings.ts";

test("every key of the first release takes its values, from the files that could set it", () => {
  const refused = rowsOf("settings").filter(({ key, value, from }) => {
    const sources = sourcesThatSet(loader, key, value);
    return !from.every((source) => sources.includes(source));
  });
  expect(refused.map((setting) => JSON.stringify(setting))).toEqual([]);
});

test("every variable of the first release sets its key", () => {
  for (const { name, text, key, value } of rowsOf("variables"))
    expect(valueFromVariable(loader, name, text, key), `${name}=${text}`).toEqual(value);
});

test("its example config loads with no complaint", () => {
  const userFile = join(GOLDEN, "example-config.txt");
  const { errors, warnings, layers } = loader.loadConfig({ userFile, env: {}, home: GOLDEN });
  expect([errors, warnings, layers.user.preset]).toEqual([[], [], "observe"]);
});

test("the package keeps its command and scripts", () => {
  const [{ bin, scripts }] = rowsOf("package");
  const manifest = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  expect(manifest.bin).toMatchObject(bin);
  expect(Object.keys(manifest.scripts)).toEqual(expect.arrayContaining(scripts));
  expect(existsSync(join(CHECKOUT, "jev.schema.json"))).toBe(true);
});
