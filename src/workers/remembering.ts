// The scan and the trimming of one result ask the same things of the same text, one after the other.

/** A text of this size is not forgotten for a smaller one, such as one of its strings or what Pi left of it. */
const LARGE_CHARS = 128 * 1024;

const memories: Map<unknown, unknown>[] = [];

/** `work` must be pure, and nobody may change what it returns. It is remembered for the last small and the last large text. */
export function remembering<T>(work: (text: string) => T): (text: string) => T {
  const memory = new Map<boolean, { text: string; result: T }>();
  memories.push(memory);
  return (text) => {
    const isLarge = text.length >= LARGE_CHARS;
    let last = memory.get(isLarge);
    if (last?.text !== text) {
      last = { text, result: work(text) };
      memory.set(isLarge, last);
    }
    // The same string is known at once, and an equal one only by reading it.
    last.text = text;
    return last.result;
  };
}

/** Lets go of the texts. */
export function forget(): void {
  for (const memory of memories) memory.clear();
}
