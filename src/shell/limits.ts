const limits = {
  /** The gate asks about a longer command or shell script, its heredocs aside. */
  commandChars: 256_000,
  /** The same, with its heredocs. */
  heredocChars: 1_000_000,
  /** Commands inside commands: substitutions, wrappers, functions, blocks. The gate asks about a deeper one. */
  nesting: 32,
  /** Round and curly brackets open at once, quoted or not, outside heredocs. The gate asks about more. */
  brackets: 100,
  /** Programs, assignments and paths judged in one command, counting each turn of a loop. The gate asks about more. */
  steps: 5000,
  /** The same, in all the scripts that one command runs. */
  scriptSteps: 20_000,
  /** Scripts that run scripts. The gate asks about a deeper one. */
  scriptDepth: 8,
  /** The gate asks about a larger script or task file. A program that a build made is `unknown`, as a binary is. */
  scriptBytes: 2_000_000,
  /** Tasks that one task brings along, and included files. The gate asks about more. */
  tasks: 1000,
  /** Judged commands, and files with scripts, that are kept in memory. */
  cachedScripts: 200,
  /** Arguments of one program. The gate asks about more. */
  words: 5000,
  /** Arguments of one program that are read for what it checks, or for a secret that it stores. */
  checkWords: 64,
  /** The gate asks about a longer Python, JavaScript, Ruby, Perl or PHP program, unless a build made it. */
  programChars: 256_000,
  /** Levels of the syntax tree of a Python or JavaScript program. The same holds for a deeper one. */
  programNesting: 400,
  /** Expressions followed to find the paths and commands of such a program. The same holds for more. */
  programSteps: 20_000,
  /** Variables, calls and operators between such a value and its use. Past it, the value is unresolved. */
  programDepth: 24,
  /** Values that one expression may have, and calls of one function that are followed. With more, it is unresolved. */
  programValues: 64,
  /** Characters that variables, braces and loops may expand to in all. The gate asks about more. */
  expandedChars: 10_000_000,
  /** Ways through a command's branches that are followed apart. Past it, what they differ in is unresolved. */
  branches: 8,
  /** Words that one brace expansion may give. Past it, the word is unresolved. */
  braceWords: 256,
  /** A longer path is unresolved. */
  pathChars: 4096,
  /** Matches of a glob: for a workspace's packages, for task files, or for the links among folders. The gate asks about more. */
  globFolders: 5000,
  /** Symbolic links followed for one path. Past it, the path is unresolved. */
  links: 40,
};

export const SHELL_LIMITS: Readonly<typeof limits> = limits;

/** The rule that asks about whatever is past one of these. */
export const UNREAD_RULE: "limits.unread" = "limits.unread";

export class PastLimit extends Error {}
