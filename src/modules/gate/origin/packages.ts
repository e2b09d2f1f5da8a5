// The lead of a package, an image or an extension.
import { linksIn, sentTo } from "./addresses.ts";
import type { Lead } from "./lead.ts";
import { folded } from "./text.ts";

const NAME = /^(?:npm:|jsr:|github:)?(@?[a-z\d][\w.-]*(?:\/[\w.-]+)*)(?: *[@=<>~![:;(].*)?$/;
/** `group:artifact`, as the JVM's tools write it. */
const COORDINATES = /^[\w-]+(?:\.[\w-]+)+::?([a-z][\w.-]+)/;

export function packageLead(word: string): Lead[] {
  // pip's `name @ URL` has its source in the same word.
  const sources = word.includes("://") ? linksIn(word).map(sentTo) : [];
  const name = COORDINATES.exec(folded(word))?.[1] ?? NAME.exec(folded(word))?.[1];
  if (!name || word.startsWith(`${name}://`)) return sources;
  // Python and Rust take these two characters for the same.
  const spellings = new Set([name, name.replaceAll("_", "-"), name.replaceAll("-", "_")]);
  return [{ kind: "package", spellings: [...spellings].map((spelling) => [spelling]) }, ...sources];
}
