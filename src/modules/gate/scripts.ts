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

function writtenAfter(written: Written, call: ToolCall, place: Place): Written {
  const { afterEdits, afterWrite, NO_POLICY } = shell();
  if (!accessOf(call)) return readCall(call, place, NO_POLICY, written)?.written ?? written;
  const path = accessOf(call) === "write" && pathOf(call, place);
  if (!path) return written;
  const change = changeIn(call);
  if ("content" in change) return afterWrite(written, path, change.content);
  return "edits" in change ? afterEdits(written, path, change.edits) : written;
}

/** Pi asks about all the calls of a message before it runs any, so the disk does not yet show what the earlier ones write. */
export function writtenBy(earlier: readonly ToolCall[], place: Place): Written {
  return earlier.reduce<Written>((written, call) => writtenAfter(written, call, place), new Map());
}

function titleOf({ file, task }: Script, { cwd }: Place): string {
  const path = native(file);
  const short = isWithin(cwd, path) ? relative(cwd, path) : path;
  return task === undefined ? short : `"${task}" in ${short}`;
}

/** For the agent, which gets no line of the script: that has not been screened. */
export function scriptNote({ via }: Pick<Part, "via">, place: Place): string {
  const last = via?.at(-1);
  return last ? ` The cause is in the script ${titleOf(last.script, place)}.` : "";
}

/** For the dialog: each step from the command to the line that a rule stops. */
export function chainOf(part: Part | undefined, place: Place): string[] {
  const { via = [], words = [] } = part ?? {};
  const last = via.at(-1);
  if (!last) return [];
  const { text, task } = last.script;
  const lines = task === undefined ? text.split("\n") : [];
  const holding = lines.flatMap((line, at) => (line.includes(words.join(" ")) ? at + 1 : []));
  const steps = via.map((link) => `  ${clip(shown(link.words), LINE_CHARS)} → ${titleOf(link.script, place)}`);
  // A program is judged as a whole, so it has no line of its own.
  if (words === last.words) return steps;
  return [...steps, `  ${holding.length === 1 ? `line ${holding[0]}: ` : ""}${clip(shown(words), LINE_CHARS)}`];
}

/** For the classifier. */
export function bodiesOf(scripts: readonly Script[], place: Place): string {
  return scripts
    .filter(({ text }) => text.trim())
    .map((script) => `# ${titleOf(script, place)}\n${script.text.replace(/[\ufdd0-\ufdd4]+/g, "…")}`)
    .join("\n\n");
}
