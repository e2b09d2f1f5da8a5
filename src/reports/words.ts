// What a dialog said, or which files undo dealt with. A log holds no content, so this is kept in Pi's session, masked.

import * as v from "valibot";
import type { Topics } from "../events/bus.ts";
import type { Workers } from "../host/workers.ts";
import type { SessionEntry } from "../store/session-entries.ts";
import { Excerpts } from "./excerpts.ts";

export const WORDS_ENTRY: string = "jev-words";

export type Words = Pick<Topics["worded"], "about" | "text">;

const WordsSchema = v.object({ format: v.optional(v.literal(1)), about: v.string(), text: v.string() });

/** A line of outside output, which the shield may have withheld. */
const QUOTE = /\n> .*/g;
/** A word that was cut may be half of a secret, which no pattern would find. */
const CUT_WORD = /(?<!\S)\S*\[…cut…\]\S*/g;

export async function masked({ about, text, sources = [] }: Topics["worded"], workers: Workers): Promise<Words> {
  const excerpts = new Excerpts(workers);
  if (sources.length > 0) await excerpts.learn(sources.join("\n"));
  const kept = text.replace(QUOTE, "").replace(CUT_WORD, "…").replace(/:$/gm, "");
  return { about, text: await excerpts.show([kept]) };
}

export function wordsIn(entry: SessionEntry): Words | undefined {
  const data = entry.kind === "custom" && entry.customType === WORDS_ENTRY && entry.data;
  return v.is(WordsSchema, data) ? data : undefined;
}
