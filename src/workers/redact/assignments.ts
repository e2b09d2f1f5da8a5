// Values under secret names, in env, YAML, JSON, INI and XML files, headers, query strings, options and code.
import { type Secrecy, secrecyOf } from "./names.ts";
import { credential, type Span } from "./spans.ts";
import { isLocation, isPasswordHash, isPlaceholder, looksRandom } from "./values.ts";

/** The end of a name that may be secret, up to where its value starts. */
const ASSIGNMENT =
  /(?:secret|pass|pw|token|key|credential|auth|salt|_pat)[\w.-]{0,32}?(\\?["']\]?|)([ \t]{0,40}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}|>(?=[^<\n]{1,4096}<\/)|\r?\n[ \t]{1,40}value:[ \t]{1,8})/gi;
/** `--password VALUE`, and `login NAME password VALUE` in a .netrc. */
const SPACED =
  /(--[\w-]{0,24}(?:password|token|secret|api-key)|\blogin[ \t]{1,8}\S{1,128}\s{1,16}password)[ \t]{1,8}(?!-)/g;
const NAME_BEFORE = /(?:\\[nrt])?([\w.-]*)$/;
/** What a diff, grep or `cat -n` puts before a line, and then what a file may. */
const LINE_START = /^(?:\S+?[:-]\d+[:-]|\S+:)?[\s\d+#>\uFEFF-]*(?:(?:export|set|ENV|ARG)\s+)?["']?$/;
const QUOTED = /"((?:[^"\\\n]|\\.){0,4096})"|'([^'\n]{0,4096})'|\\"([^"\\\n]{0,4096})\\"/dy;
const BLOCK_SCALAR = /[|>][+-]?\r?\n[ \t]{1,40}(\S{1,4096})(?=\r?\n|$)/dy;
const REST_OF_LINE = /(\S{1,4096})(?=[ \t]{0,40}(?:[\r\n]|$)|[ \t]{1,40}[#;])/dy;
const WORDS_TO_LINE_END = /([a-z\d]{1,40}(?: [a-z\d]{1,40}){3,24})(?=\r?\n|$)/dy;
const WORD = /((?:\$\(|[^\s"'\\,;&|<>()]){1,4096}\(?)/dy;
const ELEMENT = /([^<\n]{1,4096})/dy;

const NOT_A_VALUE =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|string|str|bytes|number|int|bool(?:ean)?|any|unknown|object|text|value|input|data|required|optional|hidden|empty|unset|missing|default|include|omit|same-origin|inherit|read|write|bearer|basic|await|new|(?:my|the|user)?[-_]?(?:password|passwd|pass|pwd|secret|token|(?:api[-_]?)?key))$/i;
const CONSTANT_OR_VERSION = /^[A-Z]+(?:_[A-Z]+)+$|^[~^]?\d+\.\d+\.\d|^0x[0-9A-Fa-f]{1,4},?$/;
const CALL = /^[a-z_]{2}[\w.]*\(.*\)[,;]?$/;
const EXPRESSION = /^[!&*@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:[([<].*|[!?]?[,;)}]*)$|^[([{/]/;
/** A sentence, such as a form's label, or a command between two quotes that do not belong together. */
const NOT_A_PASSPHRASE = /[Pp]ass|[Ss]ecret|[;&|]|^\s|\s$|^[A-Z][a-z]* \D*$|[.:?]$/;
const LOOKBEHIND_CHARS = 200;
const JUDGED_CHARS = 160;

/** Whether a value that is known to be a literal, not code, is a secret under such a name. */
export function isSecretValue(value: string, secrecy: Secrecy, inEnvFile = false): boolean {
  if (value.length < 4 || NOT_A_VALUE.test(value)) return false;
  if (isPlaceholder(value) || isLocation(value) || isPasswordHash(value)) return false;
  if (/\s/.test(value)) return secrecy === "password" && !NOT_A_PASSPHRASE.test(value);
  if (CONSTANT_OR_VERSION.test(value)) return false;
  if (secrecy === "possible") return looksRandom(value) && /[A-Za-z0-9]{8}/.test(value);
  if (looksRandom(value)) return true;
  if (secrecy === "password") return true;
  return inEnvFile
    ? value.length >= 6 && /\D/.test(value)
    : value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value);
}

/** Unquoted, a value could be a variable or a call. A generated string or a lone plain word is taken for neither. */
function isCode(value: string, secrecy: Secrecy, wholeLine: boolean): boolean {
  if (CALL.test(value)) return true;
  if (!EXPRESSION.test(value)) return false;
  if (
    /^[\w$.]+[([<]|[,;({[]$/.test(value) &&
    !/[!@#%^&*+~]/.test(value) &&
    !looksRandom(/^[\w$.]*/.exec(value)?.[0] ?? "")
  )
    return true;
  if (looksRandom(value)) return false;
  if (/^[A-Za-z_$][\w$]*(?:\??\.|::|->)|^\w*(?:password|token|secret)\d$/i.test(value)) return true;
  return !/\d|!$/.test(value) && !(wholeLine && secrecy === "password" && /^[a-z]+$/.test(value));
}

function valueAt(text: string, at: number, regex: RegExp): readonly [number, number] | undefined {
  regex.lastIndex = at;
  return regex.exec(text)?.indices?.findLast((range) => range !== undefined);
}

interface Site {
  name: string;
  separator: string;
  /** Where the value starts. */
  at: number;
  startsLine: boolean;
}

function spanAt(text: string, { name, separator, at, startsLine }: Site, secrecy: Secrecy): Span | undefined {
  const literal =
    separator === ">" ? valueAt(text, at, ELEMENT) : (valueAt(text, at, QUOTED) ?? valueAt(text, at, BLOCK_SCALAR));
  const line = startsLine ? (valueAt(text, at, REST_OF_LINE) ?? valueAt(text, at, WORDS_TO_LINE_END)) : undefined;
  const range = literal ?? line ?? valueAt(text, at, WORD);
  if (!range) return undefined;
  // Its start tells what a value is, and a long one may be looked at from every name inside it.
  const value = text.slice(range[0], Math.min(range[1], range[0] + JUDGED_CHARS));
  const shouted = name === name.toUpperCase();
  const inEnvFile = shouted && separator === "=";
  // In running text, what follows "the password:" is mostly the next word of the sentence.
  const isProse = !line && /\s$/.test(separator) && !/\d/.test(value);
  const isPlain = shouted && line !== undefined && separator.includes(":") && /^[A-Za-z]+$/.test(value);
  if (!literal && !inEnvFile && !isPlain && (isProse || isCode(value, secrecy, line !== undefined))) return undefined;
  return isSecretValue(value, secrecy, inEnvFile) ? credential(...range, "secret") : undefined;
}

/** In a command, a value ends where the shell ends it, so that no operator is hidden from the gate's classifier. */
export function assignmentSpans(text: string, isCommand: boolean): Span[] {
  const spans: Span[] = [];
  const consider = (site: Site, regex: RegExp): void => {
    const secrecy = secrecyOf(site.name);
    const span = secrecy && spanAt(text, site, secrecy);
    if (!span) return;
    spans.push(span);
    regex.lastIndex = span.end;
  };
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const [whole, quote = "", separator = ""] = match;
    const near = text.slice(Math.max(0, match.index - LOOKBEHIND_CHARS), match.index);
    const line = near.slice(near.lastIndexOf("\n") + 1);
    const head = NAME_BEFORE.exec(line.slice(-40))?.[1] ?? "";
    const before = line.slice(0, line.length - head.length);
    // A placeholder has a colon in it, and a URL's user may be called `token`.
    if (before.endsWith("<REDACTED:") || before.endsWith("://") || (separator === ">" && !before.endsWith("<")))
      continue;
    const name = head + whole.slice(0, whole.length - quote.length - separator.length);
    const startsLine = !isCommand && (separator.includes("\n") || LINE_START.test(before));
    consider({ name, separator, at: match.index + whole.length, startsLine }, ASSIGNMENT);
  }
  for (let match = SPACED.exec(text); match; match = SPACED.exec(text)) {
    const isNetrc = !match[0].startsWith("-");
    const site = { name: isNetrc ? "password" : (match[1] as string), separator: " ", startsLine: isNetrc };
    consider({ ...site, at: match.index + match[0].length }, SPACED);
  }
  return spans;
}
