// The history, by prompt, for a terminal of 80 columns.
import { counted, visible } from "../../events/text.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Step } from "../../workspace/records.ts";
import { eachNameOf, listed, titleOf } from "./wording.ts";

/** Pi leaves a column free on each side of a message. */
const WIDTH = 78;
const INDENT = " ".repeat("  12345678  ".length);
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Extended_Pictographic}\u3000-\u303f\u30fc\uff01-\uff60]/gu;

const widthOf = (text: string): number => [...text].length + (text.match(WIDE)?.length ?? 0);

/** One line, of which `text` is cut to what the rest leaves. */
function fitted(start: string, text: string, end = ""): string {
  const shown = visible(text).replaceAll("\n", "\\n");
  const room = WIDTH - widthOf(start + end);
  if (widthOf(shown) <= room) return start + shown + end;
  const kept = [...shown].slice(0, room);
  while (widthOf(kept.join("")) >= room) kept.pop();
  return `${start}${kept.join("")}…${end}`;
}

/** As many of the names as fit, and the number of the rest. */
function namesLine(names: readonly string[]): string {
  const restAfter = (shown: number): string => (shown < names.length ? ` and ${names.length - shown} more` : "");
  const fits = (shown: number): boolean =>
    widthOf(INDENT + names.slice(0, shown).join(", ") + restAfter(shown)) <= WIDTH;
  let shown = 1;
  while (shown < names.length && fits(shown + 1)) shown++;
  return fitted(INDENT, names.slice(0, shown).join(", "), restAfter(shown));
}

function headingOf({ at, kind, said }: Step): string {
  const time = `${new Date(at).toLocaleString("sv").slice(0, 16)}  `;
  if (kind !== "call") return time + kind;
  return said ? fitted(`${time}"`, said, '"') : time.trimEnd();
}

/**
 * The latest come last, where a terminal keeps them in view. `undone` has the ids of the steps that no longer stand. Of
 * some, an undo could only say that nothing comes back.
 */
export function historyLines(history: readonly Step[], undone: ReadonlySet<string>, root: string): string[] {
  const all = history.filter(({ changes }) => changes.length > 0);
  if (all.length === 0) return ["No change has been recorded in this project."];
  const reverted = new Set(all.flatMap(({ reverts }) => reverts?.ids ?? []));
  const markOf = (id: string): string => {
    if (!undone.has(id)) return "";
    return reverted.has(id) ? " (undone)" : " (passed over)";
  };
  const earlier = all.length - LIMITS.undoListed;
  const lines = earlier > 0 ? [`… ${counted(earlier, "earlier step")}. --json has them all.`] : [];
  let previous: Step | undefined;
  for (const step of all.slice(-LIMITS.undoListed)) {
    if (previous?.prompt !== step.prompt || previous.kind !== step.kind) lines.push(headingOf(step));
    previous = step;
    const title = titleOf(step);
    lines.push(fitted(`  ${step.id}  `, title, markOf(step.id)));
    const names = [...new Set(eachNameOf(listed(step.changes), root))];
    // The title of a lone write or edit is its file's name.
    if (names.length > 1 || title.replace(/^(write|edit) /, "") !== names[0]) lines.push(namesLine(names));
  }
  return lines;
}
