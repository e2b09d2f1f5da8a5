// Picks the windows that are worth a request, by the words that they share with the goal.
import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import { textOf, type Window } from "./windows.ts";

/** `parseHTTPHeader2` and `parse_http_header` both give `parse`, `HTTP` and `Header`. */
const WORD = /\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+/gu;
/** The index is built in steps of this many windows, so that Pi's screen goes on. */
const STEP_WINDOWS = 200;
const PATH_WEIGHT = 2;

const wordsIn = (text: string): string[] => text.match(WORD) ?? [];

/** The best `most` windows by BM25, in their own order, and the rest. Where too few share a word, the first fill up. */
export async function shortlist(
  goal: string,
  windows: readonly Window[],
  most: number,
): Promise<{ chosen: Window[]; unrated: Window[] }> {
  if (windows.length <= most) return { chosen: [...windows], unrated: [] };
  const wanted = new Set(wordsIn(goal).map((word) => stemmer(word)));
  const stems = new Map<string, string>();
  // Only the goal's words are indexed, which keeps the index small in any repository.
  const termOf = (word: string): string | null => {
    const stem = stems.get(word) ?? stemmer(word);
    stems.set(word, stem);
    return wanted.has(stem) ? stem : null;
  };
  const index = new MiniSearch<number>({
    fields: ["path", "text"],
    extractField(at, field) {
      const window = windows[at] as Window;
      if (field === "id") return at;
      return field === "path" ? window.sheet.path : textOf(window);
    },
    tokenize: wordsIn,
    processTerm: termOf,
  });
  await index.addAllAsync([...windows.keys()], { chunkSize: STEP_WINDOWS });
  const ranked = index.search(goal, { boost: { path: PATH_WEIGHT } }).map(({ id }): number => id);
  const best = new Set(ranked.slice(0, most));
  for (let at = 0; best.size < most; at++) best.add(at);
  const chosen = windows.filter((_, at) => best.has(at));
  return { chosen, unrated: windows.filter((_, at) => !best.has(at)) };
}

/** What a report says of the windows that no model saw. */
export function unratedLines(unrated: readonly Window[]): string[] {
  if (unrated.length === 0) return [];
  const files = new Set(unrated.map(({ sheet }) => sheet)).size;
  return [
    `Not rated: ${unrated.length} stretches of ${files} files, which share fewer words with the goal. Use other words or a narrower path to reach them.`,
  ];
}
