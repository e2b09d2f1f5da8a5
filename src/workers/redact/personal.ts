import { isIPv4, isIPv6 } from "node:net";
import { type Pattern, patternSpans, type Span } from "./spans.ts";

/** Found from the `@`, since a search from every letter is slow. A URL's user and Git's are no addresses. */
const EMAIL =
  /@(?<=(?<![\p{L}\d_.+%-])([\p{L}\d_.+%-]{1,64})@)(?<!:\/\/\S{1,200}@|\bgit@)(?!\dx\.|\d+\.\d)[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,6}\.\p{L}{2,24}(?![\p{L}\d(])/gu;

function passesLuhn(value: string): boolean {
  const digits = [...value.replace(/\D/g, "")].reverse().map(Number);
  let sum = 0;
  for (const [at, digit] of digits.entries()) {
    const weighted = at % 2 === 1 ? digit * 2 : digit;
    sum += weighted > 9 ? weighted - 9 : weighted;
  }
  return sum % 10 === 0;
}

// biome-ignore format: one pattern, one line
const IDENTITIES: readonly Pattern[] = [
  { kind: "card", regex: /(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){10,15}(?![\w-]|\.\d)/dg, accepts: passesLuhn },
  // The United States, the United Kingdom, Brazil and Spain, in that order.
  { kind: "national-id", regex: /(?<![\w-])(?:\d{3}-\d\d-\d{4}|[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d|\d{8}-?[A-HJ-NP-TV-Z])(?![\w-])/dg },
  { kind: "phone", regex: /(?<![\w+.-])(?:(?<!^)\+[1-9]\d{7,14}|\+[1-9]\d{0,2}(?:[ .-]\(?\d{1,8}\)?){2,5}|\(\d{3}\) ?\d{3}[ .-]\d{4}|(?:1-)?\d{3}[.-]\d{3}[.-]\d{4}|(?<!\d )[2-9]\d\d [2-9]\d\d \d{4}(?! \d))(?![\w-])/dgm, accepts: (value) => value.replace(/\D/g, "").length >= 8 },
];

// biome-ignore format: one pattern, one line
const ADDRESSES: readonly Pattern[] = [
  { kind: "ip", regex: /(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)/dg, accepts: (value) => isIPv4(value) && !/^(?:127|0)\./.test(value) },
  { kind: "ip", regex: /(?<![\w:])[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])/dgi, accepts: (value) => isIPv6(value) && /\d/.test(value) },
];

export function personalSpans(text: string, { strict, identities }: { strict: boolean; identities: boolean }): Span[] {
  const emails = [...text.matchAll(EMAIL)].map(
    ({ index, 0: domain, 1: user = "" }): Span => ({
      start: index - user.length,
      end: index + domain.length,
      kind: "email",
      class: "personal",
    }),
  );
  const patterns = [...(strict || identities ? IDENTITIES : []), ...(strict ? ADDRESSES : [])];
  return [...emails, ...patternSpans(text, patterns, "personal")];
}

const SEGMENT = String.raw`[\p{L}\d_.@+-]{1,255}`;
/** A relative path counts when it ends in a file name or has two slashes, so that `and/or` stays. */
const PATH = new RegExp(
  String.raw`(?<![\p{L}\d_.@+:/\\~<-])(?:(?:~|\.{1,2})?/|${SEGMENT}/(?=${SEGMENT}[/.][\p{L}_]))(?:${SEGMENT}/){0,64}(?=${SEGMENT})|\b[A-Za-z]:\\(?:${SEGMENT}\\){0,64}`,
  "gu",
);

/** The home folder becomes `~`. With `strict`, a path keeps only its base name. */
export function withoutPlaces(text: string, home: string, strict: boolean): string {
  const folder = home.replace(/[\\/]+$/, "");
  const continuesName = (at: number): boolean => /^[\w-]|^\.\w/.test(text.slice(at, at + 2));
  const asTilde = (found: string, at: number): string => (continuesName(at + found.length) ? found : "~");
  const homeless = folder.length > 1 ? text.replaceAll(folder, asTilde) : text;
  return strict ? homeless.replace(PATH, "") : homeless;
}
