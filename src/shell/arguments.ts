import { type Program, programNamed } from "./programs/catalogue.ts";

interface Flag {
  name: string;
  value: string | undefined;
}

/** A program's arguments, read as that program reads them. */
export class Arguments {
  readonly flags: Flag[] = [];
  readonly operands: string[] = [];
  /** Where each operand stands among the words. */
  readonly positions: number[] = [];
  /** The operands that follow a flag we do not know, and so may be its value. */
  readonly doubtful: Set<number> = new Set();
  readonly #program: Program | undefined;
  /** The flags that take a value, after the operands so far. */
  #valued: ReadonlySet<string> | undefined;

  /** After `flagsUntil` operands, every word is an operand: the rest is another program's. */
  constructor(name: string, words: readonly string[], flagsUntil: number = Number.POSITIVE_INFINITY) {
    this.#program = programNamed(name);
    this.#valued = this.#program?.valued.get("");
    let hasEnded = false;
    let followsSwitch = false;
    for (let at = 0; at < words.length; at++) {
      const word = words[at] as string;
      if (hasEnded || word.length < 2 || !word.startsWith("-")) {
        if (followsSwitch) this.doubtful.add(this.operands.length);
        this.#addOperand(name, word, flagsUntil);
        this.positions.push(at);
        hasEnded ||= this.operands.length >= flagsUntil;
      } else if (word === "--") {
        this.flags.push({ name: word, value: undefined });
        hasEnded = true;
      } else if (this.#addFlags(word, words[at + 1])) at++;
      followsSwitch = !hasEnded && word.startsWith("-") && this.flags.at(-1)?.value === undefined;
    }
  }

  #addOperand(name: string, word: string, flagsUntil: number): void {
    this.operands.push(this.#program?.caseless ? word.toLowerCase() : word);
    // Git's own flags end at the subcommand. Its own `-C` is a folder, and a subcommand's means to force.
    if (name === "git" && this.operands.length === 1) {
      this.#valued = undefined;
      for (const flag of this.flags) if (flag.name === "-C" && flagsUntil > 1) flag.name = "--folder";
    }
    if (this.operands.length <= 2 && word !== "")
      this.#valued = this.#program?.valued.get(this.operands.join(" ")) ?? this.#valued;
  }

  /** True if the next word is taken as a value. */
  #addFlags(word: string, next: string | undefined): boolean {
    const { oneDash, takesBooleans, glued } = this.#program ?? {};
    if (word.startsWith("--") || oneDash || this.#valued?.has(word)) {
      const equals = word.indexOf("=");
      const spelled = equals < 0 ? word : word.slice(0, equals);
      const name = oneDash ? spelled.replace(/^--/, "-") : spelled;
      const isValued = this.#valued?.has(name) || (takesBooleans && (next === "true" || next === "false"));
      if (equals >= 0) this.flags.push({ name, value: word.slice(equals + 1) });
      else this.flags.push({ name, value: isValued ? next : undefined });
      return equals < 0 && isValued === true;
    }
    for (let letter = 1; letter < word.length; letter++) {
      const name = `-${word[letter]}`;
      const isValued = this.#valued?.has(name) === true;
      if (isValued || glued?.includes(name)) {
        const attached = word.slice(letter + 1);
        this.flags.push({ name, value: attached || (isValued ? next : undefined) });
        return isValued && !attached;
      }
      this.flags.push({ name, value: undefined });
    }
    return false;
  }

  /** Whether a flag has one of these names, or a short form of one where the program takes that. */
  #isAmong({ name }: Flag, names: readonly string[]): boolean {
    const mayBeShort = this.#program?.abbreviates && name.length > 3;
    return mayBeShort ? names.some((each) => each.startsWith(name)) : names.includes(name);
  }

  has(...names: string[]): boolean {
    return this.flags.some((flag) => flag.value !== "false" && this.#isAmong(flag, names));
  }

  values(...names: string[]): string[] {
    const named = this.flags.filter((flag) => this.#isAmong(flag, names));
    return named.flatMap(({ value }) => value ?? []);
  }

  /** Whether it has no flag but these. */
  hasOnly(names: readonly string[]): boolean {
    return this.flags.every(({ name }) => names.includes(name));
  }

  /** The flags as they would be written again. */
  spelledFlags(): string[] {
    return this.flags.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`));
  }

  /** Whether the last word on any of these flags switches it on. */
  rehearses(names: readonly string[]): boolean {
    const last = this.flags.findLast(({ name }) => names.includes(name) || name === "--no-dry-run");
    if (!last || last.name === "--no-dry-run") return false;
    return /^(true|client|server|All)$/.test(last.value ?? "true");
  }
}
