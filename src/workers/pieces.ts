export type Range = readonly [start: number, end: number];

/** Ranges of at most `size` characters that cover the text, ending at line breaks where there are any near. */
export function piecesOf(text: string, size: number): Range[] {
  const ranges: Range[] = [];
  let start = 0;
  while (text.length - start > size) {
    const half = start + Math.ceil(size / 2);
    const lineBreak = text.slice(half, start + size).lastIndexOf("\n");
    const end = lineBreak < 0 ? start + size : half + lineBreak + 1;
    ranges.push([start, end]);
    start = end;
  }
  return [...ranges, [start, text.length]];
}

export function countLines(text: string): number {
  let lines = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** Cuts the middle out of a text that is longer than `size`, and says so in its place. Redact first. */
export function clip(text: string, size: number): string {
  if (text.length <= size) return text;
  const mark = "[…cut…]";
  const room = Math.max(0, size - mark.length);
  const head = Math.ceil(room * 0.7);
  return `${text.slice(0, head)}${mark}${text.slice(text.length - (room - head))}`;
}
