// What a string looks like: made by a generator, written by a person, or standing in for something else.
import { wordlist } from "@scure/bip39/wordlists/english.js";

const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{7}|[B-DF-HJ-NP-TV-XZ]{8}/;
const SHORTEST_RANDOM = 12;

/** Long words, joined as in `approvedAuthorization`. */
export function isCamelCase(value: string): boolean {
  if (!/[a-z\d][A-Z][a-z]{2}/.test(value) || !/^[\w.$]+$/.test(value) || UNPRONOUNCEABLE.test(value)) return false;
  const words = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
  const spoken = words.filter((word) => /[aeiouy]/i.test(word));
  return spoken.length >= words.length - 1 && spoken.join("").length >= 5 * words.length;
}

/** A number, a word that may start with a capital, or a run of other capitals. */
const SYLLABLE = /\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;

/** Generated text changes between digits and letter cases every two or three characters, where names have words. */
export function looksRandom(value: string): boolean {
  if (value.length < SHORTEST_RANDOM || /\s/.test(value) || isCamelCase(value)) return false;
  const parts = value.match(SYLLABLE) ?? [];
  const syllables = parts.length;
  const numbers = value.match(/\d+/g)?.length ?? 0;
  const mean = parts.join("").length / syllables;
  if (numbers === syllables) return false;
  if (mean < 2.5 || (numbers >= 3 && mean < 4) || UNPRONOUNCEABLE.test(value)) return true;
  const letters = value.replace(/[^a-z]/gi, "");
  const shareOf = (others: RegExp): number => letters.replace(others, "").length / letters.length;
  const capitals = shareOf(/[a-z]/g);
  if (capitals >= 0.3 && capitals <= 0.8 && syllables >= 5 && mean < 4) return true;
  // These are half of the alphabet, and a fifth of English.
  return letters.length >= 16 && shareOf(/[^bfgjkmpqvwxyz]/gi) >= (letters.length >= 24 ? 0.36 : 0.45);
}

