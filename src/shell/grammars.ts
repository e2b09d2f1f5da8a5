// How each program spells its name and its flags.
import { listed } from "./marks.ts";
import { programNamed } from "./programs/catalogue.ts";
import type { Spelling } from "./programs/schema.ts";

interface Grammar extends Omit<Spelling, "glued"> {
  /** Flags that take a value, which is then no operand and no flag. */
  valued: ReadonlySet<string>;
  glued: readonly string[];
}

const NONE: ReadonlySet<string> = new Set();

/** The words with the program under its usual name: no folder, version or `.exe`. */
export function usualWords([program = "", ...rest]: readonly string[]): string[] {
  const name = program
    .slice(program.lastIndexOf("/") + 1)
    .toLowerCase()
    .replace(
      /\.(exe|cmd|bat)$|(?<=.)@[^@]*$|(?<=^(python|pypy|pip|ruby|perl|php))[\d.]+$|(?<=^(mkfs|newfs))[._].*/,
      "",
    );
  return [...(programNamed(name)?.usual ?? [name]), ...rest];
}

export function grammarOf(name: string, subcommand?: string, next?: string): Grammar {
  const { valued, glued = "", oneDash, abbreviates, caseless, takesBooleans } = programNamed(name) ?? {};
  // Git's own flags end at the subcommand, and the same letters mean other things after it.
  const general = name === "git" && subcommand !== undefined ? undefined : valued?.get(name);
  const own = valued?.get(`${name} ${subcommand} ${next}`) ?? valued?.get(`${name} ${subcommand}`);
  return { valued: own ?? general ?? NONE, glued: listed(glued), oneDash, abbreviates, caseless, takesBooleans };
}
