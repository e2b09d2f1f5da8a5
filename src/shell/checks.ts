// Which checks a program makes: of what kind, and on what part of the project.
import { posix } from "node:path";
import type { CheckEffect } from "./effects.ts";
import { restFor } from "./forms.ts";
import type { Invocation } from "./invocation.ts";
import { SHELL_LIMITS } from "./limits.ts";
import { native } from "./links.ts";
import { listed } from "./marks.ts";
import { wordsIn } from "./names.ts";
import { ANY_PROGRAM, programNamed } from "./programs/catalogue.ts";
import type { FlagRole } from "./programs/schema.ts";

type Kind = CheckEffect["of"];
type Named = Pick<CheckEffect, "of" | "names" | "isGuess">;

const EVERY_KIND: readonly Kind[] = ["test", "types", "lint", "build"];
const TASK_WORDS: readonly [Kind, string[]][] = [
  ["types", listed("typecheck typechecks types type tsc mypy pyright")],
  ["lint", listed("lint linter eslint clippy vet rubocop biome ruff flake8 detekt ktlint spotless checkstyle")],
  ["build", listed("build compile assemble package classes")],
  ["test", listed("t test tests spec e2e unit integration coverage pytest vitest jest")],
];
const EVERYTHING = listed("ci verify validate precommit preflight");
/** A task that only looks after the checks, as `clean-test` does. */
const CHORES = listed("clean setup install prepare seed");
/** A task with one of these words tries nothing of the work. */
const UPKEEP = listed(
  "format fmt prettier fix generate gen codegen doc docs help list changeset version deploy release publish",
);
/** Words of a task's name that do not narrow it. */
const PLAIN = listed("t test tests spec lint build type types typecheck check all ci run fix coverage cov verbose sh");