/** A variable, a template or a command. The gate's classifier has to see these, and they hold no secret. */
export const REFERENCE: RegExp =
  /^(?:\$[({]|`|\{\{|\$env:|<[\w -]{1,80}>)|\$\([a-z][\w-]{0,40}(?:[\s)]|$)|`[a-z][^`]{0,200}`|[$#]\{[\w.:-]{1,80}\}|\{\{[ .$]|^(?:\$[A-Za-z_][A-Za-z]*(?:_\w*)?|\$\d|%[\w()]+%?|%s\W%s|\{[\w.]*\}|\[[\w .-]*\])$/;
const BLANKED = /^(.)\1*$|x{6}|X{6}|\*{3}|\.{3}|…|•|REDACT|EXAMPLE/;
const STAND_IN =
  /(?:^|[^a-z])(?:your|example|sample|dummy|fake|mock|test|placeholder|todo|tbd|here|insert|replace|redacted|change[-_ ]?(?:me|it|this))(?![a-z])|^your|x{3}$/i;
/** Digits inside a word or between marks, as in `Test4you` or `test@1!`, which a person put there to pass a real check. */
const MADE_STRONG = /[A-Z][a-z]*\d+[a-z]|[@#!]\d+[@#!a-z]/;
const PATH_OR_URL = /^(?:~|\.{1,2})?\/[\w.@ -]+(?:\/[\w.@ -]*)*$|^[A-Za-z]:\\|^[a-z][a-z0-9+]*:\/\/|^urn:/;
/** The name of a secret in a vault or a cloud, and the address of a contract. */
const RESOURCE =
  /^(?:arn:aws[\w-]*:|ref\+\w+:|vault:[\w./-]+#|@Microsoft\.KeyVault\(|projects\/[\w-]+\/secrets\/|0x[0-9a-fA-F]{40}$)/;
const FOR_TRYING = "test(?:ing)?|dev|local|dummy|fake|demo|example|sample|mock";
const COMMONPLACE =
  "my|the|super|top|new|not|so|a|very|secure|admin|root|user|app|db|api|jwt|auth|pass(?:word|wd)?|pwd?|secret|key|token|qwerty|abc";
const COUNTING = "(?:1|12|123|1234|12345|123456)?";
/** Such as `testpass123`, which says itself that it is for trying. With capitals or a mark, it was made to pass a real check. */
const DUMMY = new RegExp(`^(?=.*(?:${FOR_TRYING}))(?:(?:${FOR_TRYING}|${COMMONPLACE})[-_]?){1,5}${COUNTING}$`);
/** Such as `password123`: it may be in use, and it is in every manual too. */
const WELL_WORN = new RegExp(`^(?:(?:${COMMONPLACE})[-_]?){1,5}${COUNTING}!?$`, "i");
/** The 2,048 words of which a wallet's seed phrase is made. */
const SEED_WORDS: ReadonlySet<string> = new Set(wordlist);
const FILE_NAME = /\.(?:json|pem|key|p8|p12|pfx|jks|crt|ya?ml|txt)$|(?:^|\/)id_(?:rsa|ecdsa|ed25519)$/;
/** Words with a mark between each two, as in `prod/app/db`, `app-tls-certificate` or `<|end|>`. */
const JOINED_WORDS = /^[_<|]{0,2}[a-z]+(?:[-_./][a-z]+)*[|>]{0,2}$/;
/** A host, and an id that a cloud or a shop hands out. */
const HOST_OR_ID = /\.[a-z]{2,8}$|^[a-z]{1,10}-[0-9a-f]{8,17}$|^(?:price|prod|plan|acct|org|proj)[_-]/;
export const UUID: RegExp = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const IN_ORDER = /abcdef|ABCDEF|012345|123456/;

export function isDummy(value: string): boolean {
  return value.length < 40 && DUMMY.test(value);
}

function isBlankOrExample(value: string): boolean {
  if (BLANKED.test(value) || isDummy(value)) return true;
  return STAND_IN.test(value) && !looksRandom(value) && !MADE_STRONG.test(value);
}

export function isPlaceholder(value: string): boolean {
  return REFERENCE.test(value) || isBlankOrExample(value);
}

/** Words that say that a value is left out. */
export const LEFT_OUT: RegExp =
  /redacted|masked|hidden|censored|removed|omitted|unchanged|existing|original|same|keep|secret[-_ ]value/i;
const SAYS_LEFT_OUT = new RegExp(`^[\\W_]*(?:${LEFT_OUT.source})(?:[-_ ][a-z]+)*[\\W_]*$`, "i");
const BRACKETED = /^(?:<.*>|\[[\w .-]+\]|\([A-Za-z -]+\)|__[A-Z_]+__)$/;
const ONLY_MARKS = /^(?:…|([*#?·•●█._-])\1+)$/;

/** What is written in place of a value that is not known. A reference is none: it leads to the value. */
export function isStandIn(value: string): boolean {
  if (BRACKETED.test(value) || ONLY_MARKS.test(value) || SAYS_LEFT_OUT.test(value)) return true;
  return value.length > 2 && !REFERENCE.test(value) && isBlankOrExample(value);
}

/** Base64 can start with a slash too, but it has no words. */
export function isLocation(value: string): boolean {
  if (RESOURCE.test(value)) return true;
  return PATH_OR_URL.test(value) && !(/^\/[A-Za-z0-9/]+$/.test(value) && looksRandom(value));
}

/** Whether a value can be masked wherever it stands without hitting ordinary text. */
export function isDistinctive(value: string): boolean {
  if (value.length < SHORTEST_RANDOM || isLocation(value) || isPlaceholder(value)) return false;
  const isMixed = [/\d/, /[a-z]/, /[A-Z]/].every((kind) => kind.test(value));
  return isMixed || looksRandom(value);
}

/** Whether it is the name of a file, or of something that is kept elsewhere. */
export function isNameOfThing(value: string): boolean {
  if (FILE_NAME.test(value)) return true;
  return JOINED_WORDS.test(value) && /^[_<]|\/|-(?:certificate|cert|tls|secret|key|credentials)$/.test(value);
}

/** Whether a generator made all of it. A host, a version or a model's name is made of short parts. */
export function isGenerated(value: string): boolean {
  if (value.length < 16 || !/^[\w+/=.-]+$/.test(value)) return false;
  if (HOST_OR_ID.test(value) || IN_ORDER.test(value)) return false;
  if (UUID.test(value)) return true;
  if (isLocation(value) || isPlaceholder(value) || FILE_NAME.test(value)) return false;
  const hasLongPart = /[A-Za-z0-9+/]{16}/.test(value) || (value.length >= 32 && /[A-Za-z0-9]{11}/.test(value));
  return hasLongPart && looksRandom(value);
}

export function isSeedPhrase(value: string): boolean {
  const words = /^[a-z]{3,8}(?: [a-z]{3,8}){11,23}$/.test(value) ? value.split(" ") : [];
  return words.length > 0 && words.length % 3 === 0 && words.every((word) => SEED_WORDS.has(word));
}

/** Whether a known secret can be masked as a word of its own, anywhere. A number, a word or a well-worn password cannot. */
export function canSpread(value: string): boolean {
  if (isDistinctive(value) || isSeedPhrase(value)) return true;
  if (value.length < 6 || isLocation(value) || isPlaceholder(value)) return false;
  if (value.length < 40 && WELL_WORN.test(value)) return false;
  if (/^[\d\W]+$/.test(value)) return value.length >= 16;
  const isWords = /^[A-Za-z]+(?:[ ._-][A-Za-z]+)*$/.test(value);
  return !isWords || value.length >= 16 || /[a-z][A-Z].*[a-z][A-Z]/.test(value);
}

/** The same for a value that only a pattern took for a secret. A name of the code's, made of words, may be a false alarm. */
export function isMemorable(value: string): boolean {
  const isName = /^[A-Za-z_.]+$|^[a-z\d]+(?:[-_.][a-z\d]+){2,}$/.test(value);
  return isDistinctive(value) || (!isName && canSpread(value));
}
