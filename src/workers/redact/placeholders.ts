import { createHmac } from "node:crypto";
import { LEFT_OUT } from "./values.ts";

const ID_CHARS = 12;
const MASK = new RegExp(String.raw`${LEFT_OUT.source}|\*{3}|[•●█…]|x{6}|=["']?(?:<\w|__|\.{3}|your)`, "i");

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
  return text.match(/REDACTED|(?:[<[{(=]["']?|: ["']?|&lt;)redacted/g)?.length ?? 0;
}

/** Whether a text has anything that hides a value: a word that says so, or a run of stars, dots or x's. */
export function mayHoldMask(text: string): boolean {
  return MASK.test(text);
}

/** The ids in what is left of placeholders that have lost or changed their brackets. */
export function damagedIdsIn(text: string): string[] {
  const damaged = text.replace(PLACEHOLDER, "").matchAll(/redacted\W{1,3}(?:[\w-]{1,24}\W{1,3})?([0-9a-f]{12})/gi);
  return [...damaged].map(([, id = ""]) => id);
}
