// Which files a command or a patch edits or removes. It also writes logs and scratch files, which are not the work.
import { isWithin } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { changesOf, type FileEffect, ownRuns, type Run } from "../../shell/effects.ts";
import { isUnsure } from "../../shell/marks.ts";
import { holdsTests, isSource } from "./changes.ts";

export interface ShellEdits {
  /** Source with new content. A pattern stands for the files that it matches. */
  changed: string[];
  /** Tests that are gone, or that no runner will find under their new name. */
  removed: string[];
}

/** Such as `a.test.ts.bak`. A name with no ending may be a folder. */
const isOtherFile = (path: string): boolean => /[^./]\.\w+$/.test(path) && !isSource(path);

/** What a project's script writes or removes is its own output, and no edit of the agent's. */
export function shellEditsOf(runs: readonly Run[], { root }: Place): ShellEdits {
  const inProject = (path: string): boolean => isWithin(root, path) && !isUnsure(path);
  const changes = changesOf(ownRuns(runs)).filter(({ path }) => inProject(path));
  const deletions = changes.filter(({ kind }) => kind === "delete");
  const isRename = ({ to }: FileEffect): boolean => to !== undefined && inProject(to) && !to.endsWith(".git");
  const renamed = new Set(deletions.filter(isRename).map(({ path }) => path));
  const gone = deletions.filter((each) => !isRename(each) || isOtherFile(each.to as string)).map(({ path }) => path);

  const putsCode = ({ kind, path, from }: FileEffect): boolean => {
    if (kind === "delete" || (kind === "touch" && from === undefined)) return false;
    // Source that gets another name is the same code. A scratch file that is moved onto source is new code.
    if (from !== undefined && renamed.has(from) && isSource(from)) return false;
    return isSource(path) || (kind === "edit" && path.endsWith("*"));
  };
  const changed = changes.filter(putsCode).map(({ path }) => path);
  return {
    changed: [...new Set(changed)].filter((path) => !gone.includes(path)),
    removed: [...new Set(gone)].filter((path) => holdsTests(path.slice(root.length + 1))),
  };
}
