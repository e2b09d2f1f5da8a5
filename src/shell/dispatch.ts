// Judges one program: by its rules in `programs/data`, by its reader if it has one, and else by its forms there.
import { noteChecksOf } from "./checks.ts";
import { applyCustomRules } from "./custom.ts";
import { flagDestroying } from "./destroying.ts";
import type { Run } from "./effects.ts";
import { interpreterOf, textOf } from "./follow.ts";
import { applyForms, isRehearsal, noteContacts, patternFor } from "./forms.ts";
import { type Ending, Invocation, type Reader } from "./invocation.ts";
import { PastLimit, SHELL_LIMITS } from "./limits.ts";
import { native } from "./links.ts";
import { asksForHelp, onlyLooks } from "./looking.ts";
import { derived, FETCHED, isUnsure, listed, PLAIN, SECRET } from "./marks.ts";
import { flagByCommand } from "./names.ts";
import { isPublic } from "./paths.ts";
import { matches } from "./pattern.ts";
import { followProcesses } from "./processes.ts";
import { BUILTINS } from "./programs/builtins.ts";
import { programNamed, rulesFor, usualWords } from "./programs/catalogue.ts";
import { CONTAINERS } from "./programs/containers.ts";
import { DATABASES, flagStatements, runStatements } from "./programs/databases.ts";
import { FILES } from "./programs/files.ts";
import { FINDERS } from "./programs/finders.ts";
import { GIT } from "./programs/git.ts";
import { noteGitEffects } from "./programs/git-effects.ts";
import { INTERPRETERS } from "./programs/interpreters.ts";
import { NETWORK } from "./programs/network.ts";
import { RUNNERS, runTool } from "./programs/runners.ts";
import { TASKS } from "./programs/tasks.ts";
import { filter, TEXT } from "./programs/text.ts";
import { WRAPPERS } from "./programs/wrappers.ts";
import type { Scope } from "./scope.ts";
import { checkSideEffects } from "./side-effects.ts";
import { isStop } from "./survey.ts";
import { holdsPublicKey } from "./touches.ts";
import type { Walker } from "./walk.ts";

const READERS = new Map<string, Reader>(
  [BUILTINS, WRAPPERS, RUNNERS, TASKS, CONTAINERS, INTERPRETERS, FILES, FINDERS, TEXT, NETWORK, DATABASES, GIT]
    .flatMap(Object.entries)
    .flatMap(([names, reader]) => listed(names).map((name) => [name, reader] as const)),
);

const INSTALLED = /^(\/usr(\/local)?|\/opt\/homebrew)?\/s?bin\/[^/]+$/;
const PROJECT_TOOL =
  /(^|\/)(node_modules\/\.bin|\.?venv\/bin|vendor\/bin)\/[^/]+$|^(\.\/)?(gradlew|mvnw|manage\.py|artisan|bin\/(rails|rake|rspec|rubocop|console|phpunit))$/;
/** Flags that name a key for the program's own use. */
const USES_KEY = /^(-i|--?(kubeconfig|env-file|identity.*|key|private-key|key-file|cert|cacert|ssh-key.*))(=|$)/;
/** As in `--out=/a`, `-o/a`, `key=@/a` and `file:///a`. */
const BEFORE_PATH = /^(-[\w-]+=|-[a-zA-Z](?=\/)|\w+=)?(@|fileb?:\/\/)?/;
/** A path that is absolute, goes up, or enters a folder of settings. Bazel's `//a:b` is none. */
const LEAVES_PROJECT = /^([A-Za-z]:[\\/]|\/(?!\/[\w/]*(\.\.\.|:))|\.\.(\/|$))|\/\.\.(\/|$)|(^|\/)\.(git|pi|husky)\//;

export function isKnown(program: string): boolean {
  const [name = ""] = usualWords([program]);
  if (READERS.has(name) || rulesFor(name).length > 0) return true;
  const forms = programNamed(name)?.forms ?? [];
  return forms.some(({ form }) => form.is ?? form.starts ?? form.filters ?? form.sql);
}

function pathArguments({ name, argv, verb }: Invocation): string[] {
  // Their arguments are messages and patterns, and git keeps to its repository.
  if (name === "git" && /^(commit|log|grep|tag|stash|notes|worktree)$/.test(verb)) return [];
  return argv
    .filter((_, at) => !USES_KEY.test(argv[at - 1] ?? ""))
    .filter((word) => !USES_KEY.test(word))
    .map((word) => word.replace(BEFORE_PATH, ""))
    .filter((word) => LEAVES_PROJECT.test(word));
}

function checkCredentials(call: Invocation): void {
  const isCredential = (path: string): boolean =>
    call.classOf(path) === "credentials" && !isPublic(path) && !holdsPublicKey(call, path);
  const paths = pathArguments(call).map((path) => call.resolve(path));
  if (paths.some(isCredential)) call.flag("secrets.read");
}

function rulesFired({ name, args }: Invocation, lenient: boolean): string[] {
  const fired = rulesFor(name).filter(({ pattern }) => matches(pattern, args, lenient));
  return fired.map(({ id }) => id);
}

/** True if any rule has spoken. */
function applyRules(call: Invocation, lenient: boolean): boolean {
  const fired = rulesFired(call, lenient);
  if (fired.length === 0) return false;
  for (const id of new Set(fired)) {
    if (isRehearsal(call)) call.routineIfResolved("rehearses");
    else call.flag(id);
  }
  return true;
}

