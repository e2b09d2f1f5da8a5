// A Bloom filter over folded texts. A written file has a thousand passages, and to search megabytes for each takes seconds.

/** 4 MiB, of which a full history sets under a tenth. */
const BITS = 2 ** 25;
const FNV_OFFSET = 0x811c9dc5;
const FNV_PRIME = 0x01000193;
/** A term can stand only in a text that has all of its names. */
const NAMES = /[a-z0-9_-]+/g;

function hashOf(name: string, seed: number): number {
  let hash = seed;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), FNV_PRIME);
  return hash;
}

/** A bit for each name, and one for each pair of neighbouring names. */
function bitsOf(text: string): number[] {
  const bits: number[] = [];
  let previous: number | undefined;
  for (const name of text.match(NAMES) ?? []) {
    const hash = hashOf(name, FNV_OFFSET);
    bits.push((hash >>> 0) % BITS);
    if (previous !== undefined) bits.push((hashOf(name, ~previous) >>> 0) % BITS);
    previous = hash;
  }
  return bits;
}

export class TermFilter {
  /** The length of all that it has been given. */
  chars = 0;
  readonly #bytes = new Uint8Array(BITS / 8);

  add(text: string): void {
    this.chars += text.length;
    for (const bit of bitsOf(text)) this.#bytes[bit >> 3] = (this.#bytes[bit >> 3] ?? 0) | (1 << (bit & 7));
  }

  mayHold(term: string): boolean {
    return bitsOf(term).every((bit) => (this.#bytes[bit >> 3] ?? 0) & (1 << (bit & 7)));
  }
}
