// What a run asks of its program, beyond its effects. Modules ask here, and know no program's flags.
import type { Run } from "./effects.ts";

/** In a flag, a variable or a tool's input, however it is spelled. */
export const DRY_RUN: RegExp = /dry[-_]?run(?!\w*"?[=:](?:false|0))/i;
/** The end of a task's, a subcommand's or a tool's name. */
export const PREVIEW_NAME: RegExp = /(?:^|\w[:_-])(?:plan|preview|diff)$/i;

/** The patterns of the commands that push or commit. As with a built-in rule, a dry run fits none. */
export const GIT_ACTS: Readonly<Record<"push" | "commit", readonly string[]>> = {
  push: ["git push !-n|--dry-run", "git subtree push", "git send-pack"],
  commit: ["git commit !--dry-run", "git cherry-pick|revert !-n|--no-commit|--abort|--quit", "git am !--abort|--quit"],
};

/** Whether a name or a setting says that it only shows what it would do. Nothing vouches for that. */
export function soundsLikePreview({ argv, input = "", variables }: Run): boolean {
  const settings = [...variables].map(([name, values]) => `${name}=${values.join(" ")}`);
  const isNamed = argv.some((word) => PREVIEW_NAME.test(word) && !/\s/.test(word));
  return isNamed || DRY_RUN.test([...argv, input, ...settings].join("\n"));
}

/** The files that it prints. One may come by a redirect too, as in `cat < a.py`. Undefined for another kind of run. */
export function filesPrintedBy({ argv: [program, ...words], effects }: Run): string[] | undefined {
  const printsFiles = program === "<" || effects.some((effect) => effect.kind === "show" && effect.what === "files");
  return printsFiles ? words.filter((word) => !/^[-+]|^\d+$/.test(word)) : undefined;
}

/** The values of the flags, settings and variables whose names say where a program connects. */
export function addressesSetBy(words: readonly string[], variables: Run["variables"]): string[] {
  const ofWords = words.map((word) => word.split(/=(.*)/s));
  const ofVariables = [...variables].map((pair) => pair.flat());
  return [...ofWords, ...ofVariables]
    .filter(([name = ""]) => /(?:registry|index_url|index|proxy|mirror|host|endpoint)$/i.test(name))
    .flatMap(([, value = ""]) => value.split(/[\s,|]/));
}

export function isQuiet({ argv }: Run): boolean {
  return argv.some((word) => /^(?:-q\w*|--quiet)$/.test(word));
}

/** Whether it makes a second file beside the one that it names, as `sed -i.bak` and `gzip` do. */
export function makesTwin({ argv }: Run): boolean {
  return argv.some((word) => /^-i.|zip2?$|xz$|^zstd$|^--backup/.test(word));
}

/** The two sides of its first `s/pattern/replacement/`. */
export function substitutionOf({ argv }: Pick<Run, "argv">): {
  pattern?: string | undefined;
  replacement?: string | undefined;
} {
  const [, , pattern, replacement] = /\bs([/|#])(.{0,200}?)\1(.{0,200}?)\1/.exec(argv.join(" ")) ?? [];
  return { pattern, replacement };
}

/** Whether a run may make another one work on other files than it seems to. */
export function misleads({ argv: [program, ...words], role, isGuess }: Run): boolean {
  // These only hand paths on, but with these flags the paths may lead anywhere.
  if (program === "find" || program === "xargs") return words.some((word) => ["-L", "-H", "-follow"].includes(word));
  // A new shell lacks the variables that were not exported.
  const isShell = program === "sh" && /^-[eux]*c$/.test(words[0] ?? "");
  const isPlainShell = isShell && !/[$\ufdd0-\ufdd4]/.test(words.join());
  return (role === "wrapper" && !isPlainShell) || isGuess;
}

/** Whether a path goes down and then up again, which after a link leads somewhere else. */
export function climbsBack({ words }: Run): boolean {
  return words.some((word) => /[^./]\/\.\.(?:\/|$)/.test(word));
}

/** Whether a search looks for the lines of a failure. */
export function seeksFailures({ argv }: Run): boolean {
  return /fail|error|✗|×|not ok/i.test(argv.join(" "));
}

export function runsUndo({ argv: [program, verb] }: Run): boolean {
  return program === "pi-jev" && (verb === "undo" || verb === "redo");
}

/** The arguments that may name a file: no ref of git's, and no text that is written for people. */
function namingWordsOf({ words, argv, parts }: Run): readonly string[] {
  if (argv[0] === "git" && words.some((word) => /^(fetch|tag|branch)$/.test(word))) return [];
  // A command that could not be parsed is one word.
  if (parts.some((part) => part.words.length === 0)) return words;
  return words.slice(1).filter((_, before) => !/^--(message|title|body|notes|description)$/.test(words[before] ?? ""));
}

/** What could be a path in a text that may be code: all of it, and each piece between quotes, spaces and operators. */
export function namesIn(text: string): string[] {
  return [text, ...text.split(/[\s"'`=,;:|&<>()]+/)];
}

export function namesGivenTo(run: Run): string[] {
  return namingWordsOf(run).flatMap(namesIn);
}

/** Each word, and each piece of a word or of its input that could be a path or a glob. */
export function pathsMentionedBy({ words, input = "" }: Run): string[] {
  const text = [...words, input].join(" ");
  return words.concat(text.match(/[\w.~/*?-]+/g) ?? []);
}
