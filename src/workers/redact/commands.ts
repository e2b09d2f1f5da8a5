// Secrets that only their place in a shell command gives away. Each is masked as it is spelled, with quotes and escapes.
import { LIMITS } from "../../policy/limits.ts";
import { mentionsSecret, secrecyOf } from "../../shell/secret-names.ts";
import { assignmentsIn, runsCode, type Spelled, type Stored, storedIn, usesOf } from "../../shell/spelling.ts";
import { credential, type Span } from "./spans.ts";
import { canSpread, isGenerated, isLocation, isPlaceholder } from "./values.ts";

/** A value that is read from a file. */
const FROM_FILE = /^(?:fileb?:\/\/|@|\.{0,2}\/[\w./-]+$|-$)/;
/** A stored value is the real one, even if it has a word such as `test` in it. */
const BLANK = /^(?:<.*>|x+|\*+|\.{3}|…|\$\{.*\}|\$\w+)$/i;
/** It stands in for a variable's value, and every rule takes it for a secret if its place is one's. */
const PROBE = ["q7Zx", "K2vB", "9mWd", "4tHj", "6pRc"].join("");

const isNamedSecret = ({ name, mayBeSetting }: Stored): boolean => !mayBeSetting || mentionsSecret(name);

/** The spans of those words that are a value themselves. */
function literalSpans(text: string, words: readonly Spelled[]): Span[] {
  return words
    .filter((word) => !/^\$\{?\w+\}?$|<REDACTED:/.test(word.text))
    .filter(({ start, end }) => end > start && !runsCode(text, start, end))
    .map(({ start, end }) => credential(start, end));
}

/** In any text, the stored values that look like secrets. */
export function storedSpans(text: string): Span[] {
  const isSecret = (value: Stored): boolean =>
    !FROM_FILE.test(value.text) && isNamedSecret(value) && canSpread(value.text);
  return literalSpans(text, storedIn(text).filter(isSecret));
}

/** In a command, a name or a look is enough. */
function storedByCommand(text: string): Span[] {
  const isSecret = (value: Stored): boolean => {
    if (BLANK.test(value.text)) return false;
    if (value.isInput && canSpread(value.text)) return true;
    return !FROM_FILE.test(value.text) && (isNamedSecret(value) || isGenerated(value.text));
  };
  return literalSpans(text, storedIn(text).filter(isSecret));
}

/**
 * For a text that is, or holds, a command: every stored value, and the whole of each assignment whose value is or
 * becomes a secret, as in `KEY=…; curl -H "Authorization: Bearer $KEY"`. `find` gives what the other rules see.
 */
export function commandSpans(text: string, find: (text: string) => Span[]): Span[] {
  const assignments = assignmentsIn(text);
  const assigned = new Set(assignments.map(({ name }) => name));
  const usedAsSecret = new Set<string>();
  for (const { name, before, after } of usesOf(assigned, text, LIMITS.secretVariableUses)) {
    if (usedAsSecret.has(name)) continue;
    const line = before + PROBE + after;
    const covers = ({ start, end }: Span): boolean => start <= before.length && end >= before.length + PROBE.length;
    const spans = [...find(line), ...storedByCommand(line)];
    if (spans.some(covers)) usedAsSecret.add(name);
  }
  const secrets = assignments.filter(({ name, start, end, text: value }) => {
    if (isLocation(value) || value.length < 4) return false;
    if (usedAsSecret.has(name) && !isPlaceholder(value)) return true;
    // The other rules stop at the first quote of a value that is spelled in several pieces.
    const isInPieces = /["'\\]/.test(text.slice(start, end)) && name === name.toUpperCase();
    const secrecy = isInPieces && secrecyOf(name);
    return (secrecy === "password" || secrecy === "token") && canSpread(value);
  });
  return [...storedByCommand(text), ...literalSpans(text, secrets)];
}
