// What is known of each program, from the files in `data`. A file is parsed when a program that it mentions first runs.
import { readdirSync, readFileSync } from "node:fs";
import * as v from "valibot";
import { load } from "../lazy.ts";
import { listed } from "../marks.ts";
import { globOf, type Pattern, patternOf } from "../pattern.ts";
import { FAMILY, type Family, type FlagRole, type Form, type Spelling } from "./schema.ts";

export interface Program extends Spelling {
  /** The words that stand for it, such as `docker compose` for `docker-compose`. */
  usual: string[];
  /** By the subcommands from which on they hold, which for its own flags are none. */
  valued: Map<string, ReadonlySet<string>>;
  rules: { pattern: Pattern; text: string; id: string }[];
  forms: { pattern: Pattern; form: Form }[];
  /** What each kind of flag does to a check, and what the operands of one are. */
  checkFlags: { role: FlagRole; flags: RegExp }[];
  checkOperands?: "names" | "tasks" | undefined;
}

/** The name under which the data says what holds of every program. */
export const ANY_PROGRAM: string = "any-program";

const FOLDER = new URL("data/", import.meta.url);

/** For each word in the data, the texts that hold it. */
let mentions: Map<string, string[]> | undefined;
const parsed = new Set<string>();
const programs = new Map<string, Program>();

export function readFamily(text: string): Family {
  const { parse } = load<typeof import("smol-toml")>("smol-toml");
  return v.parse(FAMILY, parse(text));
}

export function familyTexts(): string[] {
  return readdirSync(FOLDER).map((name) => readFileSync(new URL(name, FOLDER), "utf8"));
}

function entryFor(name: string): Program {
  const program = programs.get(name) ?? { usual: [name], valued: new Map(), rules: [], forms: [], checkFlags: [] };
  programs.set(name, program);
  return program;
}

/** The programs that a pattern is about, and the rest of it. */
function split(text: string): [Program[], Pattern] {
  const [names = "", ...words] = listed(text);
  return [names.split("|").map(entryFor), patternOf(words)];
}

export function learn({ programs: spellings, valued, rules, forms, scope }: Family): void {
  for (const [name, spelling] of Object.entries(spellings)) {
    Object.assign(entryFor(name), spelling);
    for (const alias of listed(spelling.aliases ?? "")) entryFor(alias).usual = listed(name);
  }
  for (const [keys, flags] of Object.entries(valued))
    for (const [name = "", ...subcommands] of keys.split("|").map(listed))
      entryFor(name).valued.set(subcommands.join(" "), new Set(listed(flags)));
  for (const [text, id] of Object.entries(rules)) {
    const [owners, pattern] = split(text);
    for (const program of owners) program.rules.push({ pattern, text, id });
  }
  for (const [text, form] of Object.entries(forms)) {
    const [owners, pattern] = split(text);
    for (const program of owners) program.forms.push({ pattern, form });
  }
  for (const [name, { operands, ...roles }] of Object.entries(scope)) {
    const program = entryFor(name);
    program.checkOperands = operands;
    for (const [role, flags = ""] of Object.entries(roles))
      program.checkFlags.push({ role: role as FlagRole, flags: globOf(listed(flags).join("|")) });
  }
}

function indexWords(): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const text of familyTexts())
    for (const word of new Set(text.split(/[\s"|]+/))) if (!index.get(word)?.push(text)) index.set(word, [text]);
  return index;
}

/** Undefined for a name that no file knows. */
export function programNamed(name: string): Program | undefined {
  // A program is in one file, so what is known of it is all that there is.
  const known = programs.get(name);
  if (known) return known;
  mentions ??= indexWords();
  for (const text of mentions.get(name) ?? []) {
    if (!parsed.has(text)) learn(readFamily(text));
    parsed.add(text);
  }
  return programs.get(name);
}

export function rulesFor(name: string): Program["rules"] {
  return programNamed(name)?.rules ?? [];
}

/** A file's ending on Windows, a version as in `tsc@5` or `python3.12`, or a file system as in `mkfs.ext4`. */
const NAME_SUFFIX =
  /\.(exe|cmd|bat)$|(?<=.)@[^@]*$|(?<=^(python|pypy|pip|ruby|perl|php))[\d.]+$|(?<=^(mkfs|newfs))[._].*/;

/** The words with the program under its usual name, and without its folder. */
export function usualWords(words: readonly string[]): string[] {
  const program = words[0] ?? "";
  const file = program.slice(program.lastIndexOf("/") + 1);
  const name = programs.has(file) ? file : file.toLowerCase().replace(NAME_SUFFIX, "");
  return (programNamed(name)?.usual ?? [name]).concat(words.slice(1));
}
