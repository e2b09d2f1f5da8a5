// Secrets that only the shape of a shell command gives away. Each is found as it is spelled, with its quotes and escapes.
import { LIMITS } from "../../policy/limits.ts";
import { mentionsSecret, secrecyOf } from "../../shell/secret-names.ts";
import { credential, type Span } from "./spans.ts";
import { canSpread, isGenerated, isLocation, isPlaceholder, runsCode } from "./values.ts";

/** A word of a command, and what it is without its quotes. */
interface Word {
  start: number;
  end: number;
  text: string;
}

type Finder = (text: string) => Span[];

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
/** A value that is read from a file. */
const FROM_FILE = /^(?:fileb?:\/\/|@|\.{0,2}\/[\w./-]+$|-$)/;
const VALUE_OPTION = /^(?:-[bvw]|--(?:body|value|data|plaintext|password|secret-(?:string|value|binary)))(?:=|$)/;
/** What an earlier part of the same pipeline prints. */
const PIPED = new RegExp(
  String.raw`(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) (${WORD})(?: |\\\r?\n){0,80}\|(?:[^;&\n]|\\\n|(?<=\| ?)\n){0,200}$`,
  "ds",
);
/** `cat <<EOF | ` before the command. */
const PIPED_HEREDOC = /<<-? ?["']?\w{1,32}["']? ?\|[^;&\n]{0,200}$/;
const HEREDOC = /[^\n]{0,400}?<<-? ?["']?(\w{1,32})["']?[^\n]{0,200}\n([\s\S]{0,16384}?)\n\s{0,16}\1\b/dy;
/** It stands in for a variable's value, and every rule takes it for a secret if its place is one's. */
const PROBE = ["q7Zx", "K2vB", "9mWd", "4tHj", "6pRc"].join("");

/** What the shell makes of a word that holds no variable. */
export function unquoted(word: string): string {
  return word.replace(
    /\$?'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, single, double: string | undefined, escaped) => single ?? double?.replace(/\\(["$`\\])/g, "$1") ?? escaped,
  );
}

function wordAt(text: string, [start, end]: readonly [number, number]): Word {
  // A mask leaves a plain pair of quotes standing.
  const inset = /^(?:'[^']*'|"(?:[^"\\]|\\.)*")$/s.test(text.slice(start, end)) ? 1 : 0;
  return { start: start + inset, end: end - inset, text: unquoted(text.slice(start, end)) };
}

/** The part of a word after its first `=`. */
function afterEquals(text: string, word: Word): Word {
  return wordAt(text, [text.indexOf("=", word.start) + 1, word.end]);
}

/** The words that follow `at`: the operands, and the values of options and pairs, each with its own name if it has one. */
function argumentsAfter(text: string, at: number): { operands: Word[]; values: [name: string, value: Word][] } {
  const values: [string, Word][] = [];
  const operands: Word[] = [];
  let option = "";
  NEXT_WORD.lastIndex = at;
  for (let match = NEXT_WORD.exec(text), count = 0; match?.indices?.[2] && count < LIMITS.checkWords; count++) {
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
function inputAt(text: string, at: number): Word[] {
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

/** What a command that stores a secret is given. Unless it `isCommand` for sure, a value must look like a secret. */
function storedValues(text: string, isCommand: boolean): Word[] {
  return [...text.matchAll(STORING)].flatMap(({ 0: found, index, groups = {} }) => {
    const end = index + found.length;
    if (!isSubcommand(text, index) || !/[ \t]/.test(text[end] ?? "")) return [];
    const { operands, values } = argumentsAfter(text, end);
    const [name = "", input] = [operands[0]?.text, inputAt(text, index)];
    const rest = text.slice(end, end + 500);
    const readsFile = /^[^\n;&|<]*<(?!<)/.test(rest);
    // With no option, pair or input for it, the value follows the name.
    const operand = operands[groups.valueFirst ? 0 : 1];
    if (operand && values.length + input.length === 0 && !readsFile) values.push(["", operand]);
    const holdsSettings =
      SETTINGS.test(groups.noun ?? groups.verbNoun ?? groups.poetry ?? "") && !SAYS_SECRET.test(rest);
    const isSecret = ([own, { text: value }]: [string, Word]): boolean => {
      const isNamedSo = !holdsSettings || mentionsSecret(own || name);
      if (FROM_FILE.test(value)) return false;
      return isCommand ? isNamedSo || isGenerated(value) : isNamedSo && canSpread(value);
    };
    const isSecretInput = (word: Word): boolean => isSecret(["", word]) || (isCommand && canSpread(word.text));
    return [...input.filter(isSecretInput), ...values.filter(isSecret).map(([, word]) => word)];
  });
}

const isLiteral = (text: string, { start, end, text: value }: Word): boolean =>
  end > start && !/^\$\{?\w+\}?$/.test(value) && !runsCode(text, start, end) && !value.includes("<REDACTED:");

/** The variables that are used in a secret's place, as in `KEY=…; curl -H "Authorization: Bearer $KEY"`. */
function secretVariables(text: string, assigned: ReadonlySet<string>, find: Finder): Set<string> {
  const names = new Set<string>();
  const uses = [...text.matchAll(REFERENCE)].filter(([, name = ""]) => assigned.has(name));
  for (const { 0: use, 1: name = "", index } of uses.slice(0, LIMITS.secretVariableUses)) {
    const before =
      /(?:[^\n]|(?<=\\)\n)*$/.exec(text.slice(Math.max(0, index - 400), index))?.[0].replace(REFERENCE, "a") ?? "";
    const after =
      /^[^\n]*/.exec(text.slice(index + use.length, index + use.length + 200))?.[0].replace(REFERENCE, "a") ?? "";
    const covers = ({ start, end }: Span): boolean => start <= before.length && end >= before.length + PROBE.length;
    if (!names.has(name) && find(before + PROBE + after).some(covers)) names.add(name);
  }
  return names;
}

/** A stored value is the real one, even if it has a word such as `test` in it. */
const isBlank = (value: string): boolean => /^(?:<.*>|x+|\*+|\.{3}|…|\$\{.*\}|\$\w+)$/i.test(value);

const spansOf = (words: Word[]): Span[] => words.map(({ start, end }) => credential(start, end, "secret"));

/** In any text, the stored values that look like secrets. */
export function storedSpans(text: string): Span[] {
  return spansOf(storedValues(text, false).filter((word) => isLiteral(text, word)));
}

/**
 * For a text that is, or holds, a command: every stored value, and the whole of each assignment whose value is or
 * becomes a secret. `find` gives the secrets that the other rules see.
 */
export function commandSpans(text: string, find: Finder): Span[] {
  const stored = (part: string): Span[] =>
    spansOf(storedValues(part, true).filter((word) => isLiteral(part, word) && !isBlank(word.text)));
  const assignments = [...text.matchAll(ASSIGNMENT)].flatMap(({ 1: name = "", indices }) =>
    indices?.[2] ? { name, word: wordAt(text, indices[2]) } : [],
  );
  const used = secretVariables(text, new Set(assignments.map(({ name }) => name)), (part) => [
    ...find(part),
    ...stored(part),
  ]);
  const isSecret = ({ name, word }: (typeof assignments)[number]): boolean => {
    if (!isLiteral(text, word) || isLocation(word.text) || word.text.length < 4) return false;
    // The other rules stop at the first quote of a value that is spelled in several pieces.
    const isInPieces = /["'\\]/.test(text.slice(word.start, word.end)) && name === name.toUpperCase();
    return (
      (used.has(name) && !isPlaceholder(word.text)) ||
      (isInPieces && ["password", "token"].includes(secrecyOf(name) ?? "") && canSpread(word.text))
    );
  };
  return [...stored(text), ...spansOf(assignments.filter(isSecret).map(({ word }) => word))];
}
