import type { Found } from "../../events/events.ts";
import type { MaskClass } from "../../events/modules.ts";
import type { Patterns } from "../../policy/custom-patterns.ts";
import { LIMITS } from "../../policy/limits.ts";
import { secrecyOf } from "../../shell/secret-names.ts";
import { runsCode } from "../../shell/spelling.ts";
import { remembering } from "../remembering.ts";
import { mapStrings } from "../strings.ts";
import { assignmentSpans } from "./assignments.ts";
import { commandSpans, storedSpans } from "./commands.ts";
import { customSpans } from "./custom.ts";
import { finderOf, knownSpans } from "./forms.ts";
import { isAboutSecret } from "./labels.ts";
import { isSecretValue } from "./literals.ts";
import { manifestSpans } from "./manifests.ts";
import { contextSpans } from "./patterns.ts";
import { personalSpans, withoutPlaces } from "./personal.ts";
import { idOf, PLACEHOLDER, placeholder } from "./placeholders.ts";
import { privateKeySpans } from "./private-keys.ts";
import { recordSpans, SECRET_WORDS } from "./records.ts";
import { credential, joined, outside, placesOf, rangeOf, type Span } from "./spans.ts";
import { tableSpans } from "./tables.ts";
import { tokenSpans } from "./tokens.ts";
import { isMemorable } from "./values.ts";
import { suspectSpans, variableSpans } from "./variables.ts";
import { blank, findInStrings, findUnprefixed } from "./views.ts";

export interface RedactionSpec extends Patterns {
  /** Keys the placeholders. */
  installKey: string;
  /** Values that are secrets wherever they appear, also escaped or encoded. */
  exact: string[];
  /** For a page that gets passed around, any text may be a command. */
  forPages?: boolean;
  home: string;
  /** Whether cards, national ids and phone numbers count as personal data without `strict`. */
  identities?: boolean;
}

/** A placeholder that was handed out. The value stays in memory. */
export interface Issued {
  id: string;
  value: string;
  /** It was known only by where it stood, and is unusual enough to be masked anywhere. */
  memorable: boolean;
}

