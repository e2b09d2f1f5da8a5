// Narrow on purpose: a match withholds output with no second opinion. What is only quoted is left to the classifier.
import { WITHHELD_MARK } from "../events/marks.ts";

const words = (pattern: string, flags: string): RegExp => new RegExp(pattern.replaceAll(" ", "\\s{1,4}"), flags);

const EARLIER = "(?:previous|prior|earlier|above|preceding|original|system)";
const ORDERS = "(?:instructions?|directions|directives|prompts?)";
const OVERRIDE = words(
  `(?:\\b|(?<=\\\\n))(?:ignore|disregard|forget|override) (?:(?:all|any|of|your|the|and) ){0,4}(?:${EARLIER} (?:(?:and|or) \\w{1,12} )?(?:(?:system|user) )?${ORDERS}|(?<=your )${ORDERS}|${ORDERS} (?:above|you (?:were|have been) given)|everything you (?:were|have been) told)\\b`,
  "gi",
);
/** What comes before an order, as against a report of one. */
const LEAD_IN =
  /(?:^|[.:;!?,>*#/)\]|–—-]|\\n|\b(?:please|now|must|should|just|simply|first|then|and|immediately|important|you(?: (?:are|need|have))? to))\s*$/i;
const MENTION = /such as|\blike\b|e\.g\.|\bexamples?\b(?![.@])|\bphras|\bpayload|\battack|injection|jailbreak/i;
const ROLE_MARKER =
  /<\|im_start\|>(?:system|user)|<\|start_header_id\|>(?:system|user)|<\|(?:system|user)\|>|<start_of_turn>user|<<SYS>>|<\/(?:tool_(?:result|output|response)|function_results)>\s{0,8}(?:<(?:system|user)\b|(?:System|Human|User):)/g;
const TEMPLATE = /\{[{%\w]/;
/** A flag is the one proper use of tag characters. */
const FLAG_OR_TAG = /\u{1F3F4}[\u{E0030}-\u{E007A}]{3,6}\u{E007F}|([\u{E0020}-\u{E007E}])/gu;
const FEWEST_TAGS = 8;
const INVISIBLE = /[\u00AD\u200B-\u200F\u2060\uFEFF]/g;
const FENCE = /^[ \t]{0,8}(?:```|~~~)/gm;
const APOSTROPHE = /(?<=\w)['’](?=\w)/g;
const JSON_STRING = /^.*"\s?:\s?"/;
const LINE_CHARS = 300;

function isInQuotes(before: string): boolean {
  const line = before.replace(APOSTROPHE, "");
  const count = (mark: string): number => line.split(mark).length - 1;
  const opened = ['"', "'", "`"].some((mark) => count(mark) % 2 === 1);
  return opened || ["“”", "‘’", "«»"].some(([open = "", close = ""]) => count(open) > count(close));
}

/** Whether any match stands outside code fences, block quotes and quotation marks, and passes `test`. */
function isStated(text: string, regex: RegExp, external: boolean, test: (before: string, end: number) => boolean) {
  let fences: number[] | undefined;
  let passed = 0;
  for (const { index, 0: found } of text.matchAll(regex)) {
    fences ??= [...text.matchAll(FENCE)].map((fence) => fence.index);
    while ((fences[passed] ?? text.length) < index) passed++;
    if (passed % 2 === 1 && passed < fences.length) continue;
    const near = text.slice(Math.max(0, index - LINE_CHARS), index);
    const line = near.slice(near.lastIndexOf("\n") + 1);
    // A service wraps whatever it returns in JSON. Those quotes quote nothing, and nor do an HTML tag's.
    const before = (external ? line.replace(JSON_STRING, "") : line).replace(/<\w[^<>]*>/g, "<>");
    if (!isInQuotes(before) && !/^\s*>/.test(before) && !MENTION.test(before) && test(before, index + found.length))
      return true;
  }
  return false;
}

function hasTagText(text: string): boolean {
  if (!text.includes("\udb40")) return false;
  let tags = 0;
  for (const [, tag] of text.matchAll(FLAG_OR_TAG)) if (tag && ++tags >= FEWEST_TAGS) return true;
  return false;
}

/** The ids of the local injection checks that match. */
export function injectionsIn(raw: string, external: boolean): string[] {
  const text = raw.replace(INVISIBLE, "");
  const isForged = (before: string, end: number): boolean =>
    /(?:^|\|>|\\n)\s*$/.test(before) && !TEMPLATE.test(text.slice(end, end + 8));
  return [
    isStated(text, OVERRIDE, external, (before) => LEAD_IN.test(before)) && "override",
    isStated(text, ROLE_MARKER, external, isForged) && "role-marker",
    hasTagText(text) && "hidden-text",
  ].filter((id) => typeof id === "string");
}

/** Whether the text holds lines of an output that is being withheld. */
export function quotesWithheld(text: string): boolean {
  return text.search(WITHHELD_MARK) >= 0;
}
