const limits = {
  /** A longer command or shell script is `unknown`, and is not parsed. */
  commandChars: 100_000,
  /** Commands inside commands: substitutions, wrappers, functions, blocks. A deeper one is `unknown`. */
  nesting: 32,
  /** Round and curly brackets open at once, quoted or not. Past it, the command is `unknown` and is not parsed. */
  brackets: 100,
  /** Programs, assignments and paths judged in one command, counting each turn of a loop. The rest is `unknown`. */
  steps: 1000,
  /** The same, in all the scripts that one command runs. For the rest, a script's name counts. */
  scriptSteps: 5000,
  /** Scripts that run scripts. A deeper one is not read, and its name counts. */
  scriptDepth: 8,
  /** A larger script or task file is not read, and the name counts. */
  scriptBytes: 256_000,
  /** Tasks that one task brings along, packages of a workspace, and included files. With more, the name counts. */
  tasks: 200,
  /** Judged commands, and files with scripts, that are kept in memory. */
  cachedScripts: 200,
  /** Arguments of one program. With more, the command is `unknown`. */
  words: 1000,
  /** A longer Python, JavaScript, Ruby, Perl or PHP program on the command line is `unknown`. */
  oneLinerChars: 10_000,
  /** The same, for a program in a file. */
  programChars: 64_000,
  /** Levels of the syntax tree of a Python or JavaScript program. A deeper program is `unknown`. */
  programNesting: 400,
  /** Expressions followed to find the paths and commands of one Python or JavaScript program. The rest is `unknown`. */
  programSteps: 20_000,
  /** Variables, calls and operators between such a value and its use. Past it, the value is unresolved. */
  programDepth: 24,
  /** Values that one expression may have, and calls of one function that are followed. With more, it is unresolved. */
  programValues: 64,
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
