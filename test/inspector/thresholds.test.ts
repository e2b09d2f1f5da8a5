import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MODULES } from "../../src/events/modules.ts";
import { CONDITIONS, keyOf } from "../../src/inspector/thresholds.ts";
import { MACHINES } from "../../src/machines/index.ts";
import { CHECKOUT, filesIn } from "../support/sandbox.ts";

const CONDITION = /\[(?:"([\w.]+)"|[^,[\]]+), "([<>]=?)", "([\w.]+)"\]/g;

function inTables(machine: string) {
  const source = filesIn(join(CHECKOUT, "src/machines", machine)).map((file) => readFileSync(file, "utf8"));
  return [...source.join("\n").matchAll(CONDITION)].map(([, measure, is, key]) => ({ measure, is, key }));
}

test.each(Object.keys(MACHINES))("the viewer holds the %s's measures against the thresholds of its tables", (name) => {
  const [tables, listed] = [inTables(name), CONDITIONS[name] ?? []];
  // A measure whose name is computed is matched by its threshold alone.
  const same = (row, [measure, , key]) => row.key === key && (row.measure ?? measure) === measure;
  expect(tables.filter((row) => !listed.some((condition) => same(row, condition)))).toEqual([]);
  expect(listed.filter((condition) => !tables.some((row) => same(row, condition) && row.is === condition[1]))).toEqual(
    [],
  );
  const module = MODULES.find((each) => each === name) ?? "prune";
  expect(listed.filter(([, , key]) => !keyOf(module, key))).toEqual([]);
});
