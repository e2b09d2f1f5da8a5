// Whether a change damages a secret that its author could not see.
import { textOfFile } from "./recover.ts";
import { maskWordsIn } from "./redact/placeholders.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { openAt } from "./redact/syntax.ts";
import { isStandIn } from "./redact/values.ts";

/** With its placeholders already restored. */
export type Change = { content: string } | { edits: { oldText: string; newText: string }[] } | { command: string };

export interface OverwriteInput {
  paths: string[];
  change: Change;
  /** The values that were restored into it. */
  restored: string[];
  spec: RedactionSpec;
}

/** `mangled`: a mask takes a secret's place. `requoted`: a secret would mean something else. */
export type Damage = "mangled" | "requoted";

/** These mean the same with any quotes or none, in every common format. */
const PLAIN = /^[\w+=./-]*$/;
const BLANKED_VALUE = /[=:][ \t]{0,8}["']?(?:\*{3,}(?!\w)|[xX]{6,}\b|[•●█]{2,})/g;
/** What someone writes who means to take a secret out of a file. */
const STRUCK_OUT = /\[redacted\]/gi;
const NAME_BEFORE = /([\w.-]{1,64})["']?[ \t]{0,8}[=:][ \t]{0,8}["']?$/;
const ASSIGNED =
  /([\w.-]{1,64})["']?[ \t]{0,8}[=:][ \t]{0,8}["']?(<[^<>\n]{1,80}>|\[[^[\]\n]{1,80}\]|[^\s"',;/|@]{1,80})/g;
const LEAD_CHARS = 100;

function masksIn(text: string): number {
  return maskWordsIn(text) + (text.match(BLANKED_VALUE)?.length ?? 0);
}

/** The names that are given a stand-in, such as `<your password>`, in place of a value. */
function standInsIn(text: string): Set<string> {
  // The look-behind keeps the search linear in a long word.
  const assigned = text.matchAll(new RegExp(`(?<![\\w.-])${ASSIGNED.source}`, "g"));
  return new Set([...assigned].flatMap(([, name = "", value = ""]) => (isStandIn(value) ? [name] : [])));
}

function quotesAround(value: string, text: string): Set<string | undefined> {
  const quotes = new Set<string | undefined>();
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
    quotes.add(openAt(text, at).quote);
  return quotes;
}

/** The text before and after a change. Of a command, all that is known is its own text. */
function versionsOf(file: string, change: Change): [before: string, after: string] {
  if ("content" in change) return [file, change.content];
  if ("command" in change) return [file, change.command];
  const edits = change.edits.map((edit) => ({ ...edit, newText: edit.newText.replace(STRUCK_OUT, "") }));
  if (edits.every(({ oldText }) => file.includes(oldText)))
    return [file, edits.reduce((text, { oldText, newText }) => text.replace(oldText, () => newText), file)];
  // Pi also takes an edit whose spaces, quotes or line ends differ from the file's.
  return [edits.map(({ oldText }) => oldText).join("\n"), edits.map(({ newText }) => newText).join("\n")];
}

function damageTo(path: string, { change, restored, spec }: OverwriteInput): Damage | undefined {
  const file = textOfFile(path);
  const [before, after] = versionsOf(file, change);
  const secrets = new Redactor(spec, ["credentials"]).find(file).map(({ start, end }) => ({
    value: file.slice(start, end),
    name: NAME_BEFORE.exec(file.slice(Math.max(0, start - LEAD_CHARS), start))?.[1] ?? "",
  }));
  const count = (value: string, text: string): number => text.split(value).length;
  const dropped = secrets.filter(({ value }) => count(value, after) < count(value, before));
  if (dropped.length > 0) {
    const isCommand = "command" in change;
    if (masksIn(after) > (isCommand ? 0 : masksIn(before))) return "mangled";
    const [was, now] = [standInsIn(isCommand ? "" : before), standInsIn(after)];
    if (dropped.some(({ name }) => now.has(name) && !was.has(name))) return "mangled";
  }
  const isRequoted = (value: string): boolean => {
    const was = quotesAround(value, before);
    return was.size > 0 && [...quotesAround(value, after)].some((quote) => !was.has(quote));
  };
  // The user is asked about each value that goes into a command.
  const unseen = "command" in change ? [] : restored.filter((value) => !PLAIN.test(value));
  return unseen.some(isRequoted) ? "requoted" : undefined;
}

export function overwrite(input: OverwriteInput): Damage | undefined {
  return input.paths.map((path) => damageTo(path, input)).find(Boolean);
}
