import * as fc from "fast-check";
import { expect, test } from "vitest";
import { reportLines } from "../../src/reports/lines.ts";

test("a table fits the screen and loses no cell, and in a pipe keeps a row to a line", async () => {
  const sizes = fc.array(fc.integer({ min: 0, max: 24 }), { minLength: 1, maxLength: 12 });
  const property = fc.property(sizes, fc.nat(12), fc.nat(200), (lengths, codeAt, codeChars) => {
    const words = (row: string) => lengths.map((length, at) => `${row}${at}.${"x".repeat(length)}`);
    const head = words("h").toSpliced(codeAt, 0, "command");
    const rows = ["a", "b"].map((row) =>
      words(row).toSpliced(codeAt, 0, { code: `run-${row} ${"y".repeat(codeChars)}` }),
    );
    const report = { name: "", headline: [], parts: [{ title: "T", head, rows }] };
    const lines = reportLines(report, 80);
    expect(lines.filter(({ length }) => length > 80)).toEqual([]);
    for (const word of [...["h", "a", "b"].flatMap(words), "run-a", "run-b"]) expect(lines.join()).toContain(word);
    expect(reportLines(report)).toHaveLength(5);
  });
  await fc.assert(property, { seed: 1 });
});
