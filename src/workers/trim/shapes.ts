// Lines that stand out by their shape: the one deletion among a thousand copies, or the rows of a table.
import { LIMITS } from "../../policy/limits.ts";
import { unprefixed } from "./prefix.ts";

interface Row {
  at: number;
  words: string[];
}

/** A word is rare if no more than a few lines have it, and all such lines are a small share of those that begin alike. */
const FEW_LINES = 3;
const RARE_SHARE = 0.1;
const LEAST_ALIKE = 20;
const WORDS_READ = 12;
const CHARS_READ = 400;

/** Two cells of numbers between bars, or a share in a column of its own. */
const TABLE_ROW = /[|│] *[\d.]+%? *[|│] *[\d.]+%? *(?:[|│]|$)|(?: {2}|\t|coverage: )[\d.]+%(?![\])]| *[([|])/;

const asWritten = (word: string): string => word.replace(/\d+/g, "0");

function kindOf(word: string): string {
  if (/^\W?\d/.test(word)) return "number";
  if (/(?:^|\/)\.\w/.test(word)) return "hidden file";
  return /\w/.test(word) ? "name" : word;
}

/** Lines that begin alike are compared at their next word: as it is written, or where that varies freely, by its kind. */
function rareAmong(rows: readonly Row[], place: number): Row[] {
  if (rows.length < LEAST_ALIKE || place >= WORDS_READ) return [];
  for (const shapeOf of [asWritten, kindOf]) {
    const byShape = Map.groupBy(rows, ({ words }) => shapeOf(words[place] ?? ""));
    const groups = [...byShape.values()];
    const rare = groups.filter(({ length }) => length <= FEW_LINES).flat();
    if (rare.length <= rows.length * RARE_SHARE)
      return [...rare, ...groups.flatMap((each) => rareAmong(each, place + 1))];
  }
  return rareAmong(rows, place + 1);
}

/** The lines to keep, within the limits. */
export function standingOut(lines: readonly string[]): number[] {
  const starts = lines.map((line) => unprefixed(line.slice(0, CHARS_READ)).trim());
  const rows = starts.flatMap((line, at) => (line === "" ? [] : { at, words: line.split(/\s+/, WORDS_READ) }));
  const rare = rareAmong(rows, 0).map(({ at }) => at);
  const table = starts.flatMap((line, at) => (TABLE_ROW.test(line) ? at : []));
  return [...rare.slice(0, LIMITS.keptRareLines), ...table.slice(0, LIMITS.keptTableRows)];
}
