// What makes two results the same for a loop.

import { linesOf } from "../../host/outcomes/outcomes.ts";
import { LIMITS } from "../../policy/limits.ts";
import { reportsFailure } from "../../workers/failures.ts";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gi");

/** A blank line, or one of Pi's own. */
export const NO_CONTENT: RegExp = /^$|^\(no output\)$|^Command exited with code|^\[(?:Showing lines|\d+ more lines)/;
const LINE_NUMBER = /^\s*\d+[:\t→]/;
const TIMES = anyOf(
  /(?:\b|T)\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?|\btime: +\d\d:\d\d(?:\.\d+)?(?!:)|\b1\d{9}(?:\d{3})?\b|duration_ms:? [\d.]+/,
  /\b\d{1,9}(?:[.,]\d{1,9})? ?(?:[mµnu]?s|secs?|seconds?|m|min|minutes?|[KM]i?B|\w{1,12}\/s)\b/,
  /\d{1,4} actionable tasks?: .{0,80}/,
);
/** Pi and pi-jev save a long output under a new name each time. */
const POINTERS = /Full output: [^\]\n]{1,500}\]|\[pi-jev[: ][^\]\n]{1,500}\]/g;
const BY_CHANCE = anyOf(
  /\b(?:pid|process|goroutine|thread|worker|seed|port)(?: id)?[ :=#]{1,3}\d+|\(node:\d+\)|\w\[\d{3,7}\]|==\d+==|: +\d{3,7} (?=Killed|Abort|Segm)|\(\d{1,9}\) panicked/,
  /(?:\/tmp|\/var\/folders\/[^\s/]{1,9}\/[^\s/]{1,60}\/T|\\Temp)[/\\](?:pytest-of-\w{1,40}\/)?[^\s/\\:'"]{1,200}|\btmp[.\w-]{6,40}/,
  /(?:\b0x|\w@)[\da-f]{6,16}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|(?:localhost|127\.0\.0\.1):\d{5}\b/,
);

/** A check or a failure differs by chance from run to run. Elsewhere, a changing clock may be what is being watched. */
export function stableResult(output: string, variesByChance: boolean): string {
  const text = output.replace(POINTERS, "");
  return variesByChance ? text.replace(TIMES, "").replace(BY_CHANCE, "") : text;
}

/** What a failure comes to, whichever lines and values it names this time. */
export function errorIn(output: string): string {
  const lines = linesOf(stableResult(output, true));
  const failures = lines.filter(reportsFailure);
  return (failures.length > 0 ? failures : lines).join("\n").replace(/\b\d+\b/g, "0");
}

/** The lines that the agent has been shown since it last did anything but look. */
export class Sight {
  readonly #lines = new Set<string>();

  forget(): void {
    this.#lines.clear();
  }

  /** Takes what a read shows, and tells whether it had all been seen. */
  hasSeen(output: string): boolean {
    if (this.#lines.size > LIMITS.watchedLines) this.forget();
    const known = this.#lines.size;
    const lines = linesOf(output).filter((line) => !NO_CONTENT.test(line));
    for (const line of lines) this.#lines.add(line.replace(LINE_NUMBER, "").trim());
    return lines.length > 0 && this.#lines.size === known;
  }
}
