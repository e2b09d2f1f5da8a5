// The stake is measured only for plain commands in a row. A wrapper, a variable or a pipe could put them anywhere.
import { existsSync } from "node:fs";
import { shell } from "../../../host/shell.ts";
import { WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import { locate } from "../../../policy/paths.ts";
import type { Analysis, Part, Place } from "../../../shell/analysis.ts";
import { realOf } from "../../../workspace/scan.ts";

export interface Segment {
  text: string;
  /** Without quotes and redirects. */
  words: string[];
  /** The command from this segment on. */
  rest: string;
}

export interface Sequence {
  /** The folder after any `cd` that the command begins with. */
  cwd: string;
  segments: Segment[];
  /** All from the first thing that is not plain. */
  tail: string;
}

const NEXT = /^([^\n;&|]*?)(?: 2>&1)?[ \t]*(&&|\|\||;|\n|$)\s*/;
const NOT_PLAIN = /[$`()<\\#!]/;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
const REDIRECT = /\s\d?>>?\s*\S+/g;
const MOST_CHARS = 4000;

export function sequenceOf(command: string, place: Place): Sequence {
  const sequence: Sequence = { cwd: place.cwd, segments: [], tail: command.trim() };
  while (sequence.tail !== "") {
    const [whole, text = "", joint] = NEXT.exec(sequence.tail.slice(0, MOST_CHARS)) ?? [];
    const hasOpenQuote = /["']/.test(text.replace(WORD, ""));
    if (!whole || whole.length === MOST_CHARS || NOT_PLAIN.test(text) || hasOpenQuote) break;
    const words = (text.replace(REDIRECT, "").match(WORD) ?? []).map((word) =>
      word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
    );
    if (/^(cd|pushd|popd)$/.test(words[0] ?? "")) {
      const folder = words.length === 2 && words[0] === "cd" && locate(words[1] as string, sequence.cwd, place.home);
      if (!folder || sequence.segments.length > 0 || joint === "||" || !existsSync(folder)) break;
      sequence.cwd = realOf(folder);
    } else sequence.segments.push({ text, words, rest: sequence.tail });
    sequence.tail = sequence.tail.slice(whole.length);
  }
  return sequence;
}

export const flagsOf = (words: readonly string[]): string[] =>
  words.filter((word) => /^-./.test(word) && word !== "--");
export const operandsOf = (words: readonly string[]): string[] => words.filter((word) => !word.startsWith("-"));

export const analysed = (command: string, place: Place): Analysis =>
  shell().analyseCommand(command, place, shell().NO_POLICY);
export const weighedIn = ({ parts }: Analysis): Part[] => parts.filter(({ rule }) => WEIGHED_RULES.includes(rule));
