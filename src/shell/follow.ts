// Follows a command into the script that it runs. Content decides, and the name counts only where content leaves a doubt.
import { posix } from "node:path";
import type { Part } from "./analysis.ts";
import { effectsOf } from "./effects.ts";
import type { Invocation } from "./invocation.ts";
import { UNREAD_RULE } from "./limits.ts";
import { isUnsure, listed, SECRET, UNSURE } from "./marks.ts";
import { flagByCommand, flagByName, judgeByName, noteChecks } from "./names.ts";
import { classOf } from "./paths.ts";
import { rulesFor, usualWords } from "./programs/catalogue.ts";
import type { Task, TaskQuery } from "./project.ts";
import { RULES } from "./rules/index.ts";
import { type Scope, withVariable } from "./scope.ts";
import { isStop, type Survey } from "./survey.ts";

/** Doubts which say only that the rules could not see. */
const UNSEEN = /^(unknown|unseen-code|unresolved|unparsed|environment)$/;
/** Installed code and tools' own folders, which are not the user's scripts. */
const INSTALLED = /\/(node_modules|\.?venv|site-packages|vendor)\/|\/(gradlew|mvnw)$/;
/** Programs that have rules for a few subcommands, and are otherwise plain build tools. */
const BUILD_TOOL = /^(npm|pnpm|yarn|bun|deno|go|cargo|uv|poetry|pip|dotnet|cmake|gradle|mvn|composer|changeset)$/;

/**
 * A name cannot vouch for a program that can do harm, such as `git push` in a script called `lint`, nor for the
 * deletion of a path that is not known.
 */
function yieldsToName({ outcome, rule, words }: Part, survey: Survey): boolean {
  if (outcome !== "unknown" || !UNSEEN.test(rule)) return false;
  const own = survey.runs.filter((run) => run.words === words);
  if (effectsOf(own, "delete", "erase").some(({ path }) => isUnsure(path))) return false;
  const [program = ""] = usualWords(words);
  const canHarm = rulesFor(program).length > 0 || /^(curl|wget|psql|mysql|mongosh)$/.test(program);
  return rule !== "unknown" || !canHarm || BUILD_TOOL.test(program);
}

const isOpen = ({ outcome }: Part): boolean => outcome === "unknown";

/** Whether the parts from `first` on leave a doubt, and no rule has stopped any of them. */
function leavesDoubt(call: Invocation, first: number): boolean {
  const parts = call.survey.parts.slice(first);
  return parts.some(isOpen) && !parts.some(isStop);
}

function isReadable({ survey, scope }: Invocation, path: string): boolean {
  if (scope.foreign || isUnsure(path) || INSTALLED.test(path)) return false;
  if (survey.isInPrefix) return true;
  const kind = classOf(path, survey.place);
  return /^(project|generated|temp)$/.test(kind) || (kind === "home" && !path.includes("/."));
}

/** The text that a file will hold when the command gets to it. */
export function textOf(call: Invocation, file: string): string | undefined {
  const path = call.resolve(file);
  const { files, project } = call.survey;
  if (files.has(path) || !isReadable(call, path)) return files.get(path);
  if (project.isTooLarge(path)) call.survey.unread(call.words, path);
  return project.read(path);
}

