// Strings that only look generated. They are masked when the classifier has seen a secret that no pattern claims.
import type { Span } from "./spans.ts";
import { isLocation, looksRandom } from "./values.ts";

const SHORTEST = 16;
/** Anything longer is data, such as an image. */
const LONGEST = 200;
const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const DIGIT_OR_CAPITALS = /\d|[A-Z].*[A-Z].*[A-Z].*[A-Z]/;
const REST_OF_RUN = /[\w+/-]*={0,2}/y;
const IN_RUN = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w+/-]/.test(String.fromCharCode(code))));

function isSuspect(value: string): boolean {
  if (value.length > LONGEST || !DIGIT_OR_CAPITALS.test(value) || UUID.test(value)) return false;
  return looksRandom(value) && !isLocation(value);
}

/** Where the next long run starts. Reading backwards from where it would have to reach passes over most characters. */
function nextRun(text: string, from: number): number | undefined {
  for (let start = from; start + SHORTEST <= text.length; ) {
    let at = start + SHORTEST - 1;
    while (at >= start && IN_RUN[text.charCodeAt(at)]) at--;
    if (at < start) return start;
    start = at + 1;
  }
  return undefined;
}

export function suspectSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (let start = nextRun(text, 0); start !== undefined; start = nextRun(text, REST_OF_RUN.lastIndex)) {
    REST_OF_RUN.lastIndex = start + SHORTEST;
    REST_OF_RUN.test(text);
    const end = REST_OF_RUN.lastIndex;
    if (isSuspect(text.slice(start, end))) spans.push({ start, end, kind: "suspect", class: "suspects" });
  }
  return spans;
}