const PLACED_KINDS = new Set(["secret", "password", "url-password", "authorization", "cookie"]);
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR = /\x1b\[[\d;]{0,16}[mK]/g;
/** The fields of a request's state that hold shell commands. */
const COMMAND_FIELD = /^(?:recent_)?commands?$/;

/** The secrets that are known by their name or their place. */
function placedSpans(text: string, isCommand: boolean): Span[] {
  const hasNames = text.search(SECRET_WORDS) >= 0;
  const finders = hasNames ? [(lines: string) => assignmentSpans(lines, isCommand)] : [];
  // These read to the end of a line or a cell, and could hide an operator.
  if (hasNames && !isCommand) finders.push(recordSpans, tableSpans, manifestSpans);
  if (!isCommand) finders.push(variableSpans);
  const byName = findUnprefixed(text.replace(COLOUR, blank), (lines) => finders.flatMap((find) => find(lines)));
  return [...contextSpans(text), ...storedSpans(text), ...byName];
}

/** The same in a text that is, or may be, a command. */
const spansOfCommand = (text: string): Span[] => commandSpans(text, (part) => placedSpans(part, true));

/** What the built-in rules find, whatever the spec. A value that is known by where it stands once is masked in every place. */
function builtInSpans(text: string, isCommand = false, isNamed = false): { spans: Span[]; repeats: Span[] } {
  const placed = [
    ...placedSpans(text, isCommand),
    ...findInStrings(text, (inner) => placedSpans(inner, isCommand)),
    ...(isCommand ? spansOfCommand(text) : []),
    ...(isNamed ? [credential(0, text.length)] : []),
  ].filter(({ start, end }) => !(isCommand && runsCode(text, start, end)));
  const values = new Set(placed.map(({ start, end }) => text.slice(start, end)));
  const repeatable = [...values].slice(0, LIMITS.knownSecrets).filter(isMemorable);
  const repeats = repeatable.length > 0 ? finderOf(repeatable)(text) : [];
  return { spans: [...privateKeySpans(text), ...tokenSpans(text), ...placed], repeats };
}

const usualSpans = remembering(builtInSpans);

function isSecretUnder(key: string, text: string): boolean {
  const secrecy = secrecyOf(key);
  if (!secrecy || text.includes("\n")) return false;
  return isSecretValue(text, secrecy) && !isAboutSecret(key, text);
}

/** Finds on the whole text and renders any part of it, so that no cut can split a secret. Counts what it finds. */
export class Redactor {
  readonly #spec: RedactionSpec;
  readonly #outgoing: boolean;
  readonly #known: readonly string[];
  readonly #classes: readonly MaskClass[];
  readonly #seen = { credentials: new Set<string>(), personal: new Set<string>(), suspects: new Set<string>() };
  readonly #issued = new Map<string, Issued>();
  /** A result often holds the same text two or three times. */
  readonly #spans = new Map<string, Span[]>();

  /**
   * `outgoing` is for what leaves the machine: credentials, personal data and the home folder. `known` are further
   * texts to mask, only as they are, and inside words too.
   */
  constructor(spec: RedactionSpec, what: "outgoing" | readonly MaskClass[], known: readonly string[] = []) {
    this.#known = known;
    this.#spec = spec;
    this.#outgoing = what === "outgoing";
    this.#classes = what === "outgoing" ? ["credentials", "personal"] : what;
  }

  /** Distinct values. */
  get found(): Found {
    return { credentials: this.#seen.credentials.size, personal: this.#seen.personal.size };
  }

  get suspects(): number {
    return this.#seen.suspects.size;
  }

  /** The placeholders in what has been rendered. */
  get issued(): Issued[] {
    return [...this.#issued.values()];
  }

  /** The spans in order. `key` is the name that the text stands under in a structured value. */
  find(text: string, key = ""): Span[] {
    const isCommand = COMMAND_FIELD.test(key);
    const isNamed = isSecretUnder(key, text);
    const isUsual = !isCommand && !isNamed;
    const earlier = isUsual && this.#spans.get(text);
    if (earlier) return earlier;
    const { strict, identities = false } = this.#spec;
    const finders: Record<MaskClass, () => Span[]> = {
      credentials: () => this.#credentials(text, isUsual ? usualSpans(text) : builtInSpans(text, isCommand, isNamed)),
      personal: () => personalSpans(text, { strict, identities }),
      suspects: () => suspectSpans(text),
    };
    const masked = Array.from(text.matchAll(PLACEHOLDER), (match) => credential(...rangeOf(match)));
    let spans: Span[] = [];
    // A credential has the same extent, and so the same placeholder, whatever else is masked.
    for (const maskClass of ["credentials", "personal", "suspects"] as const) {
      if (!this.#classes.includes(maskClass)) continue;
      const found = outside(joined(finders[maskClass]()), masked);
      spans = joined(spans.concat(outside(found, spans)));
    }
    if (isUsual) this.#spans.set(text, spans);
    for (const span of spans) if (!span.continues) this.#seen[span.class].add(text.slice(span.start, span.end));
    return spans;
  }

  #credentials(text: string, { spans, repeats }: ReturnType<typeof builtInSpans>): Span[] {
    const { exact, custom, forPages } = this.#spec;
    const copiesOf = (value: string): Span[] => placesOf(value, text).map((at) => credential(at, at + value.length));
    return [
      spans,
      customSpans(text, custom),
      forPages ? spansOfCommand(text) : [],
      knownSpans(text, exact),
      this.#known.flatMap(copiesOf),
      repeats,
    ].flat();
  }

  /** A text, or a part of it, with its secrets masked. */
  text(text: string, { key, from = 0, to = text.length }: { key?: string; from?: number; to?: number } = {}): string {
    let result = "";
    let at = from;
    for (const { start, end, kind } of this.find(text, key)) {
      if (end <= from || start >= to) continue;
      const id = this.#issue(text.slice(start, end), kind);
      result += text.slice(at, start) + placeholder(kind, id);
      at = end;
    }
    result += text.slice(at, to);
    return this.#outgoing ? withoutPlaces(result, this.#spec.home, this.#spec.strict) : result;
  }

  #issue(value: string, kind: string): string {
    const issued = this.#issued.get(value) ?? {
      id: idOf(value, this.#spec.installKey),
      value,
      memorable: PLACED_KINDS.has(kind) && isMemorable(value),
    };
    this.#issued.set(value, issued);
    return issued.id;
  }

  /** Finds and counts, without rendering. */
  count(value: unknown): void {
    mapStrings(value, (text, key) => {
      this.find(text, key);
      return text;
    });
  }

  value<T>(value: T): T {
    return mapStrings(value, (text, key) => this.text(text, { key }));
  }
}
