// Takes off the encodings that a model reads straight through.

const JSON_ESCAPE = /\\(?:u([0-9a-fA-F]{4})|([nrt"/\\]))/g;
const ESCAPED: Readonly<Record<string, string>> = { n: "\n", r: "", t: "\t" };
const ENTITY = /&(?:#(\d{2,5})|#x([0-9a-f]{2,4})|(amp|lt|gt|quot));/gi;
const NAMED: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"' };
const INVISIBLE = /[\u00AD\u200B-\u200F\u2060\uFEFF]/g;
export const TAG: RegExp = /[\u{E0020}-\u{E007E}]/gu;
const TAG_OFFSET = 0xe0000;

/** The text of a JSON string's body. */
export function withoutJsonEscapes(text: string): string {
  return text.replace(JSON_ESCAPE, (_, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPED[letter] ?? letter),
  );
}

/** Without JSON's escapes and HTML's entities. */
export function unescaped(text: string): string {
  return withoutJsonEscapes(text).replace(ENTITY, (_, decimal?: string, hex?: string, name?: string) => {
    if (name) return NAMED[name.toLowerCase()] ?? "";
    return String.fromCodePoint(Number(decimal ?? `0x${hex}`));
  });
}

export function withoutInvisible(text: string): string {
  return text.replace(INVISIBLE, "");
}

/** Without invisible characters, and with Unicode tag characters as the letters that they stand for. */
export function revealed(text: string): string {
  const letterOf = (tag: string): string => String.fromCharCode((tag.codePointAt(0) ?? 0) - TAG_OFFSET);
  return withoutInvisible(text).replace(TAG, letterOf);
}
