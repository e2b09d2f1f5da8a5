// Values under secret names, in env, YAML, JSON, INI and XML files, headers, query strings, options and code.

import { NAME_PARTS, type Secrecy, secrecyOf } from "../../shell/secret-names.ts";
import type { Range } from "../pieces.ts";
import { isAboutSecret } from "./labels.ts";
import { isCode, isListedCode, isQuotedSecret, isSecretValue, LOOKUP } from "./literals.ts";
import { credential, matchesOf, rangeAt, type Span } from "./spans.ts";
import { openAt, withoutSyntax } from "./syntax.ts";
import { isDistinctive, looksRandom } from "./values.ts";

/** What can stand between a name and its value. */
const SEPARATORS = [
  // The default of a shell variable, as in `${NAME:-value}`.
  /(?::[-=]|-)(?<=\$\{\w{1,80}:?.)/,
  // A declared type, in a language that has them.
  /(?::[ \t]?| )&?[Ss]tr(?:ing)? ?= ?(?=["'`])/,
  /[ \t]{0,40}(?:[:?]=|=>|=(?!=)|:(?!:))[ \t]{0,40}(?:(?:!!|&)\w{1,40} (?=\S))?/,
  />(?=[^<\n]{1,4096}<\/)/,
  // The name and the value as two fields: in Kubernetes, JSON, XML and property lists.
  /,?\s{1,40}"?[Vv]alue"?[:=][ \t]{0,8}/,
  /<\/(?:key|name)>\s{0,40}<(?:string|value)>/,
  // Two cells of a row, whose table has no header or lost it to grep.
  /(?:\t| {2,40})(?=[^\s=:|]\S{0,256}\r?(?:\n|$))|(?:\*\*|`)? {1,40}\| {1,40}`?(?=[^\s|]{1,256} {1,80}\|)/,
  // A directive and its one argument, as in Gradle's `storePassword "value"`.
  / (?=["'][^\s"'/]{1,256}["'];?\r?(?:\n|$))/,
  // Two arguments, as in `define("NAME", "value")`.
  /(?<=["']), {0,24}(?=["'])/,
  // A fallback, as in `env.NAME || "value"`.
  /(?:\)|(?<!["'])) ?(?:\|\|=?|\?\?=?)\s{0,40}(?=["'`])/,
  /(?:\) (?:or|\?:|\{) |\)\.unwrap_or\(|, default ?= ?)(?=["'])/,
];
/** The end of a name that may be secret, up to where its value starts. */
const ASSIGNMENT = new RegExp(
  String.raw`(?:${NAME_PARTS})[\w.-]{0,32}?(\\?["']\]?|)(${SEPARATORS.map(({ source }) => source).join("|")})`,
  "gi",
);
/** `--password VALUE`, `ENV NAME VALUE` and the like, and a password in a .netrc or a redis.conf. */
const SPACED =
  /(?:(--[\w-]{0,24}(?:password|token|secret|api-key))|(?:ENV |#define |setenv |SetEnv |fastcgi_param |uwsgi_param |set -g?x )(\w{1,64})|password(?<=\b(?:login|machine)[ \t]{1,8}\S{1,128}\s{1,16}password)|requirepass)[ \t]{1,8}(?![-=])/g;
/** In `${NAME:?message}` and `${NAME:+flag}`, what follows is not the variable's value. */
const NO_VALUE_AFTER = /\$\{\w{1,80}:[?+]$/;
/**
 * A placeholder has a colon in it, a URL's user may be called `token`, `? "secret" : "plain"` assigns nothing, and a
 * badge's token is there to be published. In an ARN, `secret:` follows the account's number.
 */
const NO_NAME_AFTER = /(?:<REDACTED:|:\/\/|\? ["']|\.svg\?|\d{9}:)$/;
/** What an element holds is named by its tag or by an attribute. */
const NAMES_ELEMENT = /(?:<|(?:name|key)=["'])$/;
const BETWEEN_CELLS = /^(?:\t| {2,}|[*`]* +\| +`?)$/;
const NAME_BEFORE = /(?:\\[nrt])?([\w.-]*)$/;
/** What a diff, grep or `cat -n` puts before a line, and then what a file may. */
const LINE_START = /^(?:\S+?[:-]\d+[:-]|\S+:)?[\s\d+#>\uFEFF-]*(?:(?:export|set|ENV|ARG)\s+)?["']?$/;
const QUOTED =
  /"""([^"\n]{1,4096})"""|"(?!"")((?:[^"\\\n]|\\.){0,4096})"|'{3}([^'\n]{1,4096})'{3}|'(?!'')((?:[^'\n]|''){0,4096})'|\\"([^"\\\n]{0,4096})\\"|["']([^\s"']{4096})/dy;
/** A string over several lines, in quotes or as a YAML block. */
const LINES =
  /(?:"{3}|'{3}|["'])([^"'\n]{0,4096}\n[^"']{0,16384})["']{1,3}(?=[ \t]{0,40}(?:[\r\n#;]|$))|[|>][+-]?((?:\r?\n[ \t]{1,40}\S{1,4096}(?=[\r\n]|$)){1,256})/dy;
/** A list, a value on the next line, or a template literal. Any of these can be code. */
const ITEMS =
  /\[(\s{0,40}["'][\s\w"',+/=.-]{1,4096})\]|((?:\r?\n[ \t]{1,40}(?:- )?["']?[\w+/=.-]{1,4096}["']?,?(?=[\r\n]|$)){1,256})|`([^\s`$]{1,4096})`/dy;
const REST_OF_LINE = /(\S{1,4096})(?=[ \t]{0,40}(?:[\r\n]|$)|[ \t]{1,40}[#;])/dy;
/** Words to the end of the line, unless they are a command that runs with the variable. */
const PHRASE =
  /(?!\w{0,40}\d\S{0,40} [a-z]{1,40}\s)(\w[\w!@%^*+-]{0,40}(?:(?: \w[\w!@%^*+-]{0,40}){2,24}| (?=[A-Za-z]{0,40}[\d!]|[a-z]{0,40}[A-Z]\w{0,40}[A-Z])\w[\w!@%^*+-]{0,40}))(?=[\r\n]|$| {1,40}#)/dy;
/** The rest of a string that holds one variable and nothing else, as in `"NAME=value"`. */
const REST_OF_STRING = /(?<=(?:"|\B')[A-Z_\d]{1,80}=)([^\s"'\\]{1,4096})(?=["'])/dy;
const WORD = /((?:\$\(|[^\s"'\\,;&|<>()]){1,4096}\(?)/dy;
/** In a list of arguments: neither the next option nor the option's description. */
const OPTION_VALUE = /["']([^\s"'-][^\s"']{0,256})["']/dy;
/** A word with `&`, `;` or a bracket inside it. What follows the mark is no further field, command or argument. */
const MARKED_WORD =
  /((?![a-z_][\w.]{0,80}\([\w.]{0,80}(?:,|\)(?!\w)))[\w!@#%^*+~-]{1,80}(?:&(?![&#]|amp;)|[;(](?=[a-z]{0,40}[A-Z\d!@#%^*]))[\w!@#$%^*+~&;()-]{0,80}[\w!@#$%^*+~])(?=[,;]?(?:\s|$)|["'])/dy;
/** A call that takes a setting's name and then its value. */
const SETTING_CALL = /(?:env|environ\.get|setdefault|ENV\.fetch|define|config)\( ?["']$/;
const ELEMENT = /([^<\n]{1,4096})/dy;
/**
 * A password may hold `|` or `;`, so what follows one is cut off only if it is one of these words. They are not all the
 * programs that the shell knows: each word here leaves the end of a password that is spelled so in plain sight.
 */
const NEXT_PROGRAM = "tee|cat|grep|sed|awk|jq|head|tail|base64|xargs|sudo|bash|true|exit|echo|make|npm|node|docker";
const AFTER_VALUE = new RegExp(
  [
    // The end of a statement or a comment, a line's continuation, or a tag
    /(?:[;\\]|\*\/|-->|\?>|<(?:br\/?|\/[a-z]{1,12})>)$/.source,
    // The next command, or a redirect
    String.raw`(?:&&[a-z]{2,40}|(?:\|\|?|;)(?:${NEXT_PROGRAM}))$`,
    />>?(?:[\w./-]{0,80}\.(?:txt|log|out|env)|\/dev\/null)$/.source,
    // The next field of a connection string
    /;(?=[A-Za-z]{3,40}=)/.source,
  ].join("|"),
);
/** A word stops at `>`, and so in the middle of `-->` or `?>`. */
const START_OF_CLOSER = /(?:--|\?)$/;
const LONGEST_MATCH = 4096;
const REST_OF_WORD = /([^\s"'<]*)/dy;

const LOOKBEHIND_CHARS = 200;
const JUDGED_CHARS = 160;

interface Site {
  name: string;
  separator: string;
  /** Where the value starts. */
  at: number;
  startsLine: boolean;
  /** What the line has before the name. Left out in a command, where every operator counts. */
  before?: string;
  /** Nothing stands before the name, not even an indent. */
  flush?: boolean;
}

/** The secret words of a stretch. One that has a line to itself is judged by `secrecy`, and any other must look generated. */
function wordsIn(text: string, [from, to]: Range, secrecy: Secrecy): Range[] {
  const stretch = text.slice(from, to);
  if (stretch.includes("-----BEGIN")) return [];
  return [...stretch.matchAll(/[^\s"',]+/g)].flatMap(({ 0: word, index }) => {
    const [start, end] = [from + index, from + index + word.length];
    const startsLine = /\n[ \t]*$/.test(text.slice(Math.max(0, start - 41), start));
    const alone = startsLine && /[\r\n]/.test(text[end] ?? "\n");
    const isEncoded = /^[\w+/=]{16,}$/.test(word) && isDistinctive(word);
    return isEncoded || isSecretValue(word, alone ? secrecy : "possible", true) ? [[start, end] as const] : [];
  });
}

/** An unquoted value, without the quote, bracket or comma that ends what holds it. */
function bareValueAt(text: string, regex: RegExp, { at, separator, flush }: Site): Range | undefined {
  const range = rangeAt(text, at, regex);
  if (!range) return undefined;
  const { start, end } = withoutSyntax(text, credential(...range));
  const value = text.slice(start, end);
  const closer = text[end] === ">" ? value.search(START_OF_CLOSER) : -1;
  const length = closer >= 0 ? closer : value.search(AFTER_VALUE);
  if (length >= 0) return [start, start + length];
  const isItem = value.endsWith(",") && !(flush && separator === "=");
  return [start, isItem ? end - 1 : end];
}

/** In `"NAME=", "next"`, the quote ends the string that holds the name, and opens no value. */
function endsString(text: string, at: number): boolean {
  return /^["'](?:[\s,;)\]}]|$)/.test(text.slice(at, at + 2)) && openAt(text, at).quote === text[at];
}

/** A value that is spread over lines, items or words. Undefined if it is none of those. */
function spreadValueAt(text: string, { at, startsLine }: Site, secrecy: Secrecy): Range[] | undefined {
  const lines = startsLine && rangeAt(text, at, LINES);
  if (lines) return wordsIn(text, lines, secrecy);
  const items = rangeAt(text, at, ITEMS);
  if (items) return wordsIn(text, items, "possible");
  const phrase = startsLine && rangeAt(text, at, PHRASE);
  return phrase && isSecretValue(text.slice(...phrase), secrecy) ? [phrase] : undefined;
}

/** A password with a mark inside it at which a word would end. */
function markedPasswordAt(text: string, { at, before }: Site): Range | undefined {
  const standsAlone = before !== undefined && /(?:^|[\s"'])$/.test(before);
  const range = standsAlone ? rangeAt(text, at, MARKED_WORD) : undefined;
  const value = range ? text.slice(...range) : "";
  return /[\d!]/.test(value) && isSecretValue(value, "password") ? range : undefined;
}

/** A value as it was found: in quotes or an element, alone in the rest of its line, or neither. */
interface Found {
  range: Range;
  isQuoted: boolean;
  fillsLine: boolean;
}

/** Whether it is a secret, and not code, prose or a word about a secret. */
function isSecret(text: string, site: Site, { range, isQuoted, fillsLine }: Found, secrecy: Secrecy): boolean {
  const { name, separator, at, startsLine, flush = false } = site;
  // Its start tells what a value is, and a long one may be looked at from every name inside it.
  const value = text.slice(range[0], Math.min(range[1], range[0] + JUDGED_CHARS));
  const isShouted = name === name.toUpperCase();
  const isPlainLine = flush && fillsLine && !/[.,(]|\)(?::|->)/.test(value);
  const inEnvFile = /^(?:=|-|:[-=])$/.test(separator) && (isShouted || isPlainLine);
  const isListed = /[,;)}]/.test(text[range[1]] ?? "");
  const isYamlVariable = isShouted && fillsLine && !isListed && separator.includes(":");
  const isPlainWord = isYamlVariable && /^[A-Za-z]+$/.test(value);
  const isLiteral = isQuoted || isPlainWord || (inEnvFile && !LOOKUP.test(value));
  // In running text, what follows "the password:" is mostly the next word of the sentence.
  const isInSentence = !fillsLine && /\s$/.test(separator);
  const isProse = isInSentence && !/\d/.test(value) && !looksRandom(value);
  const mayBeCode = fillsLine && isListed ? isListedCode(value, secrecy) : isCode(value, secrecy, fillsLine);
  if (!isLiteral && (isProse || mayBeCode)) return false;
  if (!inEnvFile) return !isAboutSecret(name, value) && isSecretValue(value, secrecy);
  if (isQuoted && startsLine && isQuotedSecret(value, text[at], secrecy)) return true;
  return isSecretValue(value, secrecy, true);
}

function rangesAt(text: string, site: Site, secrecy: Secrecy): Range[] {
  const { separator, at, startsLine } = site;
  if (endsString(text, at)) return [];
  const isElement = separator.endsWith(">") && !separator.includes("=");
  const quoted = rangeAt(text, at, isElement ? ELEMENT : QUOTED);
  const spread = !quoted && spreadValueAt(text, site, secrecy);
  if (spread) return spread;
  const line = startsLine ? bareValueAt(text, REST_OF_LINE, site) : undefined;
  const marked = !quoted && !line && secrecy === "password" && markedPasswordAt(text, site);
  if (marked) return [marked];
  const range = quoted ?? line ?? rangeAt(text, at, REST_OF_STRING) ?? bareValueAt(text, WORD, site);
  if (!range || !isSecret(text, site, { range, isQuoted: !!quoted, fillsLine: !!line }, secrecy)) return [];
  const [start, end] = range;
  const rest = end - start < LONGEST_MATCH ? undefined : rangeAt(text, end, REST_OF_WORD);
  return [[start, rest?.[1] ?? end]];
}

export function secretsAt(text: string, site: Site, secrecy: Secrecy): Span[] {
  return rangesAt(text, site, secrecy).map((range) => credential(...range));
}

function secrecyAt(text: string, { name, separator, at, before = "", startsLine }: Site): Secrecy | undefined {
  const named = secrecyOf(name);
  // In a template, `${token-1}` subtracts.
  if (separator === "-" && name !== name.toUpperCase()) return undefined;
  // Prose and labels stand in these places too, so a plain word is not taken for a password.
  const unlessPlain = named === "password" ? "token" : named;
  if (BETWEEN_CELLS.test(separator))
    return (separator.includes("|") ? before.includes("|") : startsLine) ? unlessPlain : undefined;
  if (separator === ">" && !before.endsWith("<")) return unlessPlain;
  if (!named || !/^, *$/.test(separator)) return named;
  if (name === name.toUpperCase() && SETTING_CALL.test(before)) return named;
  if (name.startsWith("--") && rangeAt(text, at, OPTION_VALUE)) return named;
  // Two strings in a row are as often two names.
  return named !== "possible" && /^[A-Z_]+$/.test(name) ? "token" : "possible";
}

/** In a command, a value ends where the shell ends it, so that no operator is hidden from the gate's classifier. */
export function assignmentSpans(text: string, isCommand: boolean): Span[] {
  const spans: Span[] = [];
  const consider = (site: Site, regex: RegExp): void => {
    const secrecy = secrecyAt(text, site);
    for (const span of secrecy ? secretsAt(text, site, secrecy) : []) {
      spans.push(span);
      regex.lastIndex = span.end;
    }
  };
  for (const match of matchesOf(ASSIGNMENT, text)) {
    const [whole, quote = "", separator = ""] = match;
    const near = text.slice(Math.max(0, match.index - LOOKBEHIND_CHARS), match.index);
    const line = near.slice(near.lastIndexOf("\n") + 1);
    const head = NAME_BEFORE.exec(line.slice(-40))?.[1] ?? "";
    const before = line.slice(0, line.length - head.length);
    if (NO_NAME_AFTER.test(before.slice(-10))) continue;
    if (separator === ">" && !NAMES_ELEMENT.test(before.slice(-8))) continue;
    if (NO_VALUE_AFTER.test(line.slice(-80) + text.slice(match.index, match.index + whole.length + 1))) continue;
    const name = head + whole.slice(0, whole.length - quote.length - separator.length);
    const startsLine = !isCommand && (separator.includes("\n") || LINE_START.test(before));
    if (separator === " " && !startsLine) continue;
    const site = { name, separator, at: ASSIGNMENT.lastIndex, startsLine, flush: before === "" };
    consider(isCommand ? site : { ...site, before }, ASSIGNMENT);
  }
  for (const match of matchesOf(SPACED, text)) {
    const name = match[1] ?? match[2];
    const site = { name: name ?? "password", separator: " ", at: SPACED.lastIndex, startsLine: false };
    consider(isCommand ? site : { ...site, startsLine: !name, before: "" }, SPACED);
  }
  return spans;
}
