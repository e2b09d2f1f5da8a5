// What the rules need to know of a program in another language, whether it was parsed or scanned.

/** One call. Its arguments are worked out only on request. What is not known comes as a mark. */
export interface Call {
  /** Without its owner, and by its own name if it was imported under another. */
  name: string;
  /** `own`: a function of the program, whose body is judged. `other`: a method that only shares a name with one for files. */
  kind: "library" | "own" | "other";
  /** Each text or path that it may be given first, or be called on. */
  subjects(): string[];
  /** Each path that it may be given second. */
  destinations(): string[];
  /** Each command that it may start, as a line for a shell or as words. */
  commands(): (string | string[])[];
  /** The folder that it starts a command in, if it names one. */
  folder(): string | undefined;
  /** The mode that it opens a file in. */
  mode(): string;
  writesNothing(): boolean;
}

export interface Program {
  /** Without comments. A string stands in it as its number between two `§`. */
  code: string;
  /** With their quotes. */
  strings: string[];
  calls: Call[];
  /** False if it may hold calls that were not found. */
  isSound: boolean;
}

/** Lists, maps, routers and requests have methods of these names too. */
export const COMMON_METHOD: RegExp = /^(remove|delete|truncate|open|copy|move|rename|replace)$/;

export function unquoted(literal = ""): string {
  const cut = /^("""|''')/.test(literal) && literal.length > 5 ? 3 : 1;
  return literal.slice(cut, -cut).replace(/\\(["'\\])/g, "$1");
}
