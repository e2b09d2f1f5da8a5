// Judges one program: by the rule packs, by its reader if it has one, and else by its forms in `programs/data`.
import { noteChecksOf } from "./checks.ts";
import { applyCustomRules } from "./custom.ts";
import { flagDestroying } from "./destroying.ts";
import type { Run } from "./effects.ts";
import { interpreterOf, textOf } from "./follow.ts";
import { applyForms, isRehearsal, noteContacts } from "./forms.ts";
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
import { DATABASES, flagStatements } from "./programs/databases.ts";
import { FILES } from "./programs/files.ts";
import { FINDERS } from "./programs/finders.ts";
import { GIT } from "./programs/git.ts";
import { noteGitEffects } from "./programs/git-effects.ts";
import { INTERPRETERS } from "./programs/interpreters.ts";
import { NETWORK } from "./programs/network.ts";
import { RUNNERS } from "./programs/runners.ts";
import { TASKS } from "./programs/tasks.ts";
import { TEXT } from "./programs/text.ts";
import { WRAPPERS } from "./programs/wrappers.ts";
import type { Scope } from "./scope.ts";
import { checkSideEffects } from "./side-effects.ts";
import { isStop } from "./survey.ts";
import { holdsPublicKey, isWorkplace } from "./touches.ts";
import type { Walker } from "./walk.ts";

const READERS = new Map<string, Reader>(
  [BUILTINS, WRAPPERS, RUNNERS, TASKS, CONTAINERS, INTERPRETERS, FILES, FINDERS, TEXT, NETWORK, DATABASES, GIT]
    .flatMap((readers) => Object.entries(readers))
    .flatMap(([names, reader]) => listed(names).map((name) => [name, reader] as const)),
);

const INSTALLED = /^(\/usr(\/local)?|\/opt\/homebrew)?\/s?bin\/[^/]+$/;
const PROJECT_TOOL =
  /(^|\/)(node_modules\/\.bin|\.?venv\/bin|vendor\/bin)\/[^/]+$|^(\.\/)?(gradlew|mvnw|manage\.py|artisan|bin\/(rails|rake|rspec|rubocop|console|phpunit))$/;
/** Flags that name a key for the program's own use. */
const USES_KEY = /^(-i|--?(kubeconfig|env-file|identity.*|key|private-key|key-file|cert|cacert|ssh-key.*))$/;

export function isKnown(program: string): boolean {
  const [name = ""] = usualWords([program]);
  const hasRoutineForm = programNamed(name)?.forms.some(({ form }) => form.is) ?? false;
  return READERS.has(name) || rulesFor(name).length > 0 || hasRoutineForm;
}

function pathArguments({ name, argv, verb }: Invocation): string[] {
  // Their arguments are messages and patterns, and git keeps to its repository.
  if (name === "git" && /^(commit|log|grep|tag|stash|notes|worktree)$/.test(verb)) return [];
  return argv
    .filter((word, at) => !USES_KEY.test(argv[at - 1] ?? "") && !USES_KEY.test(word.split("=", 1)[0] as string))
    .map((word) => word.replace(/^(-[\w-]+=|-[a-zA-Z](?=\/)|\w+=)?(@|fileb?:\/\/)?/, ""))
    .filter((word) =>
      /^([A-Za-z]:[\\/]|\/(?!\/[\w/]*(\.\.\.|:))|\.\.(\/|$))|\/\.\.(\/|$)|(^|\/)\.(git|pi|husky)\//.test(word),
    );
}

function checkCredentials(call: Invocation): void {
  const isCredential = (path: string): boolean =>
    call.classOf(path) === "credentials" && !isPublic(path) && !holdsPublicKey(call, path);
  if (pathArguments(call).some((path) => isCredential(call.resolve(path)))) call.flag("secrets.read");
}

/** True if any rule has spoken. */
function applyRules(call: Invocation, lenient: boolean): boolean {
  const fired = rulesFor(call.name).filter(({ pattern }) => matches(pattern, call.args, lenient));
  if (fired.length === 0) return false;
  for (const id of new Set(fired.map((each) => each.id))) {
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

function applyRoutine(call: Invocation): string {
  const { name, args, scope, survey } = call;
  const kind = call.form.is;
  if (kind === undefined) {
    if (!applyRules(call, true)) call.unknown();
    flagStatements(call);
    const mayWrap = !isKnown(name) || call.form.wraps;
    if (mayWrap && !lookBehind(call)) flagByCommand(call, [name, ...args.operands]);
    if (!isKnown(name) && !call.words[0]?.includes("/")) survey.traits.relays = true;
    return call.output;
  }
  const inPlace = (path: string): boolean => isWorkplace(call.resolve(path), survey.place);
  if (kind === "checks") survey.traits.checks = true;
  if (args.doubtful.has(0) && rulesFor(name).some(({ pattern }) => matches(pattern, args, true))) return call.unknown();
  if ((kind === "checks" || kind === "works") && !scope.foreign && ![".", ...pathArguments(call)].every(inPlace))
    return call.unknown("outside-project");
  const output = call.routineIfResolved(kind === "measures" ? "reads" : kind);
  return kind === "measures" ? PLAIN : output;
}

function judge(call: Invocation): string {
  const { name, words, args, survey } = call;
  const program = words[0] as string;
  if (isUnsure(program)) {
    call.checkOrigin(program);
    lookBehind(call);
    return call.output;
  }
  if (program.includes("/") && !INSTALLED.test(program)) {
    survey.traits.readOnly = false;
    const isTool = PROJECT_TOOL.test(program) && isWorkplace(call.resolve(program), survey.place);
    const code = isTool && !survey.files.has(call.resolve(program)) ? undefined : textOf(call, program);
    if (code !== undefined) {
      const output = call.run([interpreterOf(code) ?? "sh", ...words]);
      // A script may stand in for a program that has rules of its own.
      applyRules(call, false);
      return output;
    }
    if (!isTool) call.unknown("unseen-code");
  }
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
  const read = READERS.get(name)?.(call);
  if (name === "git" || fired) noteGitEffects(call, firstPart);
  if (read === undefined) checkCredentials(call);
  const output = read ?? (fired ? call.output : applyRoutine(call));
  const secret = survey.parts.at(-1)?.rule === "secrets.print" && fired ? SECRET : "";
  // `eval "$(aws configure export-credentials)"` is the client's own text, not a download.
  const downloads =
    call.form.fetches &&
    !secret &&
    (!/^(aws|gcloud|az)$/.test(name) || args.operands.some((word) => /^(s3|gs):/.test(word)));
  return downloads ? derived(output, FETCHED) : output + secret;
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
