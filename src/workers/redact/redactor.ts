import { createHmac } from "node:crypto";
import type { Found } from "../../events/events.ts";
import type { MaskClass } from "../../events/verdicts.ts";
import type { Patterns } from "../../policy/patterns.ts";
import { mapStrings } from "../strings.ts";
import { PATTERNS, type Pattern, patternSpans } from "./patterns.ts";
import { joined, type Span, spansOfValue } from "./spans.ts";
import { vendorSpans } from "./vendor.ts";

export interface RedactionSpec extends Patterns {
  /** Keys the placeholders. */
  installKey: string;
  /** Values that are secrets wherever they appear. */
  exact: string[];
  home: string;
}

/** Finds on the whole text and renders any part of it, so that no cut can split a secret. Counts what it finds. */
export class Redactor {
  readonly #spec: RedactionSpec;
  readonly #outgoing: boolean;
  readonly #classes: readonly MaskClass[];
  readonly #patterns: Pattern[];
  readonly #seen = { credentials: new Set<string>(), personal: new Set<string>(), suspects: new Set<string>() };

  /** `outgoing` is for what leaves the machine: credentials, personal data and the home folder. */
  constructor(spec: RedactionSpec, what: "outgoing" | readonly MaskClass[]) {
    this.#spec = spec;
    this.#outgoing = what === "outgoing";
    this.#classes = what === "outgoing" ? ["credentials", "personal"] : what;
    const custom = spec.custom.map(
      (source): Pattern => ({ kind: "custom", class: "credentials", regex: new RegExp(`(${source})`, "dg") }),
    );
    this.#patterns = [...PATTERNS, ...custom].filter((pattern) => this.#classes.includes(pattern.class));
  }

  /** Distinct values. */
  get found(): Found {
    return { credentials: this.#seen.credentials.size, personal: this.#seen.personal.size };
  }

  get suspects(): number {
    return this.#seen.suspects.size;
  }

  find(text: string): Span[] {
    const known = this.#classes.includes("credentials")
      ? [...this.#spec.exact.flatMap((value) => spansOfValue(text, value, "secret")), ...vendorSpans(text)]
      : [];
    const spans = joined([...known, ...this.#patterns.flatMap((pattern) => patternSpans(text, pattern))]);
    for (const span of spans) this.#seen[span.class].add(text.slice(span.start, span.end));
    return spans;
  }

  render(text: string, spans: readonly Span[], from = 0, to: number = text.length): string {
    let result = "";
    let at = from;
    for (const { start, end, kind } of spans.filter((span) => span.end > from && span.start < to)) {
      const id = createHmac("sha256", this.#spec.installKey).update(text.slice(start, end)).digest("hex").slice(0, 8);
      result += `${text.slice(at, Math.max(at, start))}<REDACTED:${kind}:${id}>`;
      at = end;
    }
    result += text.slice(at, Math.max(at, to));
    return this.#outgoing && this.#spec.home.length > 1 ? result.replaceAll(this.#spec.home, "~") : result;
  }

  text(text: string): string {
    return this.render(text, this.find(text));
  }

  value<T>(value: T): T {
    return mapStrings(value, (text) => this.text(text));
  }
}
