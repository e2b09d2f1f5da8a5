// What a call will do, as far as that can be told before it runs. Modules read this, and never the command's text.
import type { Link, Part } from "./analysis.ts";
import type { Form } from "./programs/schema.ts";

/**
 * - `touch` makes a path, or changes its mode, and leaves any content as it is.
 * - `edit` changes content in place. `replace` puts new content in place of the old, and `erase` puts none.
 * - `rewrite` may change any file at or below the path, as a formatter does.
 */
type FileAct = "read" | "touch" | "append" | "edit" | "rewrite" | "replace" | "erase" | "delete";

export interface FileEffect {
  kind: FileAct;
  /** Absolute. It may be a glob, and may hold the marks of `marks.ts`. */
  path: string;
  /** All below the path is meant too. */
  isTree?: true;
  /** The file that is copied or moved onto the path. */
  from?: string;
  /** For a deletion that loses nothing: where the file lives on. */
  to?: string;
}

/** Work that git throws away. */
export type Loss =
  /** Every change to a tracked file, and the commits that `revision` does not hold, unless it only `switches` to that. */
  | { what: "worktree"; revision: string | undefined; switches?: true }
  | { what: "changes" | "untracked" | "ignored"; paths: string[] }
  /** With `movesTo` they are set to that revision, or made there. Otherwise they are deleted. */
  | { what: "branches"; names: string[]; movesTo?: string }
  /** `position` counts from the newest. Left out, all go. */
  | { what: "stashes"; position: number | undefined }
  /** Objects that no ref holds, which could otherwise be fetched back. */
  | { what: "history" };

/** Without `isExact`, the command has a flag or an operand that is not followed, and may take more or less. */
export type Discard = Loss & { kind: "discard"; isExact: boolean };

/** `fetch` only asks an address for something. `send` may give it anything. */
export interface Contact {
  kind: "fetch" | "send";
  /** As the command spells it: a link or a host, or for a forge's client a repository or a route of its API. */
  address: string;
  /** The headers and the like that go with the request. */
  headers?: readonly string[];
}

export interface CheckEffect {
  kind: "check";
  of: Exclude<NonNullable<Form["checks"]>, "all">;
  /** Its first words, such as `npm run lint`. */
  label: string;
  /** The same for all programs that run the same tests. A task or a script has none, since it may run any. */
  tool?: string | undefined;
  /** The folders, files or packages that it is limited to, and the names of tests. With neither, it is of its whole folder. */
  paths: string[];
  names: string[];
  /** A name only suggests this kind, as `verify` does. */
  isGuess?: true;
}

export type Effect =
  | FileEffect
  | Discard
  /** Git writes this revision's files, over ignored ones too. */
  | { kind: "checkout"; revision: string }
  | { kind: "commit" | "push" }
  | { kind: NonNullable<Form["does"]> }
  /** It releases a package, an image or the like, in earnest. */
  | { kind: "publish" }
  | { kind: "install"; name: string }
  | Contact
  /** It writes to an issue or a pull request of this number, or takes its code. */
  | { kind: "thread"; number: string }
  /** It puts the files of an archive or a patch on disk. */
  | { kind: "unpack" }
  | CheckEffect
  | { kind: "show"; what: NonNullable<Form["shows"]> }
  /** It asks for a state that changes by itself. */
  | { kind: "poll" }
  /** `why` is the id of the doubt or the rule. */
  | { kind: "unknown"; why: string };

/** Guesses from the words of a program, for where its calls could not be followed. */
export interface CodeFacts {
  /** False only if all of it is on the command line, and has no word for writing or for starting another program. */
  mayWrite: boolean;
  /** It is on the command line, and prints a file that it reads. */
  printsFile: boolean;
  /** A path can reach a call through a variable. So if it changes any file, this is each quoted word. */
  mayChange: string[];
}

/** One program, or with the role `other`, one redirect or assignment. */
export interface Run {
  /** After expansion, with the program first. A redirect is its operator and its path. */
  words: readonly string[];
  /** The same, with the program under its usual name. */
  argv: readonly string[];
  /** What its program's data says of it. */
  form: Readonly<Form>;
  /** Absolute, unless it starts with a mark. */
  cwd: string;
  /** How the command gets to it through scripts, outermost first. */
  via: readonly Link[];
  /** The shell's variables as it starts, as far as they are known. */
  variables: ReadonlyMap<string, readonly string[]>;
  /** What its arguments and its input are to it, where its program's data says so. */
  takes?: Form["takes"];
  /** What its code shows, where that is a program in another language. */
  code?: CodeFacts;
  /** The project's task that it asks a runner for. */
  task?: string | undefined;
  /** What is known of its standard input. */
  input: string | undefined;
  /** The runs from this index up to its own feed it, through a pipe or as the body of a redirect. */
  fedFrom: number;
  /** It runs at most once, in its turn, and by its own name: in no loop, pipe, function or wrapper. */
  isPlain: boolean;
  /** A `wrapper` starts another program of the command, and a `runner` starts a script. */
  role: "program" | "wrapper" | "runner" | "other";
  /** What keeps its exit code from being the command's, if anything does. */
  exitHiddenBy?: "pipe" | "later-command" | undefined;
  /** It may not run at all: a package's hook, or a command among the arguments of a program that is not known. */
  isGuess: boolean;
  /** It runs on another machine, or in a container, so it has no sure effect on a file here. */
  isElsewhere: boolean;
  /** Its program is known to change nothing, whatever doubt there is about its arguments. */
  onlyReads: boolean;
  /** It only shows what it would do, or how it is used. The gate does not go by this. */
  isPreview?: boolean | undefined;
  /** Which lines of its input it passes on. */
  keeps?: Form["keeps"];
  effects: Effect[];
  /** What the rules say of it. */
  parts: Part[];
}

/** The effects of these kinds, in the order in which they would happen. */
export function effectsOf<Kind extends Effect["kind"]>(
  runs: readonly Run[],
  ...kinds: Kind[]
): (Effect & { kind: Kind })[] {
  const all = runs.flatMap(({ effects }) => effects);
  return all.filter((effect): effect is Effect & { kind: Kind } => kinds.includes(effect.kind as Kind));
}

/** The changes that are sure to happen to the very path that they name. */
export function changesOf(runs: readonly Run[]): FileEffect[] {
  return effectsOf(runs, "touch", "append", "edit", "replace", "erase", "delete");
}

/** Whether a path is a glob, or has a part that is not known. */
export function isPattern(path: string): boolean {
  return /[*?\ufdd0-\ufdd4]/.test(path);
}

/** The paths that a call is known to change, each once. A build or a script may change others. */
export function changedPaths(runs: readonly Run[]): string[] {
  const paths = changesOf(runs.filter(({ isGuess }) => !isGuess)).map(({ path }) => path);
  return [...new Set(paths.filter((path) => !isPattern(path)))];
}

/** The runs that the command itself spells out, and none that a script of the project's adds. */
export function ownRuns(runs: readonly Run[]): Run[] {
  return runs.filter(({ via, isGuess }) => via.length === 0 && !isGuess);
}

/** The programs that the command itself spells out, without their wrappers. */
export function ownPrograms(runs: readonly Run[]): Run[] {
  return ownRuns(runs).filter(({ role }) => role === "program" || role === "runner");
}

/** All the text that runs are given, with a line for each word. */
export function textGivenTo(runs: readonly Run[]): string {
  const texts = runs.flatMap(({ words, input = "", variables }) => [
    ...words,
    input,
    ...[...variables.values()].flat(),
  ]);
  return [...new Set(texts)].join("\n");
}
