import type { Found } from "../../events/events.ts";
import type { MaskClass } from "../../events/modules.ts";
import type { Patterns } from "../../policy/custom-patterns.ts";
import { LIMITS } from "../../policy/limits.ts";
import { secrecyOf } from "../../shell/secret-names.ts";
import { remembering } from "../remembering.ts";
import { mapStrings } from "../strings.ts";
import { assignmentSpans } from "./assignments.ts";
import { commandSpans, storedSpans } from "./commands.ts";
import { customSpans } from "./custom.ts";
import { KnownValues, knownValues } from "./forms.ts";
import { isAboutSecret } from "./labels.ts";
import { isSecretValue } from "./literals.ts";
import { manifestSpans } from "./manifests.ts";
import { CONTEXT_PATTERNS, patternSpans } from "./patterns.ts";
import { personalSpans, withoutPlaces } from "./personal.ts";
import { idOf, PLACEHOLDER, placeholder } from "./placeholders.ts";
import { privateKeySpans } from "./private-keys.ts";
import { recordSpans, SECRET_WORDS } from "./records.ts";
import { credential, joined, outside, rangeOf, type Span, spansOfValue } from "./spans.ts";
import { suspectSpans } from "./suspects.ts";
import { withoutSyntax } from "./syntax.ts";
import { tableSpans } from "./tables.ts";
import { tokenSpans } from "./tokens.ts";
import { isMemorable, runsCode } from "./values.ts";
import { variableSpans } from "./variables.ts";
import { blank, findInStrings, findUnprefixed } from "./views.ts";

export interface RedactionSpec extends Patterns {
  /** Keys the placeholders. */
  installKey: string;
  /** Values that are secrets wherever they appear, also escaped or encoded. */
  exact: string[];
  /** Further texts to mask in one task, only as they are, and inside words too. */
  literal?: string[];
  /** For a page that gets passed around, any text may be a command. */
  forPages?: boolean;
  home: string;
  /** Whether cards, national ids and phone numbers count as personal data without `strict`. */
  identities?: boolean;
}

/** The spec with further values to mask. */
export function knowing(spec: RedactionSpec, known: readonly string[] = []): RedactionSpec {
  return { ...spec, literal: [...(spec.literal ?? []), ...known] };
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
  const byPattern = CONTEXT_PATTERNS.flatMap((pattern) => patternSpans(text, pattern, "credentials"))
    .map((span) => (span.kind === "password" ? withoutSyntax(text, span) : span))
    .filter(({ start, end }) => end > start);
  const hasNames = text.search(SECRET_WORDS) >= 0;
  const byName = findUnprefixed(text.replace(COLOUR, blank), (lines) => [
    ...(hasNames ? assignmentSpans(lines, isCommand) : []),
    // These read to the end of a line or a cell, and could hide an operator.
    ...(hasNames && !isCommand ? [...recordSpans(lines), ...tableSpans(lines), ...manifestSpans(lines)] : []),
    ...(isCommand ? [] : variableSpans(lines)),
  ]);
  return [...byPattern, ...storedSpans(text), ...byName];
}

/** What the built-in rules find, whatever the spec. */
interface BuiltIn {
  spans: Span[];
  /** Every place of the values that are known by where they stand once. */
  repeats: Span[];
}

function builtInSpans(text: string, given: Span[], isCommand: boolean): BuiltIn {
  const shaped = [...privateKeySpans(text), ...tokenSpans(text)];
  const placed = [
    ...placedSpans(text, isCommand),
    ...findInStrings(text, (inner) => placedSpans(inner, isCommand)),
    ...(isCommand ? commandSpans(text, (part) => placedSpans(part, true)) : []),
    ...given,
  ].filter(({ start, end }) => !(isCommand && runsCode(text, start, end)));
  const repeatable = [...new Set(placed.map(({ start, end }) => text.slice(start, end)))]
    .slice(0, LIMITS.knownSecrets)
    .filter(isMemorable);
  const repeats = repeatable.length > 0 ? new KnownValues(repeatable).spansIn(text) : [];
  return { spans: [...shaped, ...placed], repeats };
}

