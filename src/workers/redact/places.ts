// Searches that try a pattern only where it can start.
import { remembering } from "../remembering.ts";

/**
 * What a global search would find, given every place where a match can start, in order. The pattern is sticky. As in
 * such a search, a caller may move its `lastIndex` on.
 */
export function* matchesAt(text: string, places: readonly number[], pattern: RegExp): Generator<RegExpExecArray> {
  let searched = 0;
  for (const place of places) {
    if (place < searched) continue;
    pattern.lastIndex = place;
    const match = pattern.exec(text);
    if (!match) continue;
    yield match;
    searched = pattern.lastIndex;
  }
}

/** Where the matches of a global pattern start. With a lookahead, that includes those that overlap. */
export function startsOf(text: string, pattern: RegExp): number[] {
  return Array.from(text.matchAll(pattern), ({ index }) => index);
}

export function placesOf(text: string, character: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) places.push(at);
  return places;
}

/** Where `^` matches under the flag `m`. */
const lineStarts = remembering((text) => {
  const [feeds = [], ...others] = ["\n", "\r", "\u2028", "\u2029"].map((character) => placesOf(text, character));
  const breaks = feeds.concat(...others);
  if (breaks.length > feeds.length) breaks.sort((a, b) => a - b);
  return [-1].concat(breaks).map((at) => at + 1);
});

/** The matches of a sticky pattern at the starts of lines. A search for `^` would try every character. */
export function matchesAtLineStarts(text: string, pattern: RegExp): Generator<RegExpExecArray> {
  return matchesAt(text, lineStarts(text), pattern);
}

/** The lines that hold a character, each with where it starts. */
export function* linesWith(text: string, character: string): Generator<[line: string, start: number]> {
  for (let at = text.indexOf(character); at >= 0; ) {
    const start = text.lastIndexOf("\n", at) + 1;
    const end = text.indexOf("\n", at) + 1 || text.length;
    yield [text.slice(start, end), start];
    at = text.indexOf(character, end);
  }
}
