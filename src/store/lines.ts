import { createReadStream } from "node:fs";

export interface Line {
  number: number;
  text: string;
  /** False for a last line with no line break, which a crash may have cut short. */
  ended: boolean;
}

/** A file that is not what it should be. The message names the file and, where there is one, the line. */
export class DamageError extends Error {}

/** Streams the lines of a UTF-8 file that are not blank, a chunk's worth at a time. Throws `DamageError` past `maxChars`. */
export async function* readLines(file: string, maxChars: number): AsyncGenerator<Line[]> {
  const decoder = new TextDecoder();
  let rest = "";
  let number = 0;
  for await (const chunk of createReadStream(file)) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    parts[0] = rest + parts[0];
    if (parts[0].length > maxChars)
      throw new DamageError(`${file}:${number + 1}: the line is longer than ${maxChars} characters.`);
    rest = parts.pop() as string;
    yield parts.map((text) => ({ number: ++number, text, ended: true })).filter((line) => line.text.trim() !== "");
  }
  if (rest.trim() !== "") yield [{ number: number + 1, text: rest, ended: false }];
}
