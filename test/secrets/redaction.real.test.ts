import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { Redactor } from "../../src/workers/redact/redactor.ts";
import { dataPath } from "../support/data.ts";
import { readCalls } from "../support/recorded-calls.ts";
import { SPEC } from "../support/shapes.ts";

const isMasked = (text: string) => new Redactor(SPEC, ["credentials"]).find(text).length > 0;

test("under 3 in 1,000 files of node_modules get a mask", { timeout: 300_000 }, () => {
  const files = globSync(join(import.meta.dirname, "../../node_modules/**/*.{js,mjs,cjs,ts,mts,cts,md,json}")).filter(
    (file) => statSync(file).isFile() && statSync(file).size <= 2 ** 20,
  );
  const masked = files.filter((file) => isMasked(readFileSync(file, "utf8")));
  console.log(`${masked.length} of ${files.length} files get a mask`);
  expect(files.length).toBeGreaterThan(10_000);
  expect(masked.length / files.length, masked.join("\n")).toBeLessThan(0.003);
});

test("no result of other projects' sessions gets a mask", { timeout: 300_000 }, async () => {
  const texts: string[] = [];
  for (const file of globSync(join(dataPath("real-work"), "*/*.jsonl")))
    for await (const { result } of readCalls(file, LIMITS.logLineChars))
      if (result) texts.push(result.texts.join("\n"));
  expect(texts.length).toBeGreaterThan(12_000);
  expect(texts.filter(isMasked)).toEqual([]);
});
