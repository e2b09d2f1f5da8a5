// Whether what stands under a secret name is a secret, or is code, a label or a setting.
import type { Secrecy } from "../../shell/secret-names.ts";
import { isLocation, isPlaceholder, looksRandom } from "./values.ts";

const NOT_A_VALUE =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|string|str|bytes|number|int|bool(?:ean)?|any|unknown|object|text|value|input|data|required|optional|hidden|empty|unset|missing|default|include|omit|same-origin|postgres|minioadmin|inherit|read|write|bearer|basic|await|new|(?:my|the|user)?[-_]?(?:password|passwd|pass|pwd|secret|token|(?:api[-_]?)?key))$/i;
/** Words, each with a capital, that end in what types are called. */
const TYPE_NAME = /^(?=[A-Z])[A-Za-z]+(?:Credentials?|Token|Key|Str|String|Bytes|Hash|Type|Provider|Source|Ref)\??$/;
/** The trade's words that have a digit in them. Any other digit in a name suggests a password. */
const NUMBERED_TERM = new RegExp(
  `(?:${[
    /(?:[Uu]int|[Ii]nt|[Ff]loat|[Bb]ytes|^[HUu])(?:8|16|32|64|128|256|512)/,
    /[Bb]ase(?:32|58|64)|(?:[Uu]tf|UTF)(?:8|16)/,
    /(?:[Ss]ha|SHA|[Aa]es|AES|[EHR]S)(?:1|128|256|384|512)|(?:[Pp]kcs|PKCS)\d\d?|[Mm]d5|MD5|[Aa]rgon2|[Pp]bkdf2/,
    /[Xx]509|(?:[Ee]d|[Xx]|[Cc]urve)25519|[Ss]ecp256[kr]1/,
    /[Oo][Aa]uth[12]|[Aa]uth0|^[Ss]3|^(?:[Ee]c|EC)2|[Kk]8s/,
  ]
    .map(({ source }) => source)
    .join("|")})(?![a-z\\d])`,
  "g",
);
/** What follows the last parameter of a signature or the last argument of a call. */
const CLOSING = /[)\]}]{1,8}(?:[,;{]|(?::|->).*)?$/;
/** A person's password is seldom shorter, and `arg0` or `v1` is. */
const SHORTEST_LISTED = 6;
const PASSWORD_HASH = /^\$(?:2[aby]|argon2\w*|[156y])\$/;
const CONSTANT_OR_VERSION = /^[A-Z]+(?:_[A-Z]+)+$|^[~^]?\d+\.\d+\.\d|^0x[0-9A-Fa-f]{1,4},?$/;
const CALL = /^[a-z_]{2}[\w.]*\(.*\)[,;]?$/;
/** A regular expression, an array's type in Go, or a CSS selector. */
const PATTERN = /^\/\^|^\[\d*\][a-z]+\d{0,2}$|^\[[a-z-]+=[\w"'-]+\]$/;
/** A name and then an operator, an index or a block, as in minified code. */
const OPERATION =
  /^[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*(?:\?\?|[=!]==.|\?[\w$]+[.[]|\[[\w$+-]+\]$|\{[a-z-]+:|\}[A-Za-z]+\($)|^exports\./;
/** Acronyms make these look generated. */
const MEMBER = /^(?:self|this)\.|^[A-Za-z_]+\.[A-Za-z_]*(?:Key|Token|Secret|Password)s?[,;]?$/;
/** Plain enough to be code even where an env file would have its value. */
export const LOOKUP: RegExp = /^[a-z_]{2}[A-Za-z_.]*[([](?:["'].*["']|[A-Za-z_.]*)[)\]][,;]?$|^process\.env\./;
const EXPRESSION = /^[!&*@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:[([<].*|[!?]?[,;)}]*)$|^[([{/]/;
/** A call, an index or a type's argument, or a line that the next one continues. */
const GOES_ON = /^[\w$.]+[([<]|[,;({[]$/;
const PASSWORD_MARK = /[!@#%^&*+~]/;
/** What the names of variables and types that hold a password are made of. */
const VARIABLE =
  /[Pp](?:ass|wd?\b)|[Ss](?:ecret|tr)|[Tt](?:oken|ext|ype)|[Kk]ey|[Hh]ash|[Cc]red|[Ii]nput|[Vv]alue|[Ff]ield|\W|_/;
/** A sentence, such as a form's label, or a command between two quotes that do not belong together. */
const NOT_A_PASSPHRASE =
  /^(?=\D*$).*(?:[Pp]ass|[Ss]ecret)|\b(?:the|an?|is|be|must|not|of|to|for|or|if|as)\b|[;&|]|^[\s-]|\s$|^[A-Z][a-z]* \D*$|[.:?]$/;

/** Whether a value that is known to be a literal, not code, is a secret under such a name. */
export function isSecretValue(value: string, secrecy: Secrecy, inEnvFile = false): boolean {
  if (value.length < (inEnvFile ? 3 : 4) || NOT_A_VALUE.test(value)) return false;
  if (isPlaceholder(value) || isLocation(value) || PASSWORD_HASH.test(value)) return false;
  if (/\s/.test(value)) return secrecy === "password" && !NOT_A_PASSPHRASE.test(value);
  if (CONSTANT_OR_VERSION.test(value) || PATTERN.test(value)) return false;
  if (secrecy === "possible") return looksRandom(value) && /[A-Za-z0-9]{8}/.test(value);
  if (secrecy === "password" || looksRandom(value)) return true;
  if (inEnvFile) return value.length >= (/\D/.test(value) ? 6 : 16);
  if (/^[a-z]{24,}$/.test(value)) return true;
  return value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value);
}

/** Quotes in an env file hold no label, and single ones no variable. */
export function isQuotedSecret(value: string, quote: string | undefined, secrecy: Secrecy): boolean {
  if (secrecy === "possible" || /REDACTED|^\s|^\$[({]|^\{\{/.test(value)) return false;
  if (isLocation(value)) return false;
  if (quote === "'" && looksRandom(value) && !PASSWORD_HASH.test(value)) return true;
  return /\s/.test(value) && !/^-----|^[Bb]earer \$/.test(value) && !isPlaceholder(value);
}

function isTechnicalName(value: string): boolean {
  const rest = value.replace(NUMBERED_TERM, "");
  if (rest === value || !/^[A-Za-z_]*\??$/.test(rest)) return false;
  return !looksRandom(rest) && !/[A-Z][a-z]?[A-Z]/.test(rest);
}

/** Before a comma or a closing bracket most words are variables, but in YAML's flow style they are values. */
export function isListedCode(value: string, secrecy: Secrecy): boolean {
  if (isCode(value, secrecy, false)) return true;
  if (!/^[A-Za-z_$][\w$]*$/.test(value) || looksRandom(value)) return false;
  const hasHumps = /^[a-z]+\d{0,3}(?:[A-Z][a-z]+)+\d?$/.test(value);
  if (secrecy !== "password" || value.length < SHORTEST_LISTED || hasHumps) return true;
  return VARIABLE.test(value.replace(/\d$/, ""));
}

/** Unquoted, a value could be a variable or a call. A generated string or a lone plain word is taken for neither. */
export function isCode(value: string, secrecy: Secrecy, wholeLine: boolean): boolean {
  if (CALL.test(value) || MEMBER.test(value)) return true;
  if (!wholeLine && OPERATION.test(value)) return true;
  const bare = value.replace(CLOSING, "");
  if (bare !== value && !/[([{]/.test(bare)) {
    const endsCall = value[bare.length] === ")";
    if (NOT_A_VALUE.test(bare) || (endsCall && isListedCode(bare, secrecy))) return true;
  }
  if (value.length < 40 && (TYPE_NAME.test(value) || isTechnicalName(value))) return true;
  if (!EXPRESSION.test(value)) return false;
  const [name = ""] = /^[\w$.]*/.exec(value) ?? [];
  if (GOES_ON.test(value) && !PASSWORD_MARK.test(value) && !looksRandom(name)) return true;
  if (looksRandom(value)) return false;
  if (/^[A-Za-z_$][\w$]*(?:\??\.|::|->)|^\w*(?:password|token|secret)\d$/i.test(value)) return true;
  if (/\d|!$/.test(value)) return false;
  if (secrecy !== "password") return true;
  if (wholeLine && /^[a-z]+$/.test(value)) return false;
  return VARIABLE.test(value) || !(wholeLine || /[A-Z].*[A-Z].*[A-Z]/.test(value));
}
