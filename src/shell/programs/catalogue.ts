// What is known of each program, from the files in `data`. A file is parsed when a program that it mentions first runs.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as v from "valibot";
import { listed } from "../marks.ts";
import { type Pattern, patternOf } from "../pattern.ts";
import { type CheckFlags, FAMILY, type Family, type Form, type Spelling } from "./schema.ts";

export interface Program extends Spelling {
  /** The words that stand for it, such as `docker compose` for `docker-compose`. */
  usual: string[];
  /** By `program`, `program subcommand` or `program subcommand next`. */
  valued: Map<string, ReadonlySet<string>>;
  forms: [Pattern, Form][];
  checkFlags?: CheckFlags | undefined;
}

/** The name under which the data says what holds of every program. */
export const ANY_PROGRAM: string = "any-program";

const FOLDER = new URL("data/", import.meta.url);

/** The families that have not been parsed yet, each with all the words in its text. */
let unparsed: Map<string, ReadonlySet<string>> | undefined;
const programs = new Map<string, Program>();

export function readFamily(text: string): Family {
  const { parse } = (process.versions.bun ? require : createRequire(import.meta.url))("smol-toml");
  return v.parse(FAMILY, parse(text));
}

export function familyTexts(): string[] {
  return readdirSync(FOLDER).map((name) => readFileSync(new URL(name, FOLDER), "utf8"));
}

function entryFor(name: string): Program {
  const program = programs.get(name) ?? { usual: [name], valued: new Map(), forms: [] };
  programs.set(name, program);
  return program;
}

export function learn({ programs: spellings, valued, forms, scope }: Family): void {
  for (const [name, spelling] of Object.entries(spellings)) {
    Object.assign(entryFor(name), spelling);
    for (const alias of listed(spelling.aliases ?? "")) entryFor(alias).usual = listed(name);
  }
  for (const [keys, flags] of Object.entries(valued))
    for (const key of keys.split("|")) entryFor(listed(key)[0] as string).valued.set(key, new Set(listed(flags)));
  for (const [text, form] of Object.entries(forms)) {
    const [names = "", ...words] = listed(text);
    const pattern = patternOf(words);
    for (const name of names.split("|")) entryFor(name).forms.push([pattern, form]);
  }
  for (const [name, checkFlags] of Object.entries(scope)) entryFor(name).checkFlags = checkFlags;
}

/** Undefined for a name that no file knows. */
export function programNamed(name: string): Program | undefined {
  unparsed ??= new Map(familyTexts().map((text) => [text, new Set(text.split(/[\s"|]+/))]));
  for (const [text, words] of unparsed) {
    if (!words.has(name)) continue;
    unparsed.delete(text);
    learn(readFamily(text));
  }
  return programs.get(name);
}