/** Judges the code in a file, or on standard input, with `judge`. Code that cannot be read comes as a mark. */
export function followFile(call: Invocation, file: string | undefined, judge: (code: string) => string): string {
  const { survey } = call;
  const known = call.codeIn(file);
  if (file === undefined || /^-$|^\/dev\//.test(file)) return judge(known);
  const text = textOf(call, file);
  if (text === undefined || text.includes(SECRET)) return judge(known);
  const path = call.resolve(file);
  if (survey.edited.has(path)) call.unknown("unseen-code");
  call.routine("works");
  return survey.inScript({ file: path, text }, call.words, () => judge(text)) ?? UNSURE;
}

/** Judges code on standard input. Where that is not known, it may be the file that was read last. */
export function followInput(call: Invocation, judge: (code: string) => string): string {
  const { reads, readsBeforePipe } = call.survey;
  const isFromFile = call.stdin === UNSURE && reads.length !== readsBeforePipe;
  const file = isFromFile ? reads.at(-1) : undefined;
  if (file !== undefined && textOf(call, file) !== undefined) followFile(call, file, judge);
  return judge(call.codeIn());
}

/** As `followFile`, for a script that is run with these operands, of which the first names it. */
export function followScript(call: Invocation, operands: readonly string[], judge: (code: string) => string): string {
  const first = call.survey.parts.length;
  const output = followFile(call, operands[0], judge);
  if (leavesDoubt(call, first)) flagByCommand(call, operands);
  return output;
}

/** The program that a `#!` line names, with its flags left out. */
export function interpreterOf(code: string): string | undefined {
  if (!code.startsWith("#!")) return undefined;
  const [line = ""] = code.slice(2, 200).split("\n");
  const words = listed(line).map((word) => posix.basename(word));
  const program = words.find((word) => !/^(env|npx|uv|run|-.*|\w+=.*)$/.test(word));
  if (program !== undefined && program !== "bun") return program;
  return words.includes("uv") ? "python" : "node";
}

/** A new process has the variables, and none of the functions. */
export function scriptScope(scope: Scope, path: string, args: readonly string[]): Scope {
  const named = withVariable(withVariable(scope, "0", [path]), "BASH_SOURCE", [path]);
  return { ...withVariable(named, "@", args), functions: new Map(), aliases: undefined, uncheckedCd: false };
}

/** A runner's variable may hold a command's output. What stays unknown of it may be empty, as in the shell. */
function expanded(call: Invocation, written: string, scope: Scope, isUsed: boolean): string {
  const outputOf = (_: string, code: string): string => call.script(code, scope).output.trimEnd();
  const value = isUsed ? written.replace(/\$\(([^()]*)\)/g, outputOf) : written;
  return /\$[({]/.test(value) ? UNSURE : value;
}

function runTask(call: Invocation, { file, name, folder, commands, environment = {}, args = [] }: Task): void {
  const { survey } = call;
  let scope = { ...scriptScope(call.scope, file, args), cwd: folder };
  const text = commands.join("\n");
  if (survey.edited.has(file) || /[\0\ufdd0-\ufdd3]/.test(text)) call.unknown("not-modelled");
  survey.inScript({ file, task: name, text }, call.words, () => {
    for (const [key, value] of Object.entries(environment))
      scope = withVariable(scope, key, [expanded(call, value, scope, text.includes(key))]);
    for (const code of commands.filter((each) => each !== UNSURE)) {
      const interpreter = interpreterOf(code) ?? "sh";
      if (usualWords([interpreter])[0] === "sh") call.script(code, scope);
      else call.run([interpreter, "-"], scope, code.slice(code.indexOf("\n") + 1));
    }
  });
}

/** Judges the scripts that a command runs on the side, such as `postinstall`, for what they would destroy and no more. */
export function followHooks(call: Invocation, request: Partial<TaskQuery>, names: readonly string[]): void {
  const first = call.survey.parts.length;
  const tasks = names.flatMap((name) => findTasks(call, { runner: "package", ...request, name }) ?? []);
  for (const task of tasks) call.survey.within({ isGuess: true }, () => runTask(call, task));
  call.survey.keepParts(first, ({ rule }) => rule === UNREAD_RULE || RULES.get(rule)?.destructive === true);
}

/** Judges what a runner runs even in a dry run. */
export function judgeDryRun(call: Invocation, names: readonly string[], request: Omit<TaskRequest, "name">): string {
  for (const name of names.length > 0 ? names : [undefined])
    for (const task of findTasks(call, { ...request, name, isDryRun: true }) ?? []) runTask(call, task);
  return call.routine("rehearses");
}

export type TaskRequest = Pick<TaskQuery, "runner" | "name"> & Partial<TaskQuery>;

export function findTasks({ survey, scope, words }: Invocation, request: TaskRequest): Task[] | undefined {
  const environment = new Map<string, string>();
  for (const [name, values] of scope.variables) environment.set(name, values.join(" "));
  const query = { folder: scope.cwd, args: [], overrides: new Map(), environment, ...request };
  const where = [query.folder, query.file, query.name, ...(query.workspaces ?? [])].join("");
  const tasks = scope.foreign || isUnsure(where) ? undefined : survey.project.tasks(query, survey.files);
  if (tasks !== "too-large") return tasks;
  survey.unread(words);
  return undefined;
}

/** Judges a task by what it holds, and by `name` where that is not enough. False if all of its programs are known. */
export function judgeTask(call: Invocation, name: string, tasks: readonly Task[] | undefined): boolean {
  call.own.task = name;
  call.tasks.add(name);
  if (!tasks) {
    judgeByName(call, name);
    return true;
  }
  const { parts } = call.survey;
  const first = parts.length;
  noteChecks(call, name);
  call.routine("works");
  for (const task of tasks) {
    const own = parts.length;
    runTask(call, task);
    // A prerequisite that is a file is named for what it makes, not for what it does.
    if (task.name !== name && !/[./]/.test(task.name) && leavesDoubt(call, own)) flagByName(call, task.name);
  }
  if (!leavesDoubt(call, first)) return false;
  const runsUnknown = parts.slice(first).some((part) => isOpen(part) && part.rule !== "not-modelled");
  call.survey.keepParts(first, (part) => !yieldsToName(part, call.survey));
  judgeByName(call, name);
  return runsUnknown || tasks.every(({ commands }) => commands.join() === UNSURE);
}
