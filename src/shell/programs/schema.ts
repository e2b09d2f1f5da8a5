// What a file in `data` may say. A list of flags or of names is one text, with spaces between them.
import * as v from "valibot";

const text = v.optional(v.string());
const flag = v.optional(v.boolean());
/** `operands` are those after the pattern's own words, and `first` is the first of them. Or a list of flags, whose values are meant. */
const words = text;
const oneOf = <const Options extends string[]>(...options: Options) => v.optional(v.picklist(options));
const table = <Item extends v.GenericSchema>(item: Item) => v.optional(v.record(v.string(), item), {});

/** What holds of a command that fits a pattern. Of several that give the same key, the first counts. */
const form = v.strictObject({
  /** It is routine. `measures` only reads, and prints a plain word such as a number or a name. */
  is: oneOf("measures", "reads", "queries", "downloads", "rehearses", "checks", "works"),
  /** It is `unknown` for this reason, at the least. */
  doubt: oneOf("unknown", "unseen-code", "environment"),
  /** What follows the pattern's own words: a `command`, or a package's `tool`. It changes nothing itself only if it `is` "reads". */
  starts: oneOf("command", "tool"),
  /** It reads its operands, or else its input. It prints some of those `lines`, other `text`, or what it has `decoded`. */
  filters: oneOf("lines", "text", "decoded"),
  /** It is a database's client. These flags give it statements, or files of them. With neither, it runs its input. */
  sql: text,
  sqlFiles: text,
  /** The flags with which it only rehearses, so that no rule stops it. */
  dry: text,
  /** It only looks, whatever a rule would say, if it has no input, and no flags but its pattern's and any that are listed here. */
  looks: v.optional(v.union([v.literal(true), v.string()])),
  /** The flags that ask other programs for help, and with which this one acts all the same. */
  actsWith: text,
  reads: words,
  edits: words,
  replaces: words,
  deletes: words,
  /** It may change any file at or below these, as a formatter does. That counts as no edit. */
  rewrites: words,
  /** It empties these folders before it writes to them. */
  clears: words,
  /** The machines that it talks to. It sends to them, unless it `is` a query or a download. */
  contacts: words,
  /** It puts the files of an archive or a patch on disk. */
  unpacks: flag,
  /** Its first number is that of an issue or a pull request which it writes to, or whose code it takes. */
  thread: flag,
  /**
   * What its arguments and its input are. Left out, they may name anything that it acts on.
   * - `text` names no account or resource, and `messages` may. Neither holds code that it runs.
   * - `code` is a program or its file, and `job` is a command that it keeps for later.
   */
  takes: oneOf("text", "messages", "code", "job"),
  /** Its operands are packages, or its first is one that it fetches and runs. */
  installs: oneOf("operands", "first"),
  /** What it proves of the project. `run` tries the program itself, `all` may hold any check, and `ci` follows a run of CI to its end. */
  checks: oneOf("test", "types", "lint", "build", "run", "all", "ci"),
  /** It opens a pull request, puts the uncommitted changes aside, or brings them back. */
  does: oneOf("pull-request", "stash", "unstash"),
  /** It only shows what it would do, or how it is used. Unlike `dry`, this lifts no rule. */
  previews: flag,
  /** It passes on only the lines that match, the others, or those at one end. */
  keeps: oneOf("matches", "others", "start", "end"),
  /** The program whose tests it runs, if that is another. */
  tool: text,
  /** What it prints. `files` is its operands' content, which may be a log's. */
  shows: oneOf("files", "content", "listing", "log"),
  /** It brings in text from the network. */
  fetches: flag,
  /** It prints what others have put into a store or a log on this side of the network. */
  relays: flag,
  /** A whole command may follow its own arguments. */
  wraps: flag,
  /** It searches files by name or content, unless it is given text to filter. */
  searches: flag,
  /** It sleeps or watches. */
  waits: flag,
  /** It asks for a state that changes by itself, so that to repeat it is no loop. */
  polls: flag,
  /** It takes the same wherever it stands: in a loop, a pipe or a subshell. */
  repeatable: flag,
  /** It makes a link, after which a path may lead anywhere. */
  links: flag,
  /** It changes a repository's index, refs or remotes, and no file of the working tree. */
  leavesFiles: flag,
  /** Of a git command that changes something: the later losses that it cannot add to. Left out, it may add to any. */
  spares: v.optional(v.array(v.picklist(["files", "branches", "changes"]))),
});

const spelling = v.strictObject({
  aliases: text,
  /** Short flags whose optional value follows without a space. */
  glued: text,
  /** Long flags have one dash, so there are no bundles. */
  oneDash: flag,
  /** It takes `--har` for `--hard`. */
  abbreviates: flag,
  caseless: flag,
  /** Any long flag may be followed by `true` or `false`. */
  takesBooleans: flag,
});

/**
 * What a checker's flags mean. They pick tests by name or by path, or narrow them otherwise: `limits` with a value, and
 * `subsets` without. `values` and `switches` narrow nothing. Its operands are paths, unless `operands` says otherwise.
 */
const checkFlags = v.strictObject({
  names: text,
  paths: text,
  limits: text,
  subsets: text,
  values: text,
  switches: text,
  operands: oneOf("names", "tasks"),
});

const family = v.strictObject({
  programs: table(spelling),
  /** The flags that take a value. A key of several words holds from that subcommand on, in place of the program's own. */
  valued: table(v.string()),
  /** By pattern, as `pattern.ts` reads them: the id of the rule that it fires. `\uFDD0` is text that another command prints. */
  rules: table(v.string()),
  /** By pattern too. Rules come first. */
  forms: table(form),
  scope: table(checkFlags),
  /** By command: its outcome, and then its effects. The tests run each. */
  examples: v.record(v.string(), v.string()),
});

export type Form = v.InferOutput<typeof form>;
export type Spelling = v.InferOutput<typeof spelling>;
export type FlagRole = Exclude<keyof v.InferOutput<typeof checkFlags>, "operands">;
export type Family = v.InferOutput<typeof family>;
export const FAMILY: typeof family = family;
