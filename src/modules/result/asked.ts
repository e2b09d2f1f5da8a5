// Tells output that the agent asked to see from a log that a command happened to print.

import { accessOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";

/** `content` is a file, a range, a diff or a search. A `listing` is often only the coda of a build. */
type View = "content" | "listing" | "log";

const named = (names: string): ReadonlySet<string> => new Set(names.split(" "));

const PRINTERS = named(
  "cat nl bat batcat tac less more zcat xxd hexdump od get-content gc cut sort column pr strings pdftotext xmllint",
);
const RANGES = named("head tail");
const SEARCHES = named("grep egrep fgrep zgrep rg ag ack ast-grep select-string findstr");
const QUERIES = named(
  "jq yq awk gawk diff colordiff difft comm man javap objdump nm readelf psql mysql sqlite3 duckdb",
);
const LISTINGS = named("ls find fd fdfind tree eza du wc dir get-childitem printenv");
const VERSION_CONTROL = named("git hg jj svn p4 gh glab");
const SHOWS_CONTENT = named("diff show blame annotate grep cat cat-file range-diff format-patch log view api");
const SHOWS_LISTING = named("status ls-files ls-tree shortlog reflog branch tag list config");
/** Options of git and gh that take the next word as their value. */
const TAKES_VALUE = named("-C -c -R --repo --git-dir --work-tree");

/** Commands of other tools that print documentation, a definition or a list, each matched from its first word. */
const LOOK_UPS: readonly RegExp[] = [
  /(?:^| )--help$|^\S+ (?:-h$|help\b)|^(?:go doc|pydoc|json\.tool|ri|perldoc|cargo expand)\b/,
  /^(?:kubectl|oc) (?:\S+ ){0,4}(?:get|describe|diff|explain)\b|^helm (?:template|get|show)\b|^(?:terraform|tofu) (?:show|state|output)\b/,
  /^docker (?:\S+ )?(?:inspect|config)\b|^unzip -[a-z]*[pl]|^(?:tar|jar) -?[a-zA-Z]{0,3}[tO][a-zA-Z]{0,3} /,
  /^(?:npm|pnpm|yarn|pip3?|uv|cargo|go|gem|bundle|composer) (?:pip )?(?:ls|list|tree|freeze|why|show)\b/,
  /^(?:mvn|gradle)w? .*\bdependenc(?:y:tree|ies)\b|\b(?:rails routes|artisan route:list)\b| --(?:diff|collect-only)\b|^gofmt -d/,
];
/** Code on the command line that prints a file which it reads. */
const PRINTS_FILE =
  /\b(?:print|console\.log|puts)\b.{0,80}(?:\bopen\(|\.read_text\(|\breadFileSync\(|\bFile\.read\b)|\bperl -ne\b/;
/** `cat < a.py` and `head < a.py`, in which the file is no operand. */
const FROM_REDIRECT = /^(?:cat|head|tail|nl)\b[^|;&<]{0,40}< ?([^\s<(]+)$/;

const LOG_EXTENSION = /\.(?:log|out|output|err)(?:\.\d+)?(?:\.gz)?$/i;
const LOG_AS_TEXT = /(?:^|[/_.-])(?:logs?|output|stdout|stderr)(?:[_.-][^/]*)?\.(?:txt|jsonl)$/i;
const IN_LOG_FOLDER = /^\/var\/log\/|(?:^|\/)logs?\/[^/.]+(?:\.txt|\.jsonl)?$/;

const DIFF = /^(?:diff --git |Diff in \S+:|--- .*\n\+\+\+ .*\n@@ )/m;
const MARKDOWN = /^(?:#{1,4} \S|```)/;
const CODE = /[;{}]$|^\s*(?:import|from|def|class|func|fn|return|const|let)\b|^\s*"[^"]+": /;
const JSON_RECORD = /^\{"/;
const TIMESTAMPED = /^(?:\W{0,2}|\{.{0,40}")(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d/;
const LOOK_UP_WORDS = 12;
const LEAST_MARKDOWN_LINES = 3;
const LEAST_CODE_SHARE = 0.25;
const LEAST_TIMESTAMPED_SHARE = 0.6;

function isLogFile(path: string): boolean {
  return LOG_EXTENSION.test(path) || LOG_AS_TEXT.test(path) || IN_LOG_FOLDER.test(path);
}

function versionControlView(args: readonly string[], operands: readonly string[]): View | undefined {
  if (args.some((arg) => /^--log(?:-failed)?$/.test(arg))) return "log";
  // `git stash show` and `gh pr diff` name their verb second.
  const verbs = operands.slice(0, 2);
  if (verbs.some((verb) => SHOWS_CONTENT.has(verb))) return "content";
  return verbs.some((verb) => SHOWS_LISTING.has(verb)) ? "listing" : undefined;
}

/** Undefined for a program that does work, or only passes on what another one printed. */
function viewOf([path = "", ...args]: readonly string[], looksLikeLog: boolean): View | undefined {
  const program = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
  const operands = args.filter((arg) => !/^[-+]|^\d+$/.test(arg));
  const hasFlag = (flag: RegExp): boolean => args.some((arg) => flag.test(arg));
  if (PRINTERS.has(program) && operands.length > 0)
    return looksLikeLog || operands.every(isLogFile) ? "log" : "content";
  if (RANGES.has(program) && operands.length > 0) return hasFlag(/^-[fF]$|^--follow/) ? "log" : "content";
  if (program === "sed") {
    const printsRange = hasFlag(/^-[a-zA-Z]*n|^--quiet/) || operands.length > 1;
    return printsRange && !hasFlag(/^-i|^--in-place/) ? "content" : undefined;
  }
  // A log with some lines taken out is still a log.
  if (SEARCHES.has(program) && hasFlag(/^-[a-zA-Z]*q|^--quiet/)) return undefined;
  if (SEARCHES.has(program)) return hasFlag(/^-[a-zA-Z]*v/) && operands.length < 2 ? undefined : "content";
  if (QUERIES.has(program)) return "content";
  if (LISTINGS.has(program)) return "listing";
  const start = [program, ...args.slice(0, LOOK_UP_WORDS)].join(" ");
  if (LOOK_UPS.some((pattern) => pattern.test(start))) return "content";
  if (!VERSION_CONTROL.has(program)) return undefined;
  const words = args.filter((arg, at) => !arg.startsWith("-") && !TAKES_VALUE.has(args[at - 1] ?? ""));
  return versionControlView(args, words);
}

function shareOf(lines: readonly string[], matches: (line: string) => boolean): number {
  return lines.filter(matches).length / Math.max(1, lines.length);
}

/** Whether it reads as source or as a report, whatever printed it. */
function isDocument(lines: readonly string[]): boolean {
  if (lines.filter((line) => MARKDOWN.test(line)).length >= LEAST_MARKDOWN_LINES) return true;
  const isCode = (line: string): boolean => CODE.test(line) && !JSON_RECORD.test(line) && !TIMESTAMPED.test(line);
  return shareOf(lines, isCode) >= LEAST_CODE_SHARE;
}

/** Whether a result is a file, a range, a diff, a search or a listing that the call asks for, and not a log. */
export function isAskedFor(call: ToolCall, text: string, isError: boolean, place: Place): boolean {
  const access = accessOf(call);
  if (access) return access === "read";
  const sample = text.slice(0, LIMITS.shapeChars);
  const lines = sample
    .split("\n")
    .map((line) => line.trimEnd())
    .filter((line) => line !== "");
  const reading = readCall(call, place);
  if (reading?.command === undefined) return !isError && (DIFF.test(sample) || isDocument(lines));

  const { command, parts, traits } = reading;
  const looksLikeLog = shareOf(lines, (line) => TIMESTAMPED.test(line)) >= LEAST_TIMESTAMPED_SHARE;
  const views = new Set(parts.map(({ words }) => viewOf(words, looksLikeLog)));
  const [, redirected] = FROM_REDIRECT.exec(command.trim()) ?? [];
  if (redirected !== undefined) views.add(viewOf(["cat", redirected], looksLikeLog));
  if (PRINTS_FILE.test(command) && !looksLikeLog) return true;
  if (views.has("content")) return true;
  // A formatter's check prints only a diff, where a runner prints one among its failures.
  if (traits.checks) return !views.has("log") && sample.search(DIFF) === 0;
  if (views.has("log")) return false;
  return views.has("listing") || DIFF.test(sample) || (!isError && isDocument(lines));
}
