// What the name of a variable or a field says of its value, for the gate and for masking alike.
import { setOf } from "./marks.ts";

/**
 * What a name says of its value. A `password` can be any word, a `token` is seldom one, and under a name that is only
 * `possible` a value must look generated.
 */
export type Secrecy = "password" | "token" | "possible";

/** Every secret name has one of these in it. */
export const NAME_PARTS = "secret|pass|pw|psk|token|key|credential|auth|salt|_pat|mnemonic";

const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
const PASSWORD = /(?:passwor[dt]|passwd|passphrase|secret)$|^(?:pwd|pw|psk|mnemonic|(?:db|pg|ssh)pass)$/;
const TOKEN = /(?:token|apikey|secretkey|accesskey|privatekey|credentials?)$/;
const SECRET_KEYS = setOf(
  "api secret private access auth encryption signing master license account app client service role session shared subscription admin deploy hmac jwt",
);
/** Before `key` or `token`: it identifies or pages, and grants nothing. */
const HARMLESS = setOf(
  "public pub publishable site cache primary foreign sort partition idempotency storage object row page next continuation sync cancellation gpg host file query s",
);
/** The same in a reply's field. In capitals it is a setting, and may name a product. */
const PAGING = setOf("previous prev forward backward cursor pagination paging marker starting resume resumption delta");
const PUBLIC = setOf("public pub publishable site");
/** Before `pass`: it is a password, and no pass of a compiler or a test. */
const ACCOUNTS = setOf("db database pg mysql redis smtp mail email ftp admin root user auth proxy");
/** Before a secret's name: a switch or a label. */
const SWITCHES = setOf("use require enable disable allow skip show hide is has forgot reset change invalid wrong");
/** After a secret's name, this says only which one. */
const VARIANT = /[_.-](?:prod(?:uction)?|dev|staging|stage|local|live|old|new|backup)$/i;
const PLURAL = /^(?:secret|token|password|key|apikey)s$/;
/** At the end of a name: the value is about the secret, and is not the secret. */
const ABOUT = setOf(
  "id ids url uri endpoint host path file dir name names type kind env var header field label prefix pattern regex hash digest sha fingerprint count length size limit ttl expiry at version arn ref user username mode method provider",
);

/** Anywhere in a name that is no secret's. */
const IDENTIFIES = setOf(
  "id uuid guid sid address addr contract commit rev revision sha checksum integrity etag tag image bucket cursor build trace nonce model release domain price plan product pod branch",
);

export function wordsOf(name: string): string[] {
  const words = name.replace(VARIANT, "").match(WORD) ?? [];
  return words.map((word) => word.toLowerCase());
}

const isAbout = (words: readonly string[]): boolean => ABOUT.has(words.at(-1) ?? "");
const isSecretWord = (word: string): boolean => PASSWORD.test(word) || TOKEN.test(word);

export function isPublicName(name: string): boolean {
  return wordsOf(name).some((word) => PUBLIC.has(word));
}

/** Whether a name has a word that speaks of a secret, wherever that stands. */
export function mentionsSecret(name: string): boolean {
  const speaks = (word: string): boolean =>
    isSecretWord(word) || PLURAL.test(word) || /^(?:key|pass|auth|creds|dsn|bot|headers?)$/.test(word);
  const words = wordsOf(name);
  // `CLIENT_ID` and `KEY_ID` are shown everywhere. `SECRET_ID` and `API_HASH` are not.
  if (isAbout(words) && !/secret_?id$|api_?hash$|header$/i.test(name)) return false;
  return words.some(speaks) || /api_?hash$/i.test(name);
}

/** Whether a name says that its value is public, or only identifies something. */
export function isHarmlessName(name: string): boolean {
  const words = wordsOf(name);
  const [last = "", before = ""] = words.toReversed();
  const isToken = /^(?:token|key)$/.test(last) && HARMLESS.has(before);
  const identifies = words.some((word) => PUBLIC.has(word) || IDENTIFIES.has(word));
  return isToken || identifies || isAbout(words);
}

export function secrecyOf(name: string): Secrecy | undefined {
  const words = wordsOf(name);
  const [last = "", before = ""] = [words.at(-1), words.at(-2)];
  const shouted = name === name.toUpperCase();
  if (ABOUT.has(last) || name === "PWD") return undefined;
  if (words.length === 2 && SWITCHES.has(before)) return "possible";
  const isShoutedPair = shouted && before !== "";
  if (PASSWORD.test(last) || (last === "pass" && (isShoutedPair || ACCOUNTS.has(before)))) return "password";
  if (before === "secret" && (last === "string" || last === "value")) return "password";
  if (HARMLESS.has(before) || (PAGING.has(before) && !shouted)) return undefined;
  // Alone, the word is as often a parser's, a currency's or a page's.
  if (name === "token") return "possible";
  if (TOKEN.test(last) || (last === "key" && SECRET_KEYS.has(before))) return "token";
  if (["pass", "auth", "salt"].includes(last) || (PLURAL.test(last) && name !== "keys")) return "possible";
  if (last === "key" && (shouted || before !== "")) return "possible";
  if (last === "pat" && isShoutedPair) return "possible";
  const isSecretKey = (word: string, at: number): boolean => word === "key" && SECRET_KEYS.has(words[at - 1] ?? "");
  const inside = words.some(isSecretWord) || words.some(isSecretKey);
  return inside || (before === "key" && last === "data") ? "possible" : undefined;
}

/** A key of any kind but the usual public ones, and an address that has a password in it. */
const MAY_GRANT =
  /(?<!CACHE|PUBLIC|SORT|PRIMARY|S3|OBJECT|PROJECT|ISSUE)_KEY(?:_BASE)?$|_(?:PAT|DSN)$|(?:DATABASE|DB|REDIS|MONGO|POSTGRES)_UR[LI]$/;

/** Whether a variable of the environment holds a secret. Its value is not at hand, so the name has to decide. */
export function isSecretVariable(name: string): boolean {
  const secrecy = name === name.toUpperCase() ? secrecyOf(name) : undefined;
  return secrecy === "password" || secrecy === "token" || MAY_GRANT.test(name);
}

/** In a file of secrets, a word for a password counts wherever it stands in the name. */
export function secrecyOfSetting(name: string): Secrecy | undefined {
  const words = wordsOf(name);
  const isPassword = words.some((word) => /^(?:pass(?:wor[dt]|wd|phrase)?|pwd)$/.test(word));
  return isPassword && !isAbout(words) && name !== "PWD" ? "password" : secrecyOf(name);
}
