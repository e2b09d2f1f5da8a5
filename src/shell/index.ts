import { resolve } from "node:path";
import type { Analysis, LocalPolicy, Place } from "./analysis.ts";
import { NO_POLICY } from "./custom.ts";
import { PastLimit } from "./limits.ts";
import { hasDrive, mapPlace, normal, portable } from "./links.ts";
import { hasMark } from "./marks.ts";
import { judgePatch } from "./patches.ts";
import type { Project, Written } from "./project.ts";
import { foreignScope, resolveIn, type Scope, scopeAt } from "./scope.ts";
import { Survey } from "./survey.ts";
import { findingsOn, note, report } from "./touches.ts";
import { Walker } from "./walk.ts";

export { NO_POLICY } from "./custom.ts";
export { packagesInCode, packagesMentionedIn } from "./forms.ts";
export { mergesOnForge, pushOf, spelledPush, switchOf } from "./programs/git-requests.ts";
export { RULES } from "./rules/index.ts";
export { isStop, weightOf } from "./survey.ts";

function surveyAt(place: Place, policy: LocalPolicy, project?: Project): Survey {
  const absolute = (path: string): string => {
    const isAbsolute = path.startsWith("/") || hasDrive(path);
    return normal(portable(isAbsolute ? path : resolve(path)));
  };
  return new Survey(mapPlace(place, absolute), policy, project);
}

/** How a command comes to run, where that is not by Pi's `bash` tool alone. */
export interface Circumstances {
  /** What earlier calls are about to put into files. */
  written?: Written | undefined;
  /** The folder that it starts in, as the call spells it. */
  folder?: string | undefined;
  /** It runs on another machine. */
  isElsewhere?: boolean | undefined;
}

/** The shell as the user's prefix leaves it. The prefix is theirs, so nothing in it is judged. */
function afterPrefix(prefix: string, { place, project }: Survey, start: Scope): readonly Scope[] {
  const survey = new Survey(place, NO_POLICY, project);
  survey.isInPrefix = true;
  const { scopes } = new Walker(survey).script(prefix, start);
  return scopes.length > 0 ? scopes : [start];
}

function expandHome(path: string, { place }: Survey): string {
  return path.replace(/^~(?=$|[\\/])/, () => place.home);
}

function startOf(survey: Survey, { folder, isElsewhere }: Circumstances): Scope {
  if (isElsewhere) return foreignScope();
  const scope = scopeAt(survey.place, survey.project.isSet("TMPDIR"));
  return folder === undefined ? scope : { ...scope, cwd: resolveIn(scope, expandHome(folder, survey)) };
}

/** Runs `work`. What it could not get through is asked about. */
function surveyed(survey: Survey, source: string, scope: Scope, work: () => void): Analysis {
  try {
    work();
  } catch (error) {
    if (!(error instanceof PastLimit || error instanceof RangeError)) survey.unknown([], "analysis-failed");
    survey.unread([]);
  }
  return survey.conclude(source, scope);
}

/** Judges a shell command by local rules. Never throws. */
export function analyseCommand(
  command: string,
  place: Place,
  policy: LocalPolicy,
  project?: Project,
  circumstances: Circumstances = {},
): Analysis {
  const survey = surveyAt(place, policy, project);
  const start = startOf(survey, circumstances);
  for (const [path, text] of circumstances.written ?? []) survey.wrote(path, text);
  // A model that writes CRLF means LF, and `--hard\r` must not slip by.
  const source = command.replaceAll("\r\n", "\n");
  return surveyed(survey, source, start, () => {
    if (source.includes("\0") || hasMark(source)) survey.unknown([], "unparsed");
    // Bash runs a substitution in an array index even from inside quotes, wherever it reads the text as a number.
    if (/\w\[[^\]\n]{0,80}\$\(/.test(source)) survey.unknown([], "unseen-code");
    const walker = new Walker(survey);
    for (const scope of place.shellPrefix ? afterPrefix(place.shellPrefix, survey, start) : [start])
      walker.script(source, scope);
    for (const judge of survey.uncalled.values()) judge();
    for (const code of survey.traps) walker.script(code, start);
  });
}

/** Judges the changes that a patch makes. Never throws. */
export function analysePatch(
  patch: string,
  place: Place,
  policy: LocalPolicy,
  project?: Project,
  circumstances: Circumstances = {},
): Analysis {
  const survey = surveyAt(place, policy, project);
  const scope = startOf(survey, circumstances);
  const words = ["apply_patch"];
  survey.runOf(words, scope).input = patch;
  return surveyed(survey, patch, scope, () => {
    if (!judgePatch({ survey, words, scope }, patch)) survey.unknown(words, "unparsed");
  });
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
  const scope = scopeAt(survey.place);
  const words = [path];
  const actor = { survey, words, scope };
  const target = resolveIn(scope, expandHome(path, survey));
  const changes = content === undefined ? "edit" : "replace";
  Object.assign(survey.runOf(words, scope), { onlyReads: access !== "write", input: content });
  if (access !== "list") note(actor, { kind: access === "write" ? changes : "read", path: target, text: content });
  if (access === "write") survey.routine(words, "works");
  const act = access === "search" ? "read-tree" : access;
  for (const finding of act === "list" ? [] : findingsOn(actor, act, target)) {
    // The shield masks what `read` finds in the project's `.env`, and restores it in an edit.
    if (finding && !(finding === "may-hold-secrets" && access === "read")) report(actor, finding, target);
  }
  return survey.conclude(path, scope);
}
