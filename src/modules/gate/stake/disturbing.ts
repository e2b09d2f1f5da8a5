// A stake is measured before any of a call runs. This tells whether what runs first, or beside it, could change it.
import { basename } from "node:path";
import { isWithin } from "../../../policy/paths.ts";
import { changesOf, effectsOf, type Run } from "../../../shell/effects.ts";
import { isUnsure } from "../../../shell/marks.ts";
import { gitVerbOf, switchOf } from "../../../shell/programs/git-requests.ts";
import { realEntry } from "../../../workspace/disk.ts";

/** What git may do first, by what is taken afterwards. Anything else could bring the user's work within reach. */
const HARMLESS_BEFORE = {
  files: /^(fetch|push|tag|branch|add|commit|switch|checkout|merge|pull|rebase)$/,
  branches: /^(fetch|push|tag|add|switch|checkout|merge|pull)$/,
  changes: /^(fetch|push|tag)$/,
};

function takenBy(run: Run): keyof typeof HARMLESS_BEFORE {
  const discards = effectsOf([run], "discard");
  if (discards.length === 0) return "files";
  return discards.every(({ what }) => what === "branches") ? "branches" : "changes";
}

/**
 * A test run or a script leaves only the agent's own work behind. `scopes` are the files and folders within which
 * `later` destroys.
 */
export function disturbs(run: Run, later: Run, scopes: readonly string[]): boolean {
  const verb = gitVerbOf(run);
  // A switch takes the changes along, and a reset is measured on the branch that it leads to.
  const isReset = effectsOf([later], "discard").some(({ what }) => what === "worktree");
  if (isReset && /^(switch|checkout)$/.test(verb ?? "") && switchOf(run) && run.isPlain) return false;
  if (verb !== undefined && !run.onlyReads && !HARMLESS_BEFORE[takenBy(later)].test(verb)) return true;
  const isInReach = (path: string): boolean =>
    isUnsure(path) || scopes.some((scope) => isWithin(scope, realEntry(path)) || isWithin(realEntry(path), scope));
  const changes = changesOf([run]);
  const changesIgnores = changes.some(({ path }) => basename(path) === ".gitignore") && takenBy(later) === "changes";
  return run.argv[0] === "ln" || changesIgnores || changes.some(({ to }) => to !== undefined && isInReach(to));
}
