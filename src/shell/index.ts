import { resolve } from "node:path";
import type { Analysis, LocalPolicy, Place } from "./analysis.ts";
import { PastLimit } from "./limits.ts";
import { mapPlace, portable } from "./links.ts";
import { scopeAt } from "./scope.ts";
import { Survey } from "./survey.ts";
import { findingsOn, report } from "./touches.ts";
import { Walker } from "./walk.ts";

export { NO_POLICY } from "./custom.ts";
export { RULES } from "./rules/index.ts";
export { weightOf } from "./survey.ts";

const surveyAt = (place: Place, policy: LocalPolicy): Survey =>
  new Survey(
    mapPlace(place, (path) => portable(resolve(path))),
    policy,
  );

/** Judges a shell command by local rules. Never throws. */
export function analyseCommand(command: string, place: Place, policy: LocalPolicy): Analysis {
  const survey = surveyAt(place, policy);
  try {
    // A model that writes CRLF means LF, and `--hard\r` must not slip by.
    const source = command.includes("\r") ? command.replaceAll("\r\n", "\n") : command;
    if (/[\0\ufdd0-\ufdd4]/.test(source)) survey.unknown([], "unparsed");
    // Bash runs a substitution in an array index even from inside quotes, wherever it reads the text as a number.
    if (/\w\[[^\]\n]{0,80}\$\(/.test(source)) survey.unknown([], "unseen-code");
    const walker = new Walker(survey);
    walker.script(source, scopeAt(survey.place));
    for (const judge of survey.uncalled.values()) judge();
    for (const code of survey.traps) walker.script(code, scopeAt(survey.place));
  } catch (error) {
    survey.unknown([], error instanceof PastLimit || error instanceof RangeError ? "too-large" : "analysis-failed");
  }
  return survey.conclude();
}

/** Judges what a file tool does to a path: `list` sees only names, and `search` reads all below it. Never throws. */
export function analysePath(
  access: "read" | "write" | "list" | "search",
  path: string,
  place: Place,
  policy: LocalPolicy,
): Analysis {
  const survey = surveyAt(place, policy);
  const target = portable(
    resolve(
      place.cwd,
      path.replace(/^~(?=$|\/)/, () => place.home),
    ),
  );
  if (access === "write") survey.routine([path], "works");
  const act = access === "search" ? "read-tree" : access;
  for (const finding of act === "list" ? [] : findingsOn(act, target, survey.place, { foreign: false })) {
    // The shield masks what `read` finds in the project's `.env`, and restores it in an edit.
    if (finding && !(finding === "may-hold-secrets" && access === "read")) report(survey, [path], finding, target);
  }
  return survey.conclude();
}
