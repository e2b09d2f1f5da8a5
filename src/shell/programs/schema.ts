// What a file in `data` may say. A list of flags or of names is one text, with spaces between them.
import * as v from "valibot";

/** `operands` are those after the pattern's own words, and `first` is the first of them. Anything else is a list of flags, whose values are meant. */
type Paths = string;

/** What holds of a command that fits a pattern. Of several that give the same key, the first counts. */
export interface Form {
  /** It is routine. `measures` only reads, and prints a plain word such as a number or a name. */
  is?: "measures" | "reads" | "queries" | "downloads" | "rehearses" | "checks" | "works" | undefined;
  /** The flags with which it only rehearses, so that no rule stops it. */
  dry?: string | undefined;
  reads?: Paths | undefined;
  edits?: Paths | undefined;
  replaces?: Paths | undefined;
  deletes?: Paths | undefined;
  /** It may change any file at or below these, as a formatter does. That counts as no edit. */
  rewrites?: Paths | undefined;
  /** It empties these folders before it writes to them. */
  clears?: Paths | undefined;
  /** The machines that it talks to. It sends to them, unless it `is` a query or a download. */
  contacts?: Paths | undefined;
  /** It puts the files of an archive or a patch on disk. */
  unpacks?: boolean | undefined;
  /** Its first number is that of an issue or a pull request which it writes to, or whose code it takes. */
  thread?: boolean | undefined;
  /**
   * What its arguments and its input are. Left out, they may name anything that it acts on.
   * - `text` names no account or resource, and `messages` may. Neither holds code that it runs.
   * - `code` is a program or its file, and `job` is a command that it keeps for later.
   */
  takes?: "text" | "messages" | "code" | "job" | undefined;
  /** Its operands are packages, or its first is one that it fetches and runs. */
  installs?: "operands" | "first" | undefined;
  /** What it proves of the project. `run` tries the program itself, `all` may hold any check, and `ci` follows a run of CI to its end. */
  checks?: "test" | "types" | "lint" | "build" | "run" | "all" | "ci" | undefined;
  /** It opens a pull request, puts the uncommitted changes aside, or brings them back. */
  does?: "pull-request" | "stash" | "unstash" | undefined;
  /** It only shows what it would do, or how it is used. Unlike `dry`, this lifts no rule. */
  previews?: boolean | undefined;
  /** It passes on only the lines that match, or only those at one end. */
  keeps?: "matches" | "start" | "end" | undefined;
  /** The program whose tests it runs, if that is another. */
  tool?: string | undefined;
  /** What it prints. `files` is its operands' content, which may be a log's. */
  shows?: "files" | "content" | "listing" | "log" | undefined;
  /** It brings in text from the network. */
  fetches?: boolean | undefined;
  /** It searches files by name or content, unless it is given text to filter. */
  searches?: boolean | undefined;
  /** It sleeps or watches. */
  waits?: boolean | undefined;
  /** It asks for a state that changes by itself, so that to repeat it is no loop. */
  polls?: boolean | undefined;
}

export interface Spelling {
  aliases?: string | undefined;
  /** Short flags whose optional value follows without a space. */
  glued?: string | undefined;
  /** Long flags have one dash, so there are no bundles. */
  oneDash?: boolean | undefined;
  /** It takes `--har` for `--hard`. */
  abbreviates?: boolean | undefined;
  caseless?: boolean | undefined;
  /** Any long flag may be followed by `true` or `false`. */
  takesBooleans?: boolean | undefined;
}

/**
 * What a checker's flags mean. They pick tests by name or by path, or narrow them otherwise: `limits` with a value, and
 * `subsets` without. `values` and `switches` narrow nothing. Its operands are paths, unless `operands` says otherwise.
 */
export interface CheckFlags
  extends Partial<Record<"names" | "paths" | "limits" | "subsets" | "values" | "switches", string | undefined>> {
  operands?: "names" | "tasks" | undefined;
}

export interface Family {
  programs: Record<string, Spelling>;
  /** The flags that take a value. A key of several words holds from that subcommand on, in place of the program's own. */
  valued: Record<string, string>;
  /** By pattern, as `pattern.ts` reads them. Rule packs come first. */
  forms: Record<string, Form>;
  scope: Record<string, CheckFlags>;
  /** By command: its outcome, and then its effects. The tests run each. */
  examples: Record<string, string>;
}

const text = v.optional(v.string());
const flag = v.optional(v.boolean());
const oneOf = <const Options extends string[]>(...options: Options) => v.optional(v.picklist(options));
const table = <Item extends v.GenericSchema>(item: Item) => v.optional(v.record(v.string(), item), {});

export const FAMILY: v.GenericSchema<unknown, Family> = v.strictObject({
  programs: table(
    v.strictObject({
      aliases: text,
      glued: text,
      oneDash: flag,
      abbreviates: flag,
      caseless: flag,
      takesBooleans: flag,
    }),
  ),
  valued: table(v.string()),
  forms: table(
    v.strictObject({
      is: oneOf("measures", "reads", "queries", "downloads", "rehearses", "checks", "works"),
      dry: text,
      reads: text,
      edits: text,
      replaces: text,
      deletes: text,
      rewrites: text,
      clears: text,
      contacts: text,
      unpacks: flag,
      thread: flag,
      takes: oneOf("text", "messages", "code", "job"),
      installs: oneOf("operands", "first"),
      checks: oneOf("test", "types", "lint", "build", "run", "all", "ci"),
      does: oneOf("pull-request", "stash", "unstash"),
      previews: flag,
      keeps: oneOf("matches", "start", "end"),
      tool: text,
      shows: oneOf("files", "content", "listing", "log"),
      fetches: flag,
      searches: flag,
      waits: flag,
      polls: flag,
    }),
  ),
  scope: table(
    v.strictObject({
      names: text,
      paths: text,
      limits: text,
      subsets: text,
      values: text,
      switches: text,
      operands: oneOf("names", "tasks"),
    }),
  ),
  examples: v.record(v.string(), v.string()),
});
