// Whether a call gets anywhere: what makes two results or two errors the same, and a read a repeat.
import { accessOf, does, pathOf } from "../../host/calls.ts";
import { checksOf } from "../../host/outcomes/checks.ts";
import { linesOf } from "../../host/outcomes/outcomes.ts";
import type { Reading } from "../../host/reading.ts";
import type { WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownPrograms } from "../../shell/effects.ts";
import { reportsFailure } from "../../workers/failures.ts";
import type { Work } from "./steps.ts";

type Progress = Pick<WorkStep, "attempt" | "stale" | "advances">;
/** `shows`: it printed the text of a file. */
type Facts = Record<"ok" | "isCheck" | "shows", boolean>;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gi");

/** A blank line, or one of Pi's own. */
const NO_CONTENT = /^$|^\(no output\)$|^Command exited with code|^\[(?:Showing lines|\d+ more lines)/;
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

/** Any number but a count of failures, which falls as the work gets on. */
const VALUE = /\b\d+\b(?! (?:previous )?(?:errors?|fail\w*|problems?)\b)/g;

/** What a failure comes to, whichever lines and values it names this time. */
function errorIn(output: string): string {
  const lines = linesOf(stableResult(output, true));
  const failures = lines.filter(reportsFailure);
  return (failures.length > 0 ? failures : lines).join("\n").replace(VALUE, "0");
}

export class ProgressReader {
  readonly #place: Place;
  readonly #hash: (value: unknown) => string;
  /** The lines that the agent has been shown since it last did anything but look. */
  readonly #lines = new Set<string>();

  constructor(place: Place, hash: (value: unknown) => string) {
    this.#place = place;
    this.#hash = hash;
  }

  forget(): void {
    this.#lines.clear();
  }

  read(work: Work, reading: Reading | undefined, { ok, isCheck, shows }: Facts): Progress {
    const { call, output, observed } = work;
    const onlyLooks = accessOf(call) === "read" || reading?.traits.readOnly === true;
    const isSilent = linesOf(output).every((line) => NO_CONTENT.test(line));
    if (!onlyLooks) this.forget();
    if (onlyLooks && shows && !does(call, "search") && this.#hasSeen(output)) return { stale: true };
    // A search or a probe that finds nothing ends in an error, and says none.
    if (ok ? onlyLooks : isSilent && !isCheck && !does(call, "change")) return {};

    const programs = ownPrograms(reading?.runs ?? []).filter(({ keeps }) => !keeps);
    const check = reading && checksOf(reading)[0]?.label;
    const at = this.#hash(pathOf(call, this.#place) ?? check ?? [call.tool, programs.at(-1)?.argv[0]]);
    // Each way in which an edit misses its file is the same lack of progress.
    if (!ok) return { attempt: { at, error: this.#hash(does(call, "change") ? "" : errorIn(output)) } };
    if (reading?.command === undefined || isCheck) return { attempt: { at } };
    // Nobody sees what a silent program changes elsewhere, as in a queue.
    const changes = observed ? !observed.isEmpty : effectsOf(reading.runs, "append", "delete", "commit").length > 0;
    return { attempt: { at }, ...((changes || isSilent) && { advances: true }) };
  }

  /** Takes what a read shows, and tells whether it had all been seen. */
  #hasSeen(output: string): boolean {
    if (this.#lines.size > LIMITS.watchedLines) this.forget();
    const known = this.#lines.size;
    const lines = linesOf(output).filter((line) => !NO_CONTENT.test(line));
    for (const line of lines) this.#lines.add(line.replace(LINE_NUMBER, "").trim());
    return lines.length > 0 && this.#lines.size === known;
  }
}
