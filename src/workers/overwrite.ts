// Whether a change damages a secret that its author could not see.
import { textOfFile } from "./recover.ts";
import { maskWordsIn } from "./redact/placeholders.ts";
import { isRequoted } from "./redact/quoting.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { isStandIn } from "./redact/values.ts";

/** With its placeholders already restored. `command` is the part of a command that bears on the file. */
export type Change =
  { content: string } | { edits: { oldText: string; newText: string }[] } | { command: string } | { copyOf: string };

export interface Target {
  path: string;
  change: Change;
}

export interface OverwriteInput {
  targets: Target[];
  /** The values that were restored into the call. */
  restored: string[];
  spec: RedactionSpec;
}

/** `mangled`: a mask takes a secret's place. `requoted`: a secret would mean something else. */
type Damage = "mangled" | "requoted";

const BLANKED_VALUE = /[=:][ \t]{0,8}["']?(?:\*{3,}(?!\w)|[xX]{6,}\b|[•●█]{2,})/g;
/** What someone writes who means to take a secret out of a file. */
const STRUCK_OUT = "[redacted]";
/** The last word before a value, and the marks between the two. */
const NAME_BEFORE = /(?<![\w.-])([\w.-]{0,63}\w)([^\w\n]{1,24})$/;
const ASSIGNS = String.raw`\\?["']?\]?[ \t]{0,8}(?:=>|:=|[=:])[ \t]{0,8}\\?["']?`;
const VALUE = /<[^<>/\n]{1,80}>|\[[^[\]\n]{1,80}\]|\([^()\n]{1,80}\)|[^\s"'`,;/|@<\\]{1,80}/;
const NAME_CHARS = 100;

function masksIn(text: string): number {
  return maskWordsIn(text) + (text.match(BLANKED_VALUE)?.length ?? 0);
}

const escaped = (text: string): string => text.replace(/\W/g, "\\$&");

/** Counts the stand-ins, such as `<your password>`, after the same name as a secret that had `preceding` before it. */
function standInsAfter(preceding: string, text: string): number {
  const [, name, marks = ""] = NAME_BEFORE.exec(preceding) ?? [];
  if (name === undefined) return 0;
  const sameMarks = escaped(marks).replace(/\\["']/g, `["']?`);
  // In a command, a line may start after `\n`.
  const start = String.raw`(?:(?<![\w.-])|(?<=\\[nrt]))`;
  const slot = new RegExp(`${start}${escaped(name)}(?:${ASSIGNS}|${sameMarks})(${VALUE.source})`, "g");
  return [...text.matchAll(slot)].filter(([, value = ""]) => isStandIn(value)).length;
}

/** The text before and after a change. Of a command, all that is known is its own text. */
function versionsOf(file: string, change: Change): [before: string, after: string] {
  if ("content" in change) return [file, change.content];
  if ("copyOf" in change) return [file, textOfFile(change.copyOf)];
  if ("command" in change) return [file, change.command];
  const edits = change.edits.map((edit) => ({ ...edit, newText: edit.newText.replaceAll(STRUCK_OUT, "") }));
  const olds = edits.map(({ oldText }) => oldText);
  // Pi also takes an edit whose spaces, quotes or line ends differ from the file's.
  if (!olds.every((old) => file.includes(old)))
    return [olds.join("\n"), edits.map(({ newText }) => newText).join("\n")];
  return [file, edits.reduce((text, { oldText, newText }) => text.replace(oldText, () => newText), file)];
}

function damageTo({ path, change }: Target, { restored, spec }: OverwriteInput): Damage | undefined {
  const file = textOfFile(path);
  const [before, after] = versionsOf(file, change);
  // A command's text repeats nothing of the file, so each mask in it is new.
  const earlier = "command" in change ? "" : before;
  const addsMask = masksIn(after) > masksIn(earlier);
  for (const { start, end } of new Redactor(spec, ["credentials"]).find(file)) {
    const value = file.slice(start, end);
    if (after.split(value).length >= before.split(value).length) continue;
    const preceding = file.slice(Math.max(0, start - NAME_CHARS), start);
    if (addsMask || standInsAfter(preceding, after) > standInsAfter(preceding, earlier)) return "mangled";
  }
  // The user is asked about each value that goes into a command.
  if ("command" in change || "copyOf" in change) return undefined;
  return restored.some((value) => isRequoted(value, path, before, after)) ? "requoted" : undefined;
}

export function overwrite(input: OverwriteInput): Damage | undefined {
  return input.targets.map((target) => damageTo(target, input)).find(Boolean);
}
