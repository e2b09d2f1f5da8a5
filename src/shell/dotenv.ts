// Whether new content for an environment file loses values, which git does not hold.
import { isSecretName } from "./marks.ts";
import { classOf } from "./paths.ts";
import type { Survey } from "./survey.ts";

const ENVIRONMENT_FILE = /\/(\.env[^/]*|[^/]+\.env|\.dev\.vars)$/;

function valuesIn(text: string): Map<string, string> {
  const lines = text.matchAll(/^[ \t]*(?:export +)?([\w.]+) *=(.*)/gm);
  return new Map([...lines].map(([, name = "", value = ""]) => [name, value.trim().replace(/^(["'])(.*)\1$/, "$2")]));
}

/** Call it before the survey notes the new content. A setting may change, but none may vanish, and no secret may change. */
export function checkLostValues(survey: Survey, words: readonly string[], path: string, content: string): void {
  const { project, place } = survey;
  if (!ENVIRONMENT_FILE.test(path) || classOf(path, place) !== "dotenv") return;
  if (!path.endsWith("/.env") && !project.isIgnored(path, place.root)) return;
  const after = valuesIn(content);
  const isLost = ([name, value]: [string, string]): boolean => {
    if (value === "" || after.get(name) === value) return false;
    // A placeholder is turned back into its value.
    return !after.get(name) || (isSecretName(name) && !after.get(name)?.includes("<REDACTED:"));
  };
  if ([...valuesIn(project.read(path) ?? "")].some(isLost)) survey.flag(words, "files.lose-values", path);
}
