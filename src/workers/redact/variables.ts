// Variables whose names say nothing to us. In a setting's place, a long generated value or a seed phrase is a secret.

import { isHarmlessName } from "../../shell/secret-names.ts";
import { credential, rangeOf, type Span } from "./spans.ts";
import { isGenerated, isSeedPhrase, UUID } from "./values.ts";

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

/** `inFile`: the value stands in a file of secrets, or is otherwise more likely one than not. */
export function isUnnamedSecret(name: string, value: string, inFile: boolean): boolean {
  if (isSeedPhrase(value)) return true;
  if (value.length < SHORTEST || isHarmlessName(name) || UUID.test(value) || CONSTANT.test(value)) return false;
  return (inFile || !BARE_HEX.test(value)) && isGenerated(value);
}

export function variableSpans(text: string): Span[] {
  const variables = [...text.matchAll(VARIABLE)].filter(([, name = "", value = ""]) =>
    isUnnamedSecret(name, value, false),
  );
  const phrases = [...text.matchAll(WORDS_IN_LINE), ...text.matchAll(WORDS_UNDER_NAME)];
  const found = [...variables, ...phrases.filter(([, words = ""]) => isSeedPhrase(words))];
  return found.map((match) => credential(...rangeOf(match), "secret"));
}
