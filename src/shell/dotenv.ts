// The one guard of what a file such as `.env` holds, and git does not: whatever replaces the file comes here.
import { parseEnv } from "node:util";
import type { Actor } from "./invocation.ts";
import { mapPlace } from "./links.ts";
import { classOf } from "./paths.ts";
import { isSecretVariable, mentionsSecret } from "./secret-names.ts";

const ASSIGNED_NAME = /^(?:export +)?([A-Za-z_][\w.]*) *=/;
/** A port, a switch or a stage, which anyone can type again. */
const PLAIN_VALUE = /^[\w.-]{1,16}$/;
/** It turns back into its value, and the placeholders' own module checks that none is damaged. */
const PLACEHOLDER = "<REDACTED:";

const linesOf = (text: string): string[] => text.split(/\r\n?|\n/).map((line) => line.trim());
const valuesIn = (text: string): Map<string, string | undefined> => new Map(Object.entries(parseEnv(text)));

/** A plain setting may change, and a value may be spelled another way. All else has to stay. */
function losesLines(before: string, after: string): boolean {
  const kept = new Set(["", ...linesOf(after)]);
  const values = valuesIn([...kept].join("\n"));
  const hasPlaceholder = after.includes(PLACEHOLDER);
  return linesOf(before).some((line) => {
    if (kept.has(line)) return false;
    const [, name] = ASSIGNED_NAME.exec(line) ?? [];
    if (name === undefined) return !hasPlaceholder;
    const old = valuesIn(line).get(name);
    const now = values.get(name);
    if (!old || now === old || now?.includes(PLACEHOLDER)) return false;
    const isSecret = mentionsSecret(name) || isSecretVariable(name);
    return !now || isSecret || !PLAIN_VALUE.test(old);
  });
}

/** Flags a text, which is worked out only on request, if it would take the place of such values at `path`. */
export function checkLostValues({ survey, words }: Actor, path: string, textOf: () => string): void {
  const { project, place } = survey;
  const file = survey.realPath(path);
  const realPlace = file === path ? place : mapPlace(place, (folder) => survey.realPath(folder));
  // A link may have the telling name, or the file that it leads to.
  if (classOf(path, place) !== "dotenv" && classOf(file, realPlace) !== "dotenv") return;
  const old = project.read(file);
  if (old === undefined ? project.kindOf(file) !== "file" : !losesLines(old, textOf())) return;
  const isMain = path.endsWith("/.env") || file.endsWith("/.env");
  const isListed = old !== undefined && (isMain || project.isIgnored(file, realPlace.root));
  // Git also has lists of its own, outside the project.
  const isIgnored = isListed || project.askGit(["check-ignore", "--no-index", file], realPlace.root, place.home);
  if (isIgnored) survey.flag(words, "files.lose-values", file);
}
