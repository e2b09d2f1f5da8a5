// What a file will hold once a call that has not yet run has written or edited it.
import { SHELL_LIMITS } from "../../shell/limits.ts";
import { portable } from "../../shell/links.ts";
import { UNSURE } from "../../shell/marks.ts";
import type { Written } from "../../shell/project.ts";
import { asScript, readText } from "./files.ts";

export function afterWrite(written: Written, path: string, content: string): Written {
  const text = content.length > SHELL_LIMITS.scriptBytes ? undefined : asScript(content);
  return new Map(written).set(portable(path), text ?? UNSURE);
}

export function afterEdits(
  written: Written,
  path: string,
  edits: readonly { oldText: string; newText: string }[],
): Written {
  const file = portable(path);
  let text = written.get(file) ?? readText(file) ?? UNSURE;
  for (const edit of edits) {
    const [before = UNSURE, after = UNSURE] = [edit.oldText, edit.newText].map(asScript);
    if (text.includes(before)) text = text.replace(before, () => after);
    // Pi also matches loosely, so the new text may land where we cannot tell.
    else if (!text.includes(after)) text = `${text}\n${UNSURE}\n${after}`;
  }
  return new Map(written).set(file, text);
}
