// Values that only their look gives away. In a setting's place, a long generated value or a seed phrase is a secret.

import { isHarmlessName } from "../../shell/secret-names.ts";
import { credential, patternSpans, rangeOf, type Span } from "./spans.ts";
import { isGenerated, isLocation, isSeedPhrase, looksRandom, UUID } from "./values.ts";

const SHORTEST = 20;
/** Hex is as often a digest or a commit. Only the `0x` of a chain's private key speaks for a secret. */
const BARE_HEX = /^[0-9a-f]+$/i;
/** `NAME=value` or `NAME: value` with a line or a quoted string to itself, as `env` and `docker inspect` print them. */
const VARIABLE =
  /^[ \t]{0,40}(?:- |export |declare -x )?"?([A-Z][A-Z\d_]{1,63})(?:=|"?: )["']?([\w+/=.-]{20,512})["',]{0,2}\r?$/dgm;
const WORDS = String.raw`((?:[a-z]{3,8} ){11,23}[a-z]{3,8})(?:\r?$|["'])`;
/** Twelve to twenty-four short words, alone in a line or as a variable's value. */
const WORDS_IN_LINE = new RegExp(String.raw`^(?:(?:export )?[A-Z][A-Z\d_]{1,63}=["']?)?${WORDS}`, "dgm");
const WORDS_UNDER_NAME = new RegExp(
  String.raw`(?:[Ss]eed|[Pp]hrase|[Mm]nemonic|[Ww]allet)\w{0,16}["']? ?[=:] ?["']?${WORDS}`,
  "dgm",
);
const CONSTANT = /^[A-Z_]+$/;
const LONG_WORD = /(?<![\w+/-])[\w+/-]{16,}={0,2}/g;
/** Anything longer is data, such as an image. */
const LONGEST_SUSPECT = 200;
const DIGIT_OR_CAPITALS = /\d|[A-Z].*[A-Z].*[A-Z].*[A-Z]/;

/** `inFile`: the value stands in a file of secrets, or is otherwise more likely one than not. */
export function isUnnamedSecret(name: string, value: string, inFile: boolean): boolean {
  if (isSeedPhrase(value)) return true;
  if (value.length < SHORTEST || isHarmlessName(name)) return false;
  if (UUID.test(value) || CONSTANT.test(value)) return false;
  return (inFile || !BARE_HEX.test(value)) && isGenerated(value);
}

export function variableSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const match of text.matchAll(VARIABLE)) {
    const [, name = "", value = ""] = match;
    if (isUnnamedSecret(name, value, false)) spans.push(credential(...rangeOf(match)));
  }
  const phrases = [WORDS_IN_LINE, WORDS_UNDER_NAME].map((regex) => ({ kind: "secret", regex, accepts: isSeedPhrase }));
  return spans.concat(patternSpans(text, phrases));
}

function isSuspect(value: string): boolean {
  if (value.length > LONGEST_SUSPECT || !DIGIT_OR_CAPITALS.test(value) || UUID.test(value)) return false;
  return looksRandom(value) && !isLocation(value);
}

/** Strings that look generated, wherever they stand. They are masked when the classifier has seen a secret that no pattern claims. */
export function suspectSpans(text: string): Span[] {
  return patternSpans(text, [{ kind: "suspect", regex: LONG_WORD, accepts: isSuspect }], "suspects");
}
