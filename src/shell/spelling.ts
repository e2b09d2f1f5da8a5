// A command as it is spelled, for those who must point at its very characters. It may stand in any text, such as a log,
// and may be cut off, so the parser cannot be used.
import { SHELL_LIMITS } from "./limits.ts";

/** A word of a command, and what it is without its quotes. */
export interface Spelled {
  start: number;
  end: number;
  text: string;
}

/** A value that a command puts into a store of secrets or of settings. */
export interface Stored extends Spelled {
  name: string;
  /** The store holds plain settings too, and the command does not say that this one is secret. */
  mayBeSetting: boolean;
  /** It comes through a pipe or a heredoc. */
  isInput: boolean;
}

const WORD = String.raw`(?:\$'(?:[^'\\]|\\.){0,4096}'|'[^']{0,4096}'|"(?:[^"\\]|\\.){0,4096}"|\\.|[^\s;&|<>()'"\\\x60]){1,4096}`;
const NEXT_WORD = new RegExp(String.raw`(?:[ \t]|\\\r?\n){1,80}(<<< ?)?(${WORD})`, "dsy");
const ASSIGNMENT = new RegExp(String.raw`(?<=^|[\s;&(])([A-Za-z_]\w{0,63})=(${WORD})`, "dgs");
const REFERENCE = /\$\{?([A-Za-z_]\w{0,63})\}?/g;
/** A noun and a verb in either order, as in `gh secret set`, `heroku config:set` and `aws ssm put-parameter`. */
const STORING = new RegExp(
  [
    /(?<noun>secrets?|credentials?|keyring|kv|env|config(?:ure)?|variables?|npm|dotenvx)[ :](?:versions )?(?:set|add|put|create|update|store|patch)/,
    /(?:set|add|put|create|update)-(?<verbNoun>secret(?:-value)?|parameter|\w{1,16}-password)/,
    /(?<tool>secret-tool store|pass insert)/,
    /(?<valueFirst>cargo login|encrypt_string)/,
    /(?<=poetry )(?<poetry>config)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const LOOKBEHIND_CHARS = 600;
/** These nouns hold plain settings too. */
const SETTINGS = /^(?:env|config(?:ure)?|variables?|parameter|npm|dotenvx)$/;
/** With one of these, a command that stores settings says that this one is secret. */
const SAYS_SECRET = /^[^\n;&|]{0,400}(?: --(?:secret|masked|sensitive)(?![\w-])|SecureString)/;
const VALUE_OPTION = /^(?:-[bvw]|--(?:body|value|data|plaintext|password|secret-(?:string|value|binary)))(?:=|$)/;
/** What an earlier part of the same pipeline prints. */
const PIPED = new RegExp(
  String.raw`(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) (${WORD})(?: |\\\r?\n){0,80}\|(?:[^;&\n]|\\\n|(?<=\| ?)\n){0,200}$`,
  "ds",
);
/** `cat <<EOF | ` before the command. */
const PIPED_HEREDOC = /<<-? ?["']?\w{1,32}["']? ?\|[^;&\n]{0,200}$/;
const HEREDOC = /[^\n]{0,400}?<<-? ?["']?(\w{1,32})["']?[^\n]{0,200}\n([\s\S]{0,16384}?)\n\s{0,16}\1\b/dy;
/** What only trims a command's output, at its end. */
const TRIMS_OUTPUT = /( 2>&1| [12&]?> ?\/dev\/null| ?(?<!\|)\| ?(head|tail)( -n)?( -?\d+)?){1,4}$/;

/** What the shell makes of a word that holds no variable. */
export function unquoted(word: string): string {
  return word.replace(
    /\$?'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, single, double: string | undefined, escaped) => single ?? double?.replace(/\\(["$`\\])/g, "$1") ?? escaped,
  );
}

/** Whether a shell would run a part of this stretch of a command. It runs nothing in a whole word in single quotes. */
export function runsCode(command: string, start: number, end: number): boolean {
  const [before, value] = [command.slice(command.lastIndexOf("\n", start) + 1, start), command.slice(start, end)];
  const isQuoted = /^[^'"]*'$/.test(before) && command[end] === "'" && !/\b(?:eval|(?:ba|z)?sh|ssh)\b/.test(before);
  return !isQuoted && /\$[({]|`/.test(value);
}

function wordAt(text: string, [start, end]: readonly [number, number]): Spelled {
  // A mask leaves a plain pair of quotes standing.
  const inset = /^(?:'[^']*'|"(?:[^"\\]|\\.)*")$/s.test(text.slice(start, end)) ? 1 : 0;
  return { start: start + inset, end: end - inset, text: unquoted(text.slice(start, end)) };
}

/** The part of a word after its first `=`. */
function afterEquals(text: string, word: Spelled): Spelled {
  return wordAt(text, [text.indexOf("=", word.start) + 1, word.end]);
}

/** The words that follow `at`: the operands, and the values of options and pairs, each with its own name if it has one. */
function argumentsAfter(text: string, at: number): { operands: Spelled[]; values: [name: string, value: Spelled][] } {
  const values: [string, Spelled][] = [];
  const operands: Spelled[] = [];
  let option = "";
  NEXT_WORD.lastIndex = at;
  for (let match = NEXT_WORD.exec(text), count = 0; match?.indices?.[2] && count < SHELL_LIMITS.checkWords; count++) {
    const word = wordAt(text, match.indices[2]);
    const isOption = word.text.startsWith("-") && !VALUE_OPTION.test(option);
    const isOptionsOwn = /^--(?:labels?|tags?|annotations?)$/.test(option);
    if (match[1] || VALUE_OPTION.test(option)) values.push(["", word]);
    else if (/^-b./.test(word.text)) values.push(["", wordAt(text, [word.start + 2, word.end])]);
    else if (word.text.includes("=") && !isOptionsOwn && (!isOption || VALUE_OPTION.test(word.text)))
      values.push([isOption ? "" : (word.text.split("=")[0] ?? ""), afterEquals(text, word)]);
    else if (!isOption && !isOptionsOwn && (option === "" || /name|secret|key|^-e$/.test(option))) operands.push(word);
    option = isOption && !word.text.includes("=") ? word.text : "";
    match = NEXT_WORD.exec(text);
  }
  return { operands, values };
}

/** What is piped into the command at `at`, and the lines of its heredoc. */
function inputAt(text: string, at: number): Spelled[] {
  const from = Math.max(0, at - LOOKBEHIND_CHARS);
  const piped = PIPED.exec(text.slice(from, at))?.indices?.[1];
  if (piped) return [wordAt(text, [from + piped[0], from + piped[1]])];
  HEREDOC.lastIndex = from + (PIPED_HEREDOC.exec(text.slice(from, at))?.index ?? at - from);
  const [start, end] = HEREDOC.exec(text)?.indices?.[2] ?? [0, 0];
  const lines = [...text.slice(start, end).matchAll(/\S[^\r\n]*/g)];
  return lines.map(({ 0: line, index }) => ({ start: start + index, end: start + index + line.length, text: line }));
}

/** Whether the words at `at` are a subcommand, and no part of a sentence such as a commit's message. */
function isSubcommand(text: string, at: number): boolean {
  const before = /[^\n;&|(]*$/.exec(text.slice(Math.max(0, at - 200), at))?.[0] ?? "";
  return /(?:^\s*|\w[ :-])$/.test(before) && !/ (?:-m|--(?:message|title|body)) ?["'][^"']*$/.test(before);
}

/** What the commands in a text store, as `gh secret set` and `heroku config:set` do. */
export function storedIn(text: string): Stored[] {
  return [...text.matchAll(STORING)].flatMap(({ 0: found, index, groups = {} }) => {
    const end = index + found.length;
    if (!isSubcommand(text, index) || !/[ \t]/.test(text[end] ?? "")) return [];
    const { operands, values } = argumentsAfter(text, end);
    const name = operands[0]?.text ?? "";
    const input = inputAt(text, index);
    const rest = text.slice(end, end + 500);
    const readsFile = /^[^\n;&|<]*<(?!<)/.test(rest);
    // With no option, pair or input for it, the value follows the name.
    const operand = operands[groups.valueFirst ? 0 : 1];
    if (operand && values.length + input.length === 0 && !readsFile) values.push(["", operand]);
    const noun = groups.noun ?? groups.verbNoun ?? groups.poetry ?? "";
    const mayBeSetting = SETTINGS.test(noun) && !SAYS_SECRET.test(rest);
    return [
      ...input.map((word) => ({ ...word, name, mayBeSetting, isInput: true })),
      ...values.map(([own, word]) => ({ ...word, name: own || name, mayBeSetting, isInput: false })),
    ];
  });
}

/** The value of each `NAME=value`. */
export function assignmentsIn(text: string): (Spelled & { name: string })[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(({ 1: name = "", indices }) =>
    indices?.[2] ? { ...wordAt(text, indices[2]), name } : [],
  );
}

/** The first `most` uses of these variables, each with the rest of its line. Other variables there become a letter. */
export function usesOf(
  names: ReadonlySet<string>,
  text: string,
  most: number,
): { name: string; before: string; after: string }[] {
  const uses = [...text.matchAll(REFERENCE)].filter(([, name = ""]) => names.has(name));
  return uses.slice(0, most).map(({ 0: use, 1: name = "", index }) => {
    const end = index + use.length;
    const [before = ""] = /(?:[^\n]|(?<=\\)\n)*$/.exec(text.slice(Math.max(0, index - 400), index)) ?? [];
    const [after = ""] = text.slice(end, end + 200).split("\n");
    return { name, before: before.replace(REFERENCE, "a"), after: after.replace(REFERENCE, "a") };
  });
}

/**
 * A command as written, but for its spacing, a `cd` to where it already is, and what trims its output. Users' stored
 * choices hold a hash of this, so it must never change.
 */
export function shapeOf(written: string, cwd: string): string {
  const command = written.trim();
  const spaced = /["'\\\n]/.test(command) ? command : command.replace(/[ \t]+/g, " ");
  const needless = [`cd ${cwd} && `, `cd "${cwd}" && `].find((start) => spaced.startsWith(start)) ?? "";
  return spaced.slice(needless.length).replace(TRIMS_OUTPUT, "");
}
