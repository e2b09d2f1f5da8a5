import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchesAtLineStarts } from "../../src/workers/redact/places.ts";
import { forget, remembering } from "../../src/workers/remembering.ts";

const RUNS = { seed: 20, numRuns: 1000 };
const textOf = (units: string, maxLength: number, minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...units), minLength, maxLength, size: "max" });

test("trying each line's start finds what a search for ^ does", () => {
  return fc.assert(
    fc.property(textOf("aab\n\r\u2028", 30), (text) => {
      const places = (matches: Iterable<RegExpExecArray>) => [...matches].map(({ index }) => index);
      expect(places(matchesAtLineStarts(text, /a\s*b/y))).toEqual(places(text.matchAll(/^a\s*b/gm)));
    }),
    RUNS,
  );
});

test("a large text is remembered past small ones, until it is let go", () => {
  const worked: number[] = [];
  const lengthOf = remembering((text) => worked.push(text.length) && text.length);
  const large = "a".repeat(200_000);
  expect([large, "b", "cc", large].map(lengthOf)).toEqual([200_000, 1, 2, 200_000]);
  forget();
  lengthOf(large);
  expect(worked).toEqual([200_000, 1, 2, 200_000]);
});
