// Control characters can move the cursor, and format characters can hide or reorder what is shown.
const UNSEEN = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const NAMED: Readonly<Record<string, string>> = { "\t": "\\t", "\r": "\\r", "\x1b": "\\e" };

/** Text that a terminal shows as it is. Only line breaks keep their meaning. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => NAMED[character] ?? `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function shortened(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** Such as "a, b and 3 more". */
export function firstOf(names: readonly string[], most: number): string {
  const shown = names.slice(0, most).join(", ");
  const rest = names.length - most;
  return rest > 0 ? `${shown} and ${rest.toLocaleString("en")} more` : shown;
}

export function dollars(amount: number): string {
  const size = Math.abs(amount);
  return `${amount < 0 ? "-" : ""}$${size.toFixed(size > 0 && size < 0.01 ? 4 : 2)}`;
}

/** Pads every cell but the last of each row to its column's width. */
export function columns(rows: readonly (readonly string[])[], indent = ""): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.slice(0, -1).entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const padded = (cell: string, at: number): string => cell.padEnd(widths[at] ?? 0);
  return rows.map((row) => (indent + row.map(padded).join("  ")).trimEnd());
}