const LOCAL_PATH = /^(?!.*node_modules)[\w.][\w./-]*\/[\w.-]+$/;
const IMPORTS_PROJECT =
  /\bfrom (?!pathlib|collections|datetime)[\w.]+ import\b|\bimport (?!os\.|xml\.|urllib\.|importlib\.)\w+\.\w|(?:require\(|import\(|from )["']\.{1,2}\//;
const LABEL_WORDS = 4;

function labelOf(words: readonly string[]): string {
  const end = words.findIndex((word) => !/^[\w.][\w./:@-]{0,60}$/.test(word));
  return words.slice(0, Math.min(end < 0 ? words.length : end, LABEL_WORDS)).join(" ");
}

/** The checks that a task's name promises. The rest of the name, as in `test:unit`, is the part that they cover. */
function checksNamed(task: string): Named[] {
  const words = wordsIn(task);
  const has = (wanted: readonly string[]): boolean => words.some((word) => wanted.includes(word));
  const guess = (kinds: readonly Kind[]): Named[] => kinds.map((of) => ({ of, names: [], isGuess: true }));
  if (has(CHORES)) return [];
  const [of] = TASK_WORDS.find(([, wanted]) => has(wanted)) ?? [];
  const part = words.filter((word) => !PLAIN.includes(word)).join("-");
  if (of) return [{ of, names: part ? [part] : [] }];
  if (has(EVERYTHING)) return guess(EVERY_KIND);
  if (has(["check", "checks"])) return guess(["types", "lint"]);
  if (task === "all") return guess(["build"]);
  return has(UPKEEP) ? [] : [{ of: "run", names: [] }];
}

/** A program may give a flag a meaning of its own. */
function roleOf(flag: string, program: string): FlagRole | undefined {
  const roleFor = (name: string) => programNamed(name)?.checkFlags.find(({ flags }) => flags.test(flag))?.role;
  return roleFor(program) ?? roleFor(ANY_PROGRAM);
}

/** Sorts a check's arguments by what they limit it to. */
function scopeOf(program: string, args: readonly string[]) {
  const scope = { operands: [] as string[], paths: [] as string[], names: [] as string[], limits: [] as string[] };
  for (let at = 0; at < Math.min(args.length, SHELL_LIMITS.checkWords); at++) {
    const word = args[at] ?? "";
    const [flag = "", attached] = word.split(/=(.*)/s);
    const role = word === "" ? "switches" : roleOf(flag, program);
    if (!role && !/^-|^\w+=|^[\d:]+$/.test(word)) scope.operands.push(word);
    if (role === "subsets") scope.limits.push(flag);
    if (!role || role === "subsets" || role === "switches") continue;

    const value = attached ?? (args[at + 1]?.startsWith("-") ? undefined : args[++at]);
    if (value === undefined) continue;
    if (role === "names") scope.names.push(...value.split(/\|| or /));
    if (role === "limits") scope.limits.push(`${flag} ${value}`);
    if (role === "paths" && !/^\d+$|tsconfig\.json$/.test(value)) scope.paths.push(...value.split(","));
  }
  return scope;
}

/** An operand as a path, in which a line or a parameter is a part of its file or test. */
function pathOf(operand: string, tool: string | undefined): string {
  if (/^(?:\.\/)?(?:tests?|specs?)\/?$|\.slnx?$/.test(operand)) return ".";
  const isModule = tool === "pytest" && /^\w+(?:\.\w+)+$/.test(operand) && !operand.endsWith(".py");
  if (isModule) return operand.replaceAll(".", "/");
  return operand
    .replace(/^\/\//, "")
    .replace(/(?:^|\/)(?:\.\.\.|[^/]*\*.*|[^/]+\.(?:cs|fs|vb)proj)$/, "")
    .replace(/\.py(?=$|::)/, "")
    .replace(/::|:(?=\d+$)|\[(?=[^/]*\]$)/g, "/");
}

/** Notes a check, narrowed by `args`. For a task, only the operands after its name can narrow it. */
export function noteCheck(call: Invocation, check: Named, args: readonly string[], tool?: string, task?: string): void {
  const { operands, paths, names, limits } = scopeOf(call.name, args);
  const afterTask = task === undefined ? 0 : operands.indexOf(task) + 1;
  const targets = operands.slice(afterTask).filter((word) => !call.tasks.has(word));
  const meaning = programNamed(call.name)?.checkOperands ?? "paths";
  if (meaning === "paths") paths.push(...targets);
  if (meaning === "names") names.push(...targets);
  // A name starts with the limits, so that a run with the same limits and no name is the wider one.
  const prefix = [...check.names, ...limits].join(" ");
  const prefixed = (names.length > 0 ? names : [""]).map((name) => `${prefix} ${name}`.trim());
  const spelled = task === undefined ? call.argv : operands.slice(0, afterTask);
  const locate = (path: string): string => native(call.resolve(pathOf(path, tool) || "."));
  call.does({
    kind: "check",
    ...check,
    label: labelOf([call.name, ...spelled.filter((word) => !word.startsWith("+"))]),
    tool,
    paths: paths.map(locate),
    names: prefixed.filter(Boolean),
  });
}

/** A script of the project's goes by its name. To run it, or a program that is not known, tries the work. */
function noteTrial(call: Invocation): void {
  const { name, argv, words, survey, own } = call;
  const interprets = own.takes === "code";
  const isScript = (word: string, at: number): boolean =>
    /^[\w./-]+\.\w{1,4}$/.test(word) || (at === 0 && LOCAL_PATH.test(word));
  const script = (interprets ? argv.find(isScript) : undefined) ?? LOCAL_PATH.exec(words[0] ?? "")?.[0];
  const imports = interprets && IMPORTS_PROJECT.test([...argv, call.stdin].join("\n"));
  const isStranger = survey.runs.at(-1) === own && !call.shell.knows(name) && !programNamed(name);
  if (script === undefined && !imports && !isStranger && call.form.checks !== "run") return;

  const named = script === undefined || own.isPreview ? [] : checksNamed(posix.parse(script).name);
  const label = labelOf([script ?? name]) || name;
  for (const check of named.length > 0 ? named : [{ of: "run" as const, names: [] }])
    call.does({ kind: "check", ...check, label, paths: [] });
}

/** Call it once the program has been judged, since its reader finds its tasks. */
export function noteChecksOf(call: Invocation): void {
  const { name, argv, own, tasks } = call;
  if (own.role === "wrapper" && !LOCAL_PATH.test(call.words[0] ?? "")) return;
  if (own.effects.some(({ kind }) => kind === "check")) return;
  const { checks, is } = call.form;
  const rest = restFor(call, "checks");
  const tool = call.fits.find((fit) => fit.form.checks)?.form.tool ?? call.form.tool;
  if (own.isPreview) noteTrial(call);
  else if (checks === "all") for (const of of EVERY_KIND) noteCheck(call, { of, names: [], isGuess: true }, rest, tool);
  else if (checks && checks !== "run") noteCheck(call, { of: checks, names: [] }, rest, tool ?? name);
  else if (tasks.size > 0)
    for (const task of tasks) for (const check of checksNamed(task)) noteCheck(call, check, argv, tool, task);
  else if (!checks && is === "checks") noteCheck(call, { of: "build", names: [] }, [], name);
  else noteTrial(call);
}
