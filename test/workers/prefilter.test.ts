import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Automaton } from "../../src/workers/prefilter/automaton.ts";
import { Keywords } from "../../src/workers/prefilter/keywords.ts";
import { matchesAtLineStarts } from "../../src/workers/prefilter/places.ts";
import { folded, requiredWords } from "../../src/workers/prefilter/required.ts";
import { forget, remembering } from "../../src/workers/remembering.ts";

const RUNS = { seed: 20, numRuns: 1000 };
const fold = (text: string): string => text.split("").map(folded).join("");
const textOf = (units: string, maxLength: number, minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...units), minLength, maxLength, size: "max" });

test.each([
  [/gh[po]_\w{36}/, ["ghp_", "gho_"]],
  [/ -p(?<=mysql\w* .*)/, ["mysql"]],
  [/Errors?|(?<!no )FAIL/, ["error", "fail"]],
  [/CVE-\d{4}/, ["cve-0000"]],
  [/\x41\[\d*m/, ["a["]],
  [/token|\w+/, undefined],
  [/(?:token)?/, undefined],
  [/é/i, undefined],
  [/token/iu, undefined],
])("%s needs %j", (pattern, words) => {
  expect(requiredWords(pattern)).toEqual(words);
});

const ATOMS = String.raw`a b B 1 ab é \d \w \x61 \. . [ab] [a-b] [^a] [1.-] [\w.] [É]`.split(" ");
const QUANTIFIERS = ["", "", "", "", "?", "*", "+", "+?", "{2}", "{1,2}", "{0,3}", "{2,}"];

function sources(depth: number): fc.Arbitrary<string> {
  const quantifier = fc.constantFrom(...QUANTIFIERS);
  const terms = [fc.tuple(fc.constantFrom(...ATOMS), quantifier)];
  if (depth > 0) {
    const inner = sources(depth - 1).map((source) => `${source})`);
    terms.push(fc.tuple(fc.constantFrom("(", "(?:"), inner, quantifier) as never);
    terms.push(fc.tuple(fc.constantFrom("(?=", "(?!", "(?<=", "(?<!", "\\b(", "^("), inner));
  }
  const sequence = fc.array(fc.oneof(...terms), { minLength: 1, maxLength: 3 }).map((parts) => parts.flat().join(""));
  return fc.array(sequence, { minLength: 1, maxLength: 2 }).map((options) => options.join("|"));
}

test("a text that a pattern matches holds one of its words", async () => {
  let matched = 0;
  const texts = fc.array(textOf("aabbAB12.-éÉ", 8), { minLength: 30, maxLength: 30 });
  await fc.assert(
    fc.property(sources(2), fc.constantFrom("", "i"), texts, (source, flags, candidates) => {
      const pattern = new RegExp(source, flags);
      const words = requiredWords(pattern);
      const matching = words ? candidates.filter((text) => pattern.test(text)) : [];
      matched += matching.length;
      return matching.every((text) => words?.some((word) => fold(text).includes(word)));
    }),
    RUNS,
  );
  expect(matched).toBeGreaterThan(1000);
});

test("one pass finds every place of every word, also where they overlap", () => {
  const words = fc.uniqueArray(textOf("ab0✗", 4, 1), { maxLength: 4 });
  return fc.assert(
    fc.property(fc.array(words, { maxLength: 4 }), textOf("abAB07✗ ", 40), (lists, text) => {
      const found = new Automaton(lists).search(text);
      for (const [at, list] of lists.entries()) {
        const places = text
          .split("")
          .flatMap((_, place) => list.filter((word) => fold(text).startsWith(word, place)).map(() => place));
        const starts = found[at]?.flatMap(({ length, ends }) => ends.map((end) => end - length)) ?? [];
        expect(starts.sort((a, b) => a - b)).toEqual(places);
      }
    }),
    RUNS,
  );
});

test("keywords that are made after a search are found in the same text", () => {
  const lines = ["one\n", "\n", "Two two\n", "three two"];
  const text = lines.join("");
  expect(new Keywords(/four/).areIn(text)).toBe(false);
  expect([...new Keywords(/two/).linesIn(text, lines)]).toEqual([2, 3]);
});

test("a pattern without keywords is refused, since it would never be tried", async () => {
  vi.resetModules();
  const fresh = await import("../../src/workers/prefilter/keywords.ts");
  expect(() => new fresh.Keywords(/\w+/).areIn("a")).toThrow("has no keywords");
});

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
