// Whether new content for an environment file loses values, which git does not hold.

import { parseEnv } from "node:util";
import { classOf, isEnvironmentFile } from "./paths.ts";
import { isSecretVariable } from "./secret-names.ts";
import type { Survey } from "./survey.ts";

/** Call it before the survey notes the new content. A setting may change, but none may vanish, and no secret may change. */
export function checkLostValues(survey: Survey, words: readonly string[], path: string, content: string): void {
  const { project, place } = survey;
  if (!isEnvironmentFile(path) || classOf(path, place) !== "dotenv") return;
  if (!path.endsWith("/.env") && !project.isIgnored(path, place.root)) return;
  const after = parseEnv(content);
  const isLost = ([name, value]: [string, string | undefined]): boolean => {
    if (!value || after[name] === value) return false;
    // A placeholder is turned back into its value.
    return !after[name] || (isSecretVariable(name) && !after[name].includes("<REDACTED:"));
  };
  if (Object.entries(parseEnv(project.read(path) ?? "")).some(isLost)) survey.flag(words, "files.lose-values", path);
}
