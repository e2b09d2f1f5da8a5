// Pi cuts a result before the shield sees it. The file that it was cut from shows what the cut went through.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { placesOf } from "./redact/spans.ts";
import { isDistinctive } from "./redact/values.ts";
import { remembering } from "./remembering.ts";

/** Where a result came from. */
export interface Source {
  /** Pi's copy of an output that it cut. */
  fullOutputPath?: string | undefined;
  /** The file that was read or edited. */
  file?: string | undefined;
}

/** A line of base64 and nothing else, as in the middle of a private key or of another value over several lines. */
const BARE_BASE64 = /^[-+ \t\d]{0,40}[A-Za-z0-9+/=]{16,80}["']?\r?$|[\s:+-][A-Za-z0-9+/]{60,80}\r?$/m;

/** Less than this of a secret gives little away, and would match by chance. */
const SHORTEST_PART = 8;

function readRange(descriptor: number, position: number, bytes: number): string {
  const buffer = Buffer.alloc(bytes);
  return buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, bytes, position));
}

/** A regular file's text. Past `maxBytes`, whole lines from its two ends. Undefined if it cannot be read. */
export function readEnds(path: string, maxBytes: number): string | undefined {
  let descriptor: number | undefined;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    descriptor = openSync(path, "r");
    if (stats.size <= maxBytes) return readRange(descriptor, 0, stats.size);
    const half = Math.floor(maxBytes / 2);
    const [head, tail] = [readRange(descriptor, 0, half), readRange(descriptor, stats.size - half, half)];
    const gap = `[pi-jev: about ${stats.size - maxBytes} bytes are left out here. They are in ${path}]\n`;
    return head.slice(0, head.lastIndexOf("\n") + 1) + gap + tail.slice(tail.indexOf("\n") + 1);
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Pi's copy of an output, which no longer changes. */
export const readFullOutput: (path: string) => string | undefined = remembering((path) =>
  readEnds(path, LIMITS.fullOutputBytes),
);

/** The starts and ends of a secret in a text, each as far as the text agrees with it. */
function partsOf(secret: string, text: string): string[] {
  const parts: string[] = [];
  const [head, tail] = [secret.slice(0, SHORTEST_PART), secret.slice(-SHORTEST_PART)];
  for (let at = text.indexOf(head); at >= 0; ) {
    let length = SHORTEST_PART;
    while (length < secret.length && text[at + length] === secret[length]) length++;
    // Tokens of one vendor start alike, so a start counts only where the word ends with it.
    if (!/\w/.test(text[at + length] ?? "")) parts.push(secret.slice(0, length));
    at = text.indexOf(head, at + length);
  }
  for (const at of placesOf(tail, text)) {
    const end = at + SHORTEST_PART;
    let length = SHORTEST_PART;
    while (length < secret.length && text[end - length - 1] === secret[secret.length - length - 1]) length++;
    parts.push(secret.slice(-length));
  }
  return parts;
}

/** What the strings of a result hold of the secrets in its source. No pattern would know half a token, or a key's middle. */
export function cutSecrets(
  strings: readonly string[],
  { fullOutputPath, file }: Source,
  spec: RedactionSpec,
): string[] {
  let whole: string | undefined;
  if (fullOutputPath) whole = readFullOutput(fullOutputPath);
  else if (file && strings.some((text) => BARE_BASE64.test(text))) whole = readEnds(file, LIMITS.fullOutputBytes);
  if (!whole) return [];
  const values = new Redactor(spec, ["credentials"]).find(whole).flatMap(({ start, end, kind }) => {
    const value = whole.slice(start, end);
    return value.length >= SHORTEST_PART && (kind === "private-key" || isDistinctive(value)) ? [value] : [];
  });
  const secrets = [...new Set(values)].slice(-LIMITS.cutSecrets);
  const texts = [...new Set(strings)];
  const parts = secrets.flatMap((secret) => texts.flatMap((text) => partsOf(secret, text)));
  return [...new Set(parts)];
}
