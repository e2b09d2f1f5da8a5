// The files that a patch changes: a unified diff, or the form of `apply_patch` that OpenAI's models write.
import type { FileEffect } from "./effects.ts";
import type { Actor } from "./invocation.ts";
import { touch } from "./touches.ts";

/** With its path as the patch spells it. */
type FileChange = Pick<FileEffect, "path" | "to"> & { kind: "edit" | "replace" | "delete" };

/** `*** Update File: a.ts`, and perhaps `*** Move to: b.ts` under it. */
const SECTION = /^\*\*\* (?<verb>Add|Update|Delete) File: (?<path>.+)(?:\r?\n\*\*\* Move to: (?<to>.+))?/gm;
/** `--- a/old` and `+++ b/new`, each perhaps with a tab and a date after it. The first may be cut off. */
const HEADER = /^(?:--- (?:a\/)?(?<before>[^\t\r\n]+)(?:\t.*)?\r?\n)?\+\+\+ (?:b\/)?(?<after>[^\t\r\n]+)/gm;

function sectionsIn(patch: string): FileChange[] {
  return [...patch.matchAll(SECTION)].flatMap(({ groups: { verb, path = "", to } = {} }): FileChange[] => {
    if (verb === "Delete") return [{ kind: "delete", path: path.trim() }];
    if (to === undefined) return [{ kind: verb === "Add" ? "replace" : "edit", path: path.trim() }];
    return [
      { kind: "delete", path: path.trim(), to: to.trim() },
      { kind: "replace", path: to.trim() },
    ];
  });
}

/** Among sections, a lone `+++` is an added line that starts with two plus signs. */
function headersIn(patch: string, hasSections: boolean): FileChange[] {
  return [...patch.matchAll(HEADER)].flatMap(({ groups: { before, after = "" } = {} }): FileChange[] => {
    if (hasSections && before === undefined) return [];
    return [after === "/dev/null" ? { kind: "delete", path: before ?? "" } : { kind: "edit", path: after }];
  });
}

/** Judges each change as `write`, `edit` or `rm` would be. False if the text names no file. */
export function judgePatch(actor: Actor, patch: string): boolean {
  const sections = sectionsIn(patch);
  const changes = [...sections, ...headersIn(patch, sections.length > 0)];
  for (const { kind, path, to } of changes) {
    const isLost = kind === "delete" && to === undefined;
    touch(actor, isLost ? "delete" : "write", path, { kind, to });
  }
  return changes.length > 0;
}