const usualSpans = remembering((text) => builtInSpans(text, [], false));

/** Finds on the whole text and renders any part of it, so that no cut can split a secret. Counts what it finds. */
export class Redactor {
  readonly #spec: RedactionSpec;
  readonly #outgoing: boolean;
  readonly #classes: readonly MaskClass[];
  readonly #seen = { credentials: new Set<string>(), personal: new Set<string>(), suspects: new Set<string>() };
  readonly #issued = new Map<string, Issued>();
  /** A result often holds the same text two or three times. */
  readonly #spans = new Map<string, Span[]>();

  /** `outgoing` is for what leaves the machine: credentials, personal data and the home folder. */
  constructor(spec: RedactionSpec, what: "outgoing" | readonly MaskClass[]) {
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
  find(text: string, key?: string): Span[] {
    const secrecy = key !== undefined && this.#classes.includes("credentials") && secrecyOf(key);
    const named = secrecy && !text.includes("\n") && isSecretValue(text, secrecy) && !isAboutSecret(key, text);
    const isCommand = key !== undefined && COMMAND_FIELD.test(key);
    const usual = !named && !isCommand;
    const known = usual && this.#spans.get(text);
    if (known) return known;
    const spans = this.#search(text, named ? [credential(0, text.length, "secret")] : [], isCommand);
    if (usual) this.#spans.set(text, spans);
    for (const span of spans) if (!span.continues) this.#seen[span.class].add(text.slice(span.start, span.end));
    return spans;
  }

  #search(text: string, given: Span[], isCommand: boolean): Span[] {
    const { strict, identities = false } = this.#spec;
    const finders: Record<MaskClass, () => Span[]> = {
      credentials: () => this.#credentials(text, given, isCommand),
      personal: () => personalSpans(text, { strict, identities }),
      suspects: () => suspectSpans(text),
    };
    const masked = [...text.matchAll(PLACEHOLDER)].map(rangeOf).map(([start, end]) => ({ start, end }));
    let spans: Span[] = [];
    // A credential has the same extent, and so the same placeholder, whatever else is masked.
    for (const maskClass of ["credentials", "personal", "suspects"] as const) {
      if (!this.#classes.includes(maskClass)) continue;
      spans = joined([...spans, ...outside(outside(joined(finders[maskClass]()), masked), spans)]);
    }
    return spans;
  }

  #credentials(text: string, given: Span[], isCommand: boolean): Span[] {
    const { exact, literal = [], custom, forPages } = this.#spec;
    const { spans, repeats } = given.length > 0 || isCommand ? builtInSpans(text, given, isCommand) : usualSpans(text);
    const inCommands = forPages ? commandSpans(text, (part) => placedSpans(part, true)) : [];
    const known = [...knownValues(exact).spansIn(text), ...literal.flatMap((value) => spansOfValue(text, value))];
    return [...spans, ...customSpans(text, custom), ...inCommands, ...known, ...repeats];
  }

  render(text: string, spans: readonly Span[], from = 0, to: number = text.length): string {
    let result = "";
    let at = from;
    for (const { start, end, kind } of spans.filter((span) => span.end > from && span.start < to)) {
      result += text.slice(at, Math.max(at, start)) + placeholder(kind, this.#issue(text.slice(start, end), kind));
      at = end;
    }
    result += text.slice(at, Math.max(at, to));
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

  text(text: string, key?: string): string {
    return this.render(text, this.find(text, key));
  }

  /** Finds and counts, without rendering. */
  count(value: unknown): void {
    mapStrings(value, (text, key) => {
      this.find(text, key);
      return text;
    });
  }

  /** `only` leaves the other classes that were found unmasked. */
  value<T>(value: T, only: readonly MaskClass[] = this.#classes): T {
    return mapStrings(value, (text, key) => {
      const spans = this.find(text, key).filter((span) => only.includes(span.class));
      return this.render(text, spans);
    });
  }
}
