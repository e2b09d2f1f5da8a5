import { grammarOf } from "./grammars.ts";

interface Flag {
  name: string;
  value?: string;
}

/** A program's arguments, read as that program reads them. */
export class Arguments {
  readonly flags: Flag[] = [];
  readonly operands: string[] = [];
  /** Where each operand stands among the words. */
  readonly positions: number[] = [];
  /** The operands that follow a flag we do not know, and so may be its value. */
  readonly doubtful: Set<number> = new Set();
  readonly #abbreviates: boolean;

  /** After `flagsUntil` operands, every word is an operand: the rest is another program's. */
  constructor(program: string, words: readonly string[], flagsUntil: number = Number.POSITIVE_INFINITY) {
    let grammar = grammarOf(program);
    this.#abbreviates = grammar.abbreviates ?? false;
    let [ended, afterFlag] = [false, false];
    for (let at = 0; at < words.length; at++) {
      const word = words[at] as string;
      if (ended || word.length < 2 || !word.startsWith("-")) {
        if (afterFlag) this.doubtful.add(this.operands.length);
        if (this.operands.length < 2) grammar = grammarOf(program, ...this.operands, word);
        this.operands.push(grammar.caseless ? word.toLowerCase() : word);
        this.positions.push(at);
        // Git's own `-C` is a folder, and a subcommand's `-C` means to force.
        if (program === "git" && this.operands.length === 1 && flagsUntil > 1)
          for (const flag of this.flags) if (flag.name === "-C") flag.name = "--folder";
        ended ||= this.operands.length >= flagsUntil;
      } else if (word === "--") {
        this.flags.push({ name: word });
        ended = true;
      } else if (word.startsWith("--") || grammar.oneDash || grammar.valued.has(word)) {
        const equals = word.indexOf("=");
        const spelt = equals < 0 ? word : word.slice(0, equals);
        const name = grammar.oneDash ? spelt.replace(/^--/, "-") : spelt;
        const takes = grammar.valued.has(name) || (grammar.takesBooleans && /^(true|false)$/.test(words[at + 1] ?? ""));
        if (equals >= 0) this.flags.push({ name, value: word.slice(equals + 1) });
        else this.flags.push({ name, value: takes ? words[++at] : undefined });
      } else {
        for (let letter = 1; letter < word.length; letter++) {
          const name = `-${word[letter]}`;
          const takes = grammar.valued.has(name);
          const glued = takes || grammar.glued.includes(name);
          const value = glued ? word.slice(letter + 1) || (takes ? words[++at] : undefined) : undefined;
          this.flags.push({ name, value });
          if (glued) break;
        }
      }
      afterFlag = !ended && word.startsWith("-") && this.flags.at(-1)?.value === undefined;
    }
  }

  /** The flags with one of these names, or with a short form of one where the program takes that. */
  named(names: readonly string[]): Flag[] {
    const short = (name: string): boolean => name.length > 3 && names.some((each) => each.startsWith(name));
    return this.flags.filter(({ name }) => names.includes(name) || (this.#abbreviates && short(name)));
  }

  has(...names: string[]): boolean {
    return this.named(names).some(({ value }) => value !== "false");
  }

  values(...names: string[]): string[] {
    return this.named(names).flatMap(({ value }) => value ?? []);
  }

  /** Whether the last word on any of these flags switches it on. */
  rehearses(names: readonly string[]): boolean {
    const last = this.flags.findLast(({ name }) => names.includes(name) || name === "--no-dry-run");
    return (
      last !== undefined && last.name !== "--no-dry-run" && /^(true|client|server|All)$/.test(last.value ?? "true")
    );
  }
}
