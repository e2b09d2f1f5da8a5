// Strings that only look generated. They are masked when the classifier has seen a secret that no pattern claims.
import { rangeOf, type Span } from "./spans.ts";
import { isLocation, looksRandom, UUID } from "./values.ts";

const RUN = /(?<![\w+/-])[\w+/-]{16,}={0,2}/g;
/** Anything longer is data, such as an image. */
const LONGEST = 200;
const DIGIT_OR_CAPITALS = /\d|[A-Z].*[A-Z].*[A-Z].*[A-Z]/;

function isSuspect(value: string): boolean {
  if (value.length > LONGEST || !DIGIT_OR_CAPITALS.test(value) || UUID.test(value)) return false;
  return looksRandom(value) && !isLocation(value);
}

export function suspectSpans(text: string): Span[] {
  const suspects = [...text.matchAll(RUN)].filter(([value]) => isSuspect(value));
  return suspects.map(rangeOf).map(([start, end]) => ({ start, end, kind: "suspect", class: "suspects" }));
}
