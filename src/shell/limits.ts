const limits = {
  /** A longer command is `unknown`, and is not parsed. */
  commandChars: 100_000,
  /** Commands inside commands: substitutions, wrappers, functions, blocks. A deeper one is `unknown`. */
  nesting: 32,
  /** Programs judged in one command, counting each turn of a loop. The rest is `unknown`. */
  programs: 2000,
  /** Characters that variables, braces and loops may expand to in all. The rest is `unknown`. */
  expandedChars: 1_000_000,
  /** Ways through a command's branches that are followed apart. Past it, what they differ in is unresolved. */
  branches: 8,
  /** Words that one brace expansion may give. Past it, the word is unresolved. */
  braceWords: 256,
  /** A longer path is unresolved. */
  pathChars: 4096,
  /** Symbolic links followed for one path. Past it, the path is unresolved. */
  links: 40,
};

export const SHELL_LIMITS: Readonly<typeof limits> = limits;

export class PastLimit extends Error {}
