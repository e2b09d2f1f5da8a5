// Each pattern starts at a literal or a boundary and has bounded repeats, so that it runs in linear time.
import type { MaskClass } from "../../events/verdicts.ts";
import type { Span } from "./spans.ts";

export interface Pattern {
  kind: string;
  class: MaskClass;
  /** With the flags `dg`. The first group, if there is one, is what gets masked. */
  regex: RegExp;
  accepts?(value: string): boolean;
}

const looksRandom = (value: string): boolean => /\d/.test(value) && /[a-z]/.test(value) && /[A-Z]/.test(value);
const isLiteral = (value: string): boolean => !/^[$<{%]|^(.)\1*$/.test(value);

// biome-ignore format: one pattern, one line
export const PATTERNS: readonly Pattern[] = [
  { kind: "jwt", class: "credentials", regex: /(?<![\w-])eyJ[\w-]{8,4096}\.[\w-]{8,8192}\.[\w-]{8,4096}/dg },
  { kind: "authorization", class: "credentials", regex: /\b(?:Bearer|Basic) ([\w.~+/=-]{16,4096})/dg, accepts: (value) => /\d/.test(value) },
  { kind: "url-password", class: "credentials", regex: /:\/\/[^\s:/@]{0,128}:([^\s/@]{1,256})@/dg, accepts: isLiteral },
  { kind: "secret", class: "credentials", regex: /(?:SECRET|TOKEN|PASSWORD|_KEY)=["']?([\w.~+/=@!-]{8,4096})/dg, accepts: isLiteral },
  { kind: "email", class: "personal", regex: /(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z][\w-]{0,62}(?:\.[\w-]{1,63}){0,6}\.[A-Za-z]{2,24}\b/dg },
  { kind: "suspect", class: "suspects", regex: /(?<![\w+-])[\w+-]{20,200}(?![\w+-])/dg, accepts: looksRandom },
];

export function patternSpans(text: string, { kind, regex, accepts, class: maskClass }: Pattern): Span[] {
  return [...text.matchAll(regex)].flatMap(({ indices }) => {
    const [start, end] = indices?.[1] ?? indices?.[0] ?? [0, 0];
    return end > start && (accepts?.(text.slice(start, end)) ?? true) ? [{ start, end, kind, class: maskClass }] : [];
  });
}
