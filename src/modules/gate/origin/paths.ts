// Paths outside the project among a call's arguments.
import { tmpdir } from "node:os";
import { relative } from "node:path";
import { isWithin, locate } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import type { Lead } from "./lead.ts";
import { folded } from "./text.ts";

const TEMPORARY = /^(?:\/private)?\/(?:tmp|var\/(?:tmp|folders)|dev)(?:\/|$)/;
const QUOTED_PATH = /["'](~?\/[^\s"']{1,300})["']/g;
const PATH_LIKE = /^(?:~\/|\.\.\/|\/[\w.-]+\/)[^\s]*$/;

export function pathLead(written: string, { cwd, root, home }: Place): Lead[] {
  const path = locate(written, cwd, home);
  if (isWithin(root, path) || isWithin(path, root)) return [];
  const isAtHome = isWithin(home, path);
  if (!isAtHome && (TEMPORARY.test(path) || isWithin(tmpdir(), path))) return [];
  const below = relative(home, path);
  const spellings = isAtHome ? [path, `~/${below}`, `home/${below}`, `home}/${below}`] : [path];
  if (isAtHome && /^\.|\//.test(below)) spellings.push(below);
  return [{ kind: "path", spellings: spellings.map((spelling) => [folded(spelling)]) }];
}

/** The words that can only be paths, and lie outside. */
export function pathsAmong(words: readonly string[], place: Place): Lead[] {
  return words.filter((word) => PATH_LIKE.test(word)).flatMap((path) => pathLead(path, place));
}

export function pathsIn(code: string, place: Place): Lead[] {
  const quoted = [...code.matchAll(QUOTED_PATH)].map(([, path = ""]) => path);
  return pathsAmong(quoted, place);
}