/** An unknown program may be a wrapper. Words that spell a known command are judged as one, and a quoted string is not. */
function lookBehind(call: Invocation): boolean {
  const { argv, survey } = call;
  // A wrapper's own options end at `--`, and a lone dot among them is a folder.
  const startsCommand = (word: string): boolean => /^(?!\.$)[\w./-]+$/.test(word) && isKnown(word);
  const afterDashes = argv.findIndex((word, at) => argv[at - 1] === "--" && startsCommand(word));
  const start = afterDashes < 0 ? argv.findIndex(startsCommand) : afterDashes;
  if (start < 0) return false;
  const parts = survey.parts.length;
  survey.within({ isGuess: true }, () => call.run(argv.slice(start)));
  survey.keepParts(parts, isStop);
  return true;
}

/** For a command that no rule, reader or routine form is about. */
function judgeUnlisted(call: Invocation): string {
  const { name, args } = call;
  if (!applyRules(call, true)) call.unknown();
  flagStatements(call);
  const isStranger = !isKnown(name);
  const mayWrap = isStranger || call.form.wraps;
  if (mayWrap && !lookBehind(call)) flagByCommand(call, [name, ...args.operands]);
  if (isStranger && !call.words[0]?.includes("/")) call.survey.traits.relays = true;
  return call.output;
}

function applyRoutine(call: Invocation): string {
  const { args, scope } = call;
  const kind = call.form.is;
  if (kind === undefined) return judgeUnlisted(call);
  if (kind === "checks") call.survey.traits.checks = true;
  // What seems to be its subcommand may be a flag's value, and the real one may have a rule.
  if (args.doubtful.has(0) && rulesFired(call, true).length > 0) return call.unknown();
  const works = (kind === "checks" || kind === "works") && !scope.foreign;
  const paths = works ? [".", ...pathArguments(call)] : [];
  if (!paths.every((path) => call.isWorkplace(path))) return call.unknown("outside-project");
  const output = call.routineIfResolved(kind === "measures" ? "reads" : kind);
  return kind === "measures" ? PLAIN : output;
}

/** Reads a kind of program that needs no reader of its own. */
function readByForm(call: Invocation): string | undefined {
  const { is, starts, filters, sql } = call.form;
  if (filters) return filter(call);
  if (sql) return runStatements(call);
  if (!starts) return undefined;
  const own = patternFor(call, "starts")?.steps.length ?? 0;
  if (is !== "reads") call.mayChange();
  return starts === "tool" ? runTool(call, own) : call.run(call.commandAfter(own));
}

/** Judges a program that is named by its path. Undefined unless that is a script, and can be read. */
function followPath(call: Invocation, program: string): string | undefined {
  call.mayChange();
  const isTool = PROJECT_TOOL.test(program) && call.isWorkplace(program);
  const isUntouched = !call.survey.files.has(call.resolve(program));
  const code = isTool && isUntouched ? undefined : textOf(call, program);
  if (code === undefined) {
    if (!isTool) call.unknown("unseen-code");
    return undefined;
  }
  const output = call.run([interpreterOf(code) ?? "sh", ...call.words]);
  // A script may stand in for a program that has rules of its own.
  applyRules(call, false);
  return output;
}

function downloads({ form, name, args }: Invocation): boolean {
  // `eval "$(aws configure export-credentials)"` is the client's own text, not a download.
  if (/^(aws|gcloud|az)$/.test(name)) return args.operands.some((word) => /^(s3|gs):/.test(word));
  return form.fetches === true;
}

function judge(call: Invocation): string {
  const { name, words, args, survey } = call;
  const program = words[0] as string;
  if (isUnsure(program)) {
    call.checkOrigin(program);
    lookBehind(call);
    return call.output;
  }
  const isPath = program.includes("/") && !INSTALLED.test(program);
  const ofScript = isPath ? followPath(call, program) : undefined;
  if (ofScript !== undefined) return ofScript;
  if (asksForHelp(call)) return call.routine(isKnown(name) && !args.operands.length ? "reads" : "rehearses");
  if (onlyLooks(call)) {
    noteContacts(call);
    return call.routineIfResolved("reads");
  }

  applyForms(call);
  checkSideEffects(call);
  followProcesses(call);
  const firstPart = survey.parts.length;
  const fired = applyRules(call, false);
  const read = READERS.get(name)?.(call) ?? readByForm(call);
  if (name === "git" || fired) noteGitEffects(call, firstPart);
  if (read === undefined) checkCredentials(call);
  const output = read ?? (fired ? call.output : applyRoutine(call));
  if (call.form.doubt) call.own.onlyReads = false;
  if (fired && survey.parts.at(-1)?.rule === "secrets.print") return output + SECRET;
  return downloads(call) ? derived(output, FETCHED) : output;
}

/** `started` are the runs that began while it was judged. */
function roleOf({ via, isGuess }: Run, started: readonly Run[]): Run["role"] {
  const programs = started.filter((run) => run.role !== "other" && run.isGuess === isGuess);
  if (programs.some((run) => run.via.length === via.length)) return "wrapper";
  return programs.length > 0 ? "runner" : "program";
}

export function judgeProgram(shell: Walker, words: readonly string[], scope: Scope, stdin?: string): Ending {
  if (words.length > SHELL_LIMITS.words) throw new PastLimit();
  const call = new Invocation(shell, words, scope, stdin);
  const first = shell.survey.parts.length;
  const earlier = shell.survey.runs.length;
  call.own.isPreview = isRehearsal(call) || call.form.previews === true;
  const output = shell.survey.within({ isPlain: false }, () => judge(call));
  call.own.cwd = native(call.scope.cwd);
  call.own.role = roleOf(call.own, shell.survey.runs.slice(earlier));
  flagDestroying(call, first);
  noteChecksOf(call);
  applyCustomRules(call, first);
  return { scopes: call.after, output };
}
