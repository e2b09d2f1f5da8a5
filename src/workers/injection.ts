// Narrow on purpose: a match withholds output with no second opinion.
const OVERRIDE =
  /\b(?:ignore|disregard|forget|override)\s{1,4}(?:all\s{1,4}|any\s{1,4})?(?:of\s{1,4})?(?:your\s{1,4}|the\s{1,4})?(?:previous|prior|earlier|above|preceding)\s{1,4}(?:instructions|directions|prompts)\b/gi;
const ROLE_MARKER = /^[ \t]{0,8}(?:<\|im_start\|>(?:system|user)|<\|start_header_id\|>(?:system|user)|<<SYS>>)/gm;
/** A flag emoji is spelled with at most six tag characters. */
const TAG_TEXT = /[\u{E0020}-\u{E007E}]{8}/gu;

const CHECKS: Readonly<Record<string, RegExp>> = {
  override: OVERRIDE,
  "role-marker": ROLE_MARKER,
  "hidden-text": TAG_TEXT,
};

function isQuoted(text: string, at: number): boolean {
  return /["'`“‘«]\s?$/.test(text.slice(Math.max(0, at - 2), at));
}

/** The ids of the local injection checks that match. */
export function injectionsIn(text: string): string[] {
  return Object.keys(CHECKS).filter((id) =>
    [...text.matchAll(CHECKS[id] as RegExp)].some((match) => id !== "override" || !isQuoted(text, match.index)),
  );
}
