// Ways in which a file gets damaged: by a slip of the hand, a bad merge, a full disk or another program.
import * as fc from "fast-check";

/** `PI_JEV_FUZZ_RUNS` lengthens a run, and `PI_JEV_SEED` gives it other inputs. */
export function runs(usual: number) {
  const { PI_JEV_FUZZ_RUNS: count = usual, PI_JEV_SEED: seed = 1 } = process.env;
  return { seed: Number(seed), numRuns: Number(count) };
}

const SYNTAX = [
  ..."\"'`\\{}[]():=,#$%@*&|;\t\n\r \0\ufeff\ud800é",
  "$(",
  "${",
  "{{",
  "}}",
  "<<",
  '"""',
  "\\\n",
  "<<<<<<< ",
];

const place = fc.nat();
const edit: fc.Arbitrary<(text: string) => string> = fc.oneof(
  place.map((at) => (text: string) => text.slice(0, at % (text.length + 1))),
  fc
    .tuple(place, fc.nat(12), fc.oneof(fc.constantFrom("", ...SYNTAX), fc.string({ maxLength: 4 })))
    .map(([at, length, put]) => (text: string) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + put + text.slice(start + length);
    }),
  fc
    .tuple(place, fc.constantFrom(...SYNTAX), fc.constantFrom(1, 1, 1, 2, 3000))
    .map(([at, put, times]) => (text: string) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + put.repeat(times) + text.slice(start);
    }),
  fc.tuple(place, place).map(([from, to]) => (text: string) => {
    const lines = text.split("\n");
    return lines.toSpliced(to % lines.length, 0, lines[from % lines.length]).join("\n");
  }),
);

/** The text cut short, or with characters or lines lost, added or doubled. */
export function damaged(text: string): fc.Arbitrary<string> {
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => edits.reduce((now, each) => each(now), text));
}

const pathsIn = (value: unknown): string[][] =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([name, item]) => [[name], ...pathsIn(item).map((path) => [name, ...path])])
    : [];

/** No string here is a path outside the working folder, since a reader may act on it. */
const wrongValue = fc.constantFrom(undefined, null, true, false, 0, -1, 2, 0.5, 1e300, "", "x", "a\0", [], [null], {});

/** Damaged as text, or still valid JSON with one value missing or wrong. */
export function damagedJson(value: unknown): fc.Arbitrary<string> {
  const mistaken = fc.tuple(fc.constantFrom(...pathsIn(value)), wrongValue).map(([path, wrong]) => {
    const copy = structuredClone(value);
    path.slice(0, -1).reduce((parent, name) => parent[name], copy)[path.at(-1)] = wrong;
    return JSON.stringify(copy);
  });
  return fc.oneof(mistaken, damaged(JSON.stringify(value, null, 1)));
}
