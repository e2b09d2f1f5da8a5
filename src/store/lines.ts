import { createReadStream } from "node:fs";

export interface Line {
  number: number;
  text: string;
  /** False for a last line with no line break, which a crash may have cut short. */
  ended: boolean;
}

/** A file that is not what it should be. The message names the file and, where there is one, the line. */
export class DamageError extends Error {}

/** The message for a file that is damaged, gone or not ours to read. Throws any other error on. */
export function whyUnread(file: string, error: unknown): string {
  if (error instanceof DamageError) return error.message;
  if (error instanceof Error && "syscall" in error && "code" in error)
    return `${file}: it cannot be read (${error.code}).`;
  throw error;
}

/** The cause and its cure, where a line shows that an editor has made its file something other than JSON Lines. */
export function whyNoJson(text: string): string | undefined {
  if (text.includes("\0")) return "it is not UTF-8 text. Save it as UTF-8.";
  if (text.trim().includes("\r")) return "its lines end in CR alone. Save it with LF or CRLF line ends.";
  if (/^\s*(#|\/[/*])/.test(text)) return "this line is a comment, which JSON Lines cannot hold. Remove it.";
  if (/^\s*(\[|\{\s*$)/.test(text)) return "it is laid out as one JSON document. Save it with one object to a line.";
  return undefined;
}

/** Undefined for a text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Streams the lines of a UTF-8 file that are not blank. Throws `DamageError` past `maxChars`. */
export async function* readLines(file: string, maxChars: number): AsyncGenerator<Line> {
  const decoder = new TextDecoder();
  let rest = "";
  let number = 0;
  for await (const chunk of createReadStream(file)) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    parts[0] = rest + parts[0];
    if (parts[0].length > maxChars)
      throw new DamageError(`${file}:${number + 1}: the line is longer than ${maxChars} characters.`);
    rest = parts.pop() as string;
    yield* parts.map((text) => ({ number: ++number, text, ended: true })).filter((line) => line.text.trim() !== "");
  }
  if (rest.trim() !== "") yield { number: number + 1, text: rest, ended: false };
}
