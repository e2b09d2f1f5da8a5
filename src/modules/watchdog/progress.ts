// Whether a call gets anywhere: what makes two results or two errors the same, and a read a repeat.
import { accessOf, does, pathOf } from "../../host/calls.ts";
import { checksOf, linesOf, ranToItsEnd } from "../../host/outcomes/outcomes.ts";
import { ACT_KINDS, type WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { effectsOf, ownPrograms } from "../../shell/effects.ts";
import { reportsFailure } from "../../workers/failures.ts";
import { filesShownBy } from "../context/instructions.ts";
import type { ReadWork } from "./steps.ts";

type Progress = Pick<WorkStep, "attempt" | "stale" | "advances">;

/** A blank line, or one of Pi's own. */
const NO_CONTENT = /^$|^\(no output\)$|^Command exited with code|^\[(?:Showing lines|\d+ more lines)/;
const LINE_NUMBER = /^\s*\d+[:\t→]/;
/** What Pi and pi-jev add to an output: the name that it is saved under, and a script's time. */
const ADDED = /Full output: [^\]\n]{1,500}\]|\[pi-jev[: ][^\]\n]{1,500}\]|^Wall time [\d.]+ seconds$/gm;
/** A word with a digit, such as a time, an id or a line. A count of failures is none, since it falls as the work gets on. */
const BY_CHANCE = /\b(?=[A-Za-z_]*\d)\w+\b(?! (?:previous )?(?:errors?|fail\w*|problems?)\b)/g;

/** A check or a failure differs by chance from run to run. Elsewhere, a changing clock may be what is being watched. */
export function stableResult(output: string, variesByChance: boolean): string {
  const text = output.replace(ADDED, "");
  return variesByChance ? text.replace(BY_CHANCE, "0") : text;
}

/** What a failure comes to, whichever lines and values it names this time. */
function errorIn(output: string): string {
  const lines = linesOf(stableResult(output, true));
  const failures = lines.filter(reportsFailure);
  return (failures.length > 0 ? failures : lines).join("\n");
}

/** Adds what a read shows to the lines that were seen, and tells whether it had no other. */
function isReread(output: string, seen: Set<string>): boolean {
  const known = seen.size;
  const lines = linesOf(output).filter((line) => !NO_CONTENT.test(line));
  for (const line of lines) seen.add(line.replace(LINE_NUMBER, "").trim());
  return lines.length > 0 && seen.size === known;
}

/** The first words of a command that did work, and ended in an error of its own. A probe is none, and an act has its own record. */
export function setbackIn(work: ReadWork): string | undefined {
  const { reading, runs } = work;
  if (!work.isError || reading?.command === undefined || !ranToItsEnd(work)) return undefined;
  const onlyLooks = reading.traits.readOnly && effectsOf(runs, "poll").length === 0;
  if (onlyLooks || effectsOf(runs, ...ACT_KINDS).length > 0) return undefined;
  const last = ownPrograms(runs).findLast(({ keeps }) => !keeps);
  // A filter that finds nothing ends in an error too, as does a probe after the work.
  const isOwnError = last === ownPrograms(runs).at(-1) && !last?.onlyReads;
  if (!isOwnError && !linesOf(work.output).some(reportsFailure)) return undefined;
  return last?.argv.slice(0, 2).join(" ").slice(0, LIMITS.argumentChars);
}

/** `seen` holds the lines that the agent has been shown since it last did anything but look. */
export function progressOf(work: ReadWork, ok: boolean, isCheck: boolean, seen: Set<string>): Progress {
  const { call, output, observed, reading, runs, place, hash } = work;
  const onlyLooks = accessOf(call) === "read" || reading?.traits.readOnly === true;
  const isSilent = linesOf(output).every((line) => NO_CONTENT.test(line));
  if (!onlyLooks || seen.size > LIMITS.watchedLines) seen.clear();
  const showsFile = ok && onlyLooks && filesShownBy(call, place).length > 0;
  if (showsFile && isReread(output, seen)) return { stale: true };
  // A search or a probe that finds nothing ends in an error, and says none.
  if (ok ? onlyLooks : isSilent && !isCheck && !does(call, "change")) return {};

  const programs = ownPrograms(runs).filter(({ keeps }) => !keeps);
  const check = reading && checksOf(reading)[0]?.label;
  const at = hash(pathOf(call, place) ?? check ?? [call.tool, programs.at(-1)?.argv[0]]);
  // Each way in which an edit misses its file is the same lack of progress.
  if (!ok) return { attempt: { at, error: hash(does(call, "change") ? "" : errorIn(output)) } };
  if (reading?.command === undefined || isCheck) return { attempt: { at } };
  // Nobody sees what a silent program changes elsewhere, as in a queue.
  const changes = observed ? !observed.isEmpty : effectsOf(runs, "append", "delete", "commit").length > 0;
  return { attempt: { at }, ...((changes || isSilent) && { advances: true }) };
}
