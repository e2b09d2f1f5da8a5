// The scripts that a call runs: what they will hold, and how they are shown to the user and the classifier.
import { relative } from "node:path";
import { accessOf, changeIn, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { shell } from "../../host/shell.ts";
import { isWithin } from "../../policy/paths.ts";
import type { Part, Place, Script } from "../../shell/analysis.ts";
import { native } from "../../shell/links.ts";
import { shown } from "../../shell/marks.ts";
import type { Written } from "../../shell/project.ts";
import { clip } from "../../workers/pieces.ts";

const LINE_CHARS = 200;

/** Pi asks about all the calls of a message before it runs any, so the disk does not yet show what the earlier ones write. */
export function writtenBy(earlier: readonly ToolCall[], place: Place): Written {
  let written: Written = new Map();
  for (const call of earlier) {
    const path = pathOf(call, place);
    const change = changeIn(call);
    if (!accessOf(call)) written = readCall(call, place, undefined, written)?.written ?? written;
    else if (path && "content" in change) written = shell().afterWrite(written, path, change.content);
    else if (path && "edits" in change) written = shell().afterEdits(written, path, change.edits);
  }
  return written;
}

/** A path as someone in the working folder would write it. */
export function fromHere(path: string, { cwd }: Place): string {
  return isWithin(cwd, path) ? relative(cwd, path) || "." : path;
}

function titleOf({ file, task }: Script, place: Place): string {
  const path = fromHere(native(file), place);
  return task === undefined ? path : `"${task}" in ${path}`;
}

/** For the agent, which gets no line of the script: that has not been screened. */
export function scriptNote({ via }: Part, place: Place): string {
  const last = via?.at(-1);
  return last ? ` The cause is in the script ${titleOf(last.script, place)}.` : "";
}

/** For the dialog: each step from the command to the line that a rule stops. */
export function chainOf(part: Part | undefined, place: Place): string[] {
  const { via = [], words = [] } = part ?? {};
  const last = via.at(-1);
  if (!last) return [];
  const steps = via.map((link) => `  ${clip(shown(link.words), LINE_CHARS)} → ${titleOf(link.script, place)}`);
  // A program is judged as a whole, so it has no line of its own.
  if (words === last.words) return steps;
  const { text, task } = last.script;
  const holding = text.split("\n").map((line) => line.includes(words.join(" ")));
  const isTold = task === undefined && holding.filter(Boolean).length === 1;
  const number = isTold ? `line ${holding.indexOf(true) + 1}: ` : "";
  return [...steps, `  ${number}${clip(shown(words), LINE_CHARS)}`];
}

/** For the classifier. */
export function bodiesOf(scripts: readonly Script[], place: Place): string {
  return scripts
    .filter(({ text }) => text.trim())
    .map((script) => `# ${titleOf(script, place)}\n${script.text.replace(/[\ufdd0-\ufdd4]+/g, "…")}`)
    .join("\n\n");
}
