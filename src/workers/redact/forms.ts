// Finds known values in a text, as they are and in the forms that programs commonly give them.
import { credential, type Span } from "./spans.ts";
import { findThrough } from "./views.ts";

interface Form {
  text: string;
  /** A `word` counts only where no letter or digit touches it. `encoded` takes the whole run of base64 or hex around it. */
  kind: "anywhere" | "word" | "encoded";
}

/** A shorter value, unless it is marked as a key, could be a part of a longer word. */
const SHORTEST_INSIDE = 12;
/** A shorter value is not looked for in base64 or hex, where it would be found by chance. */
const SHORTEST_ENCODED = 8;
/** Forms are told apart by this many of their first characters. */
const KEY_CHARS = 4;
const TABLE_BITS = 16;
const TABLE_SIZE = 1 << TABLE_BITS;
/** The line breaks that `base64` and `xxd -p` put into what they print. */
const WRAP = /\r?\n(?<=[A-Za-z0-9+/]{60}\r?\n)(?=[A-Za-z0-9+/])/g;
const IN_WORD = /[A-Za-z0-9]/;
const IN_ENCODED = /[A-Za-z0-9+/_-]/;
const ENTITIES: Readonly<Record<string, string>> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "#39" };

const hexOf = (character: string): string => Buffer.from(character).toString("hex");

/** As JSON, a URL, a form, HTML and a shell write it. */
function escapedForms(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const strictUrl = value.replace(/[^\w.~-]/gu, (each) => hexOf(each).replace(/../g, "%$&").toUpperCase());
  return [
    json,
    json.replaceAll("/", "\\/"),
    JSON.stringify(json).slice(1, -1),
    json.replace(/[&<>]|[^ -~]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`),
    strictUrl,
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ v: value }).toString().slice(2),
    strictUrl.replaceAll("%2F", "/"),
    strictUrl.replace(/%../g, (each) => each.toLowerCase()),
    value.replace(/[&<>"']/g, (each) => `&${ENTITIES[each]};`),
    value.replace(/["$`\\]/g, "\\$&"),
    value.replace(/[^\w%+,./:=@-]/g, "\\$&"),
    value.replaceAll("'", "'\\''"),
    value.replaceAll("$", "$$$$"),
  ];
}

/** Base64 works on three bytes at a time, so a value has three forms. Each is the part that its neighbours cannot change. */
function encodedForms(value: string): string[] {
  const bytes = Buffer.from(value);
  const inBase64 = [0, 1, 2].flatMap((shift) => {
    const whole = Buffer.concat([Buffer.alloc(shift), bytes]);
    const [from, to] = [Math.ceil((shift * 4) / 3), Math.floor((whole.length * 4) / 3)];
    return [whole.toString("base64").slice(from, to), whole.toString("base64url").slice(from, to)];
  });
  return [...inBase64, bytes.toString("hex"), bytes.toString("hex").toUpperCase()];
}

/** Takes one more character into the hash of the last `KEY_CHARS`, and shifts the oldest out. */
const rolled = (hash: number, code: number): number => ((hash << (TABLE_BITS / KEY_CHARS)) ^ code) & (TABLE_SIZE - 1);

/** The encoded run around a match. It stops at a mark, so that a name before `=` stays readable. */
function runAround(text: string, start: number, end: number): [number, number] {
  let [from, to] = [start, end];
  while (IN_ENCODED.test(text[from - 1] ?? "") && start - from < SHORTEST_INSIDE) from--;
  while (IN_ENCODED.test(text[to] ?? "") && to - end < SHORTEST_INSIDE) to++;
  while (text[to] === "=") to++;
  return [from, to];
}

/** The forms of values, by the hash of their first characters. One pass over a text finds them all, however many there are. */
type Table = (Form[] | undefined)[];

function tableOf(values: readonly string[]): Table {
  const table: Table = new Array(TABLE_SIZE);
  function add(texts: string[], kind: Form["kind"]): void {
    for (const text of new Set(texts)) {
      let hash = 0;
      for (let at = 0; at < KEY_CHARS; at++) hash = rolled(hash, text.charCodeAt(at));
      table[hash] ??= [];
      table[hash]?.push({ text, kind });
    }
  }
  for (const value of values.filter(({ length }) => length >= KEY_CHARS)) {
    add([value, ...escapedForms(value)], value.length < SHORTEST_INSIDE ? "word" : "anywhere");
    if (value.length >= SHORTEST_ENCODED) add(encodedForms(value), "encoded");
  }
  return table;
}

function search(text: string, table: Table): Span[] {
  const spans: Span[] = [];
  for (let last = 0, hash = 0; last < text.length; last++) {
    hash = rolled(hash, text.charCodeAt(last));
    const at = last + 1 - KEY_CHARS;
    const forms = table[hash];
    if (!forms || at < 0) continue;
    for (const form of forms) {
      const end = at + form.text.length;
      if (!text.startsWith(form.text, at)) continue;
      if (form.kind === "encoded") spans.push(credential(...runAround(text, at, end)));
      else if (form.kind === "anywhere" || !isInWord(text, at, end)) spans.push(credential(at, end));
    }
  }
  return spans;
}

/** An escape or a colour code before a value ends in a letter or a digit, and is no part of a word. */
function isInWord(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - 6), start);
  const followsWord =
    IN_WORD.test(before.slice(-1)) && !/(?:\\[nrt]|%[0-9A-F]{2}|[[;]\d{0,3}m|(?:^|\s)-[A-Za-z])$/.test(before);
  return followsWord || IN_WORD.test(text[end] ?? "");
}

function byLine(text: string, { start, end }: Span): Span[] {
  return [...text.slice(start, end).matchAll(/[^\r\n]+/g)].map(({ index, 0: line }) => ({
    ...credential(start + index, start + index + line.length),
    continues: index > 0,
  }));
}

export function finderOf(values: readonly string[]): (text: string) => Span[] {
  const table = tableOf(values);
  return (text) => {
    const spans = search(text, table);
    if (text.search(WRAP) < 0) return spans;
    const wrapped = findThrough(text, WRAP, (joined) => search(joined, table));
    return spans.concat(wrapped.flatMap((span) => byLine(text, span)));
  };
}

let latest: { key: string; find: ReturnType<typeof finderOf> } | undefined;

/** The same values come with every task of a session, so the last table is kept. */
export function knownSpans(text: string, values: readonly string[]): Span[] {
  const key = values.join("\0");
  if (latest?.key !== key) latest = { key, find: finderOf(values) };
  return latest.find(text);
}
