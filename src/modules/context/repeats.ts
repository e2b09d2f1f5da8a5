// Finds the lines of a new result that the model already has.

import { isDeepStrictEqual } from "node:util";
import { changeOf, commandOf, does, isShell, linesAsked, pathOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { hasPointers, type Repeat } from "../../workers/trim/pointers.ts";
import { linesOf } from "../../workers/trim/select.ts";
import { type Item, type Output, subjectOf } from "./items.ts";

/** A shorter run saves too little to be worth the model's looking back. */
const LEAST_LINES = 8;
const LEAST_CHARS = 400;
/** A run starts and ends with a line that is kept, by which the model finds its place. A lone brace would not do. */
const ANCHOR_CHARS = 8;
const NAME_CHARS = 60;
/** A call that is repeated within this many turns of a pointer is taken to want the text itself. */
export const INSISTING_TURNS: number = 2;

/** What the model had in the request that the calls under way answer. */
export interface Earlier {
  /** Oldest first. */
  items: readonly Item[];
  turn: number;
}

/** A result that has just arrived. */
interface Fresh {
  call: ToolCall;
  lines: readonly string[];
  /** It is what the call asked to see, and not a log. */
  asked: boolean;
  live: boolean;
}

/** The text that an output stands for as a source. For a write, that is in its call. */
export function sourceTextOf({ output, texts, sentTexts }: Item, live: boolean): string {
  if (output && does(output.call, "replace")) return changeOf(output.call);
  return (live ? sentTexts : texts).join("\n");
}

function nameOf({ call }: Output): string {
  // The path or command is the agent's own text, and must not end the pointer's line or its brackets.
  const about = (commandOf(call) ?? writtenPathOf(call) ?? "").replace(/[\s[\]]+/g, " ");
  const short = isShell(call) ? about.slice(0, NAME_CHARS) : about.slice(-NAME_CHARS);
  return `${call.tool} ${short.toWellFormed()}`;
}

/**
 * Whether an earlier output may stand for lines of a new one. What the agent asks to see points only to the same call,
 * or for a whole file to any sight of it: a new range or search is a wish to have just those lines before its eyes.
 */
function mayStandFor(earlier: Output, { call, asked }: Fresh, subject: string, path: string | undefined): boolean {
  if (!asked) return earlier.call.tool === call.tool;
  if (!does(call, "show")) return earlier.subject === subject;
  if (earlier.file?.path !== path) return false;
  const { first, last } = linesAsked(call);
  if (first === 1 && last === Number.POSITIVE_INFINITY) return does(earlier.call, "show", "replace");
  return does(earlier.call, "show") && isDeepStrictEqual(linesAsked(earlier.call), { first, last });
}

/** The outputs that a result may point to, newest first. */
function candidatesFor(fresh: Fresh, { items, turn }: Earlier, place: Place): Item[] {
  const { call, live } = fresh;
  const subject = subjectOf(call, place);
  const path = pathOf(call, place);
  const found: Item[] = [];
  let room = LIMITS.repeatSourceChars;
  for (const item of items.toReversed()) {
    const { output } = item;
    if (!output) continue;
    const isPointer = hasPointers(live ? item.sentTexts : item.texts);
    if (turn - item.turn < INSISTING_TURNS) {
      const insists = isPointer && output.subject === subject;
      // After an edit that did not match, the agent needs the exact text.
      const editFailed = output.failed && does(output.call, "change");
      if (insists || (editFailed && (isShell(call) || pathOf(output.call, place) === path))) return [];
    }
    if (isPointer || !mayStandFor(output, fresh, subject, path)) continue;
    room -= sourceTextOf(item, live).length;
    if (room < 0) break;
    found.push(item);
  }
  return found;
}

interface Source {
  item: Item;
  lines: string[];
}

/** The longest run that starts at a line, among the places where the sources have that line. */
function longestAt(lines: readonly string[], at: number, places: readonly [Source, number][]): Repeat | undefined {
  let best: Repeat | undefined;
  for (const [{ item, lines: theirs }, from] of places) {
    let length = 0;
    while (at + length < lines.length && lines[at + length] === theirs[from + length]) length++;
    if (length < LEAST_LINES || (best && length <= best.to - best.from)) continue;
    best = { from: at, to: at + length, source: { id: item.id, name: nameOf(item.output as Output), from } };
  }
  return best;
}

const isAnchor = (line: string): boolean => line.trim().length >= ANCHOR_CHARS;

/** The runs of lines that can be left out, each between two lines that stay. */
export function repeatsIn(fresh: Fresh, earlier: Earlier, place: Place): Repeat[] {
  const { lines, live } = fresh;
  if (lines.length < LEAST_LINES) return [];
  const candidates = candidatesFor(fresh, earlier, place);
  if (candidates.length === 0) return [];
  const places = new Map(lines.filter(isAnchor).map((line): [string, [Source, number][]] => [line, []]));
  for (const item of candidates) {
    const source = { item, lines: linesOf(sourceTextOf(item, live)) };
    for (const [at, line] of source.lines.entries()) {
      const known = places.get(line);
      if (known && known.length < LIMITS.repeatPlaces) known.push([source, at]);
    }
  }

  const repeats: Repeat[] = [];
  for (let at = 0; at < lines.length; ) {
    const run = longestAt(lines, at, places.get(lines[at] as string) ?? []);
    at = run?.to ?? at + 1;
    if (!run) continue;
    const from = run.from + 1;
    const to = run.from + lines.slice(run.from, run.to).findLastIndex(isAnchor);
    if (lines.slice(from, to).join("").length >= LEAST_CHARS)
      repeats.push({ from, to, source: { ...run.source, from: run.source.from + 1 } });
  }
  return repeats;
}
