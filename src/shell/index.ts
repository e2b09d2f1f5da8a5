import { posix, resolve } from "node:path";
import type { Analysis, LocalPolicy, Place } from "./analysis.ts";
import { checkLostValues } from "./dotenv.ts";
import { PastLimit } from "./limits.ts";
import { hasDrive, mapPlace, portable } from "./links.ts";
import type { Project, Written } from "./project.ts";
import { resolveIn, scopeAt } from "./scope.ts";
import { Survey } from "./survey.ts";
import { findingsOn, report } from "./touches.ts";
import { Walker } from "./walk.ts";

export { NO_POLICY } from "./custom.ts";
export { RULES } from "./rules/index.ts";
export { weightOf } from "./survey.ts";

const surveyAt = (place: Place, policy: LocalPolicy, project?: Project): Survey =>
  new Survey(
    mapPlace(place, (path) => posix.resolve(portable(hasDrive(path) ? path : resolve(path)))),
    policy,
    project,
  );

/** Judges a shell command by local rules. `written` is what earlier calls are about to put into files. Never throws. */
export function analyseCommand(
  command: string,
  place: Place,
  policy: LocalPolicy,
  project?: Project,
  written: Written = new Map(),
): Analysis {
  const survey = surveyAt(place, policy, project);
  for (const [path, text] of written) survey.wrote(path, text);
  try {
    // A model that writes CRLF means LF, and `--hard\r` must not slip by.
    const source = command.includes("\r") ? command.replaceAll("\r\n", "\n") : command;
    if (/[\0\ufdd0-\ufdd4]/.test(source)) survey.unknown([], "unparsed");
    // Bash runs a substitution in an array index even from inside quotes, wherever it reads the text as a number.
    if (/\w\[[^\]\n]{0,80}\$\(/.test(source)) survey.unknown([], "unseen-code");
    const walker = new Walker(survey);
    const scope = scopeAt(survey.place, survey.project.isSet("TMPDIR"));
    walker.script(source, scope);
    for (const judge of survey.uncalled.values()) judge();
    for (const code of survey.traps) walker.script(code, scope);
  } catch (error) {
    if (!(error instanceof PastLimit || error instanceof RangeError)) survey.unknown([], "analysis-failed");
    survey.unread([]);
  }
  return survey.conclude();
}

/** Judges what a file tool does to a path: `list` sees only names, and `search` reads all below it. Never throws. */
export function analysePath(
  access: "read" | "write" | "list" | "search",
  path: string,
  place: Place,
  policy: LocalPolicy,
  project?: Project,
  content?: string,
): Analysis {
  const survey = surveyAt(place, policy, project);
  const target = resolveIn(
    scopeAt(survey.place),
    path.replace(/^~(?=$|[\\/])/, () => survey.place.home),
  );
  if (content !== undefined) checkLostValues(survey, [path], target, content);
  if (access === "write") survey.routine([path], "works");
  const act = access === "search" ? "read-tree" : access;
  for (const finding of act === "list" ? [] : findingsOn(act, target, survey, { foreign: false })) {
    // The shield masks what `read` finds in the project's `.env`, and restores it in an edit.
    if (finding && !(finding === "may-hold-secrets" && access === "read")) report(survey, [path], finding, target);
  }
  return survey.conclude();
}
