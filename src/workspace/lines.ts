// Compares texts by what they say, whatever a formatter has made of them.

/** The spacing and the marks that a formatter changes, and git's conflict markers. */
const LAYOUT = /^(?:<{7}|={7}|>{7}).*|[\s"';,]+/g;
const WORD = /[\p{L}\p{N}_]+/gu;

export type Text = Buffer | undefined;

const keyOf = (line: string): string => line.replace(LAYOUT, "");
const linesIn = (text: Text): string[] => (text?.toString().split("\n") ?? []).filter(keyOf);
const keysIn = (texts: readonly Text[]): Set<string> => new Set(texts.flatMap(linesIn).map(keyOf));

/** The lines of a text that none of the others has. */
export function linesNotIn(text: Buffer, ...others: Text[]): string[] {
  const known = keysIn(others);
  return linesIn(text).filter((line) => !known.has(keyOf(line)));
}

export function linesAlsoIn(lines: readonly string[], others: readonly Text[]): string[] {
  const known = keysIn(others);
  return lines.filter((line) => known.has(keyOf(line)));
}

function wordPairsIn(text: string): string[] {
  const words = text.match(WORD) ?? [];
  return words.slice(1).map((word, at) => `${words[at]} ${word}`);
}

/** Whether most of these lines of `earlier` are in none of the `later` texts. A line that was reworded or wrapped is still there. */
export function dropsMostOf(lines: readonly string[], earlier: Buffer, later: readonly Text[]): boolean {
  const added = later.flatMap((text) => (text ? linesNotIn(text, earlier) : []));
  const addedPairs = new Set(wordPairsIn(added.join("\n")));
  const isReworded = (line: string): boolean => {
    const pairs = wordPairsIn(line);
    return pairs.length > 0 && 2 * pairs.filter((pair) => addedPairs.has(pair)).length >= pairs.length;
  };
  const worded = lines.filter((line) => line.search(WORD) >= 0);
  const kept = new Set(linesAlsoIn(worded, later));
  const dropped = worded.filter((line) => !kept.has(line) && !isReworded(line));
  return 2 * dropped.length > worded.length;
}

/** Whether two texts are made of the same characters, layout and brackets aside. Sorting imports keeps them so. */
export function differsInLayoutOnly(first: Buffer, second: Buffer): boolean {
  const sorted = (text: Buffer): Uint8Array => Buffer.from(text.toString().replace(/[\s"'`;,()]+/g, "")).sort();
  return Buffer.compare(sorted(first), sorted(second)) === 0;
}
