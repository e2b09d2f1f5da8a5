import { existsSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { applyEdits, createScanner, getNodePath, type JSONPath, modify, type Node } from "jsonc-parser";
import { readValidConfigFile } from "./config-file.ts";
import type { Setting } from "./layers.ts";

/** Sets or inserts one value, in the layout of the text around it. */
function edited(text: string, path: JSONPath, value: unknown, isArrayInsertion = false): string {
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
  return applyEdits(text, modify(text, path, value, { formattingOptions, isArrayInsertion }));
}

function replace(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  const target = existsSync(file) ? realpathSync(file) : file;
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode: statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600 });
  renameSync(draft, target);
}

/** Writes settings into a config file, keeping its comments and layout. Throws, and changes nothing, if it is not valid. */
export function saveSettings(file: string, settings: readonly Setting[]): void {
  const existing = readValidConfigFile(file);
  let text = existing?.text ?? "";
  // A file may hold nothing but comments.
  if (!existing?.nodes.has("")) text += text === "" ? "{}\n" : "\n{}\n";
  for (const [path, value] of settings) {
    // A key that is already there keeps the letter case that the user gave it.
    const spelled = path.map((name, depth) => {
      const node = existing?.nodes.get(path.slice(0, depth + 1).join("."));
      return (node && getNodePath(node).at(-1)) ?? name;
    });
    text = edited(text, spelled, value);
  }
  replace(file, text);
}

function listIn(file: string, key: string): { text: string; list: Node } {
  const existing = readValidConfigFile(file);
  const list = existing?.nodes.get(key);
  if (!existing || list?.type !== "array") throw new Error(`${file} has no list ${key}.`);
  return { text: existing.text, list };
}

/** Puts an item into a list of the file, and leaves the others as they are written. */
export function insertItem(file: string, key: string, index: number, item: unknown): void {
  const { text, list } = listIn(file, key);
  replace(file, edited(text, [...getNodePath(list), index], item, true));
}

/** Sets some fields of one item of a list. */
export function setInItem(file: string, key: string, index: number, fields: object): void {
  const { text, list } = listIn(file, key);
  const withField = (result: string, [field, value]: [string, unknown]): string =>
    edited(result, [...getNodePath(list), index, field], value);
  replace(file, Object.entries(fields).reduce(withField, text));
}

/** Takes out the item and one comma. The library's own removal would take the neighbours' comments along. */
export function removeItem(file: string, key: string, index: number): void {
  const { text, list } = listIn(file, key);
  const [item, before] = [list.children?.[index], list.children?.[index - 1]];
  if (!item) throw new Error(`${file} has no item ${index + 1} in ${key}.`);
  const commaAfter = ({ offset, length }: Node): number | undefined => {
    const scanner = createScanner(text, true);
    scanner.setPosition(offset + length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  };
  const comma = commaAfter(item) ?? (before && commaAfter(before));
  const start = text.slice(0, item.offset).replace(/\r?\n[ \t]*$/, "").length;
  // With more on the item's last line, that would end up inside a comment on the line before.
  const alone = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(item.offset + item.length));
  const offset = alone ? start : item.offset;
  const edits = [{ offset, length: item.offset + item.length - offset, content: "" }];
  if (comma !== undefined) edits.push({ offset: comma, length: 1, content: "" });
  replace(file, applyEdits(text, edits));
}
