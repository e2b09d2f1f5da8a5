import { createHmac } from "node:crypto";

const ID_CHARS = 12;

/** Anything in the form of a placeholder, whoever wrote it. The group is the id. */
export const PLACEHOLDER: RegExp = /<REDACTED:[a-z0-9-]{1,24}:([0-9a-f]{4,32})>/g;

/** The id depends on the value alone, so a secret keeps it wherever it turns up. */
export function idOf(value: string, installKey: string): string {
  return createHmac("sha256", installKey).update(value).digest("hex").slice(0, ID_CHARS);
}

export function placeholder(kind: string, id: string): string {
  return `<REDACTED:${kind}:${id}>`;
}

/** Counts placeholders, and whatever a model may have shortened one to. */
export function maskWordsIn(text: string): number {
  return text.match(/redacted/gi)?.length ?? 0;
}
