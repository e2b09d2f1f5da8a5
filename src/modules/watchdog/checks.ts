// Which checks a shell command runs: of what kind, and on what part of the project.
import { basename } from "node:path";
import type { CheckKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Analysis } from "../../shell/analysis.ts";
import { type Effect, effectsOf, type Run } from "../../shell/effects.ts";
import { namesWithin, oneOf, pathOfOperand, scopeOf } from "./scope.ts";

export interface CommandCheck {
  kind: CheckKind;
  /** For the advice, such as `npm run lint`. */
  label: string;
  /** The program. A script has none, since it may run any. */
  tool?: string;
  /** The folders, files or packages that it is limited to, and the names of tests. With neither, it is whole. */
  paths: string[];
  names: string[];
  /** The script's name only suggests this kind, as `check` does. */
  isGuess?: true;
}

/** With the run of the command that makes it. */
export interface PlacedCheck extends CommandCheck {
  run: Run;
}

type Words = readonly string[];

const TASK_RUNNER = oneOf(
  "npm pnpm yarn bun deno mise make just task mage rake composer turbo nx lerna gradle mvn sbt mill ninja poe pdm pixi xcodebuild",
);
/** These take several tasks at once. For the others, what follows the task is its arguments. */
const TAKES_TASKS = oneOf("make just task mage rake turbo nx gradle mvn sbt ninja xcodebuild");
/** These compile what they test, so their tasks count as one program's. */
const BUILD_TOOL = oneOf("gradle mvn sbt xcodebuild");
const RUN_VERB = oneOf("run run-script run-many affected task r");
const TASK_WORDS: readonly [CheckKind, RegExp][] = [
  ["types", oneOf("typecheck typechecks types type tsc mypy pyright")],
  ["lint", oneOf("lint linter eslint clippy vet rubocop biome ruff flake8 detekt ktlint spotless checkstyle")],
  ["build", oneOf("build compile assemble package classes")],
  ["test", oneOf("t test tests spec e2e unit integration coverage pytest vitest jest")],
];
/** A task that only looks after the checks, as `clean-test` does. */
const CHORE = oneOf("clean setup install prepare seed");
const EVERYTHING = oneOf("ci verify validate precommit preflight");
/** Words of a task's name that do not narrow it. */
const PLAIN = oneOf("t test tests spec lint build type types typecheck check all ci run fix coverage cov verbose sh");

const INTERPRETER = oneOf("node tsx ts-node bun python ruby php perl sh java");
const IMPORTS_PROJECT =
  /\bfrom (?!pathlib|collections|datetime)[\w.]+ import\b|\bimport (?!os\.|xml\.|urllib\.|importlib\.)\w+\.\w|(?:require\(|import\(|from )["']\.{1,2}\//;
const MANAGES_PACKAGE = oneOf("install i add remove uninstall update upgrade show info require");

const RUNS_NOTHING = oneOf(
  "--help -h --version --collect-only --co --listTests --list -list --no-run --dry-run --init --list-tests --show-only --just-print",
);
const LABEL_WORDS = 4;

function labelOf(words: Words): string {
  const end = words.findIndex((word) => !/^[\w.][\w./:@-]{0,60}$/.test(word));
  return words.slice(0, Math.min(end < 0 ? words.length : end, LABEL_WORDS)).join(" ");
}

function toolCheck({ argv }: Run, { of: kind, tool, args }: Effect & { kind: "check" }): CommandCheck {
  const { operands, paths, names, limits } = scopeOf(args, argv[0] === "unittest" ? "unittest" : tool);
  const named = [...paths, ...operands].filter((operand) => operand !== "discover");
  return {
    kind,
    label: labelOf(argv.filter((word, at) => at !== 1 || !word.startsWith("+"))),
    tool,
    paths: named.map((operand) => pathOfOperand(operand, tool)),
    names: namesWithin(limits, names),
  };
}

/** The sessions of tox and nox are tests, unless they are named as another check. */
function sessionChecks([program = "", ...args]: Words): CommandCheck[] {
  const sessions = args.filter((_, at) => /^(?:-[es]|--sessions?)$/.test(args[at - 1] ?? ""));
  return sessions
    .flatMap((list) => list.split(","))
    .flatMap((session): CommandCheck[] => {
      const label = labelOf([program, session]);
      const named = namedChecks(session, label);
      return named.length > 0 ? named : [{ kind: "test", label, paths: [], names: [] }];
    });
}

/** The kinds that a task's name promises. The rest of the name, as in `test:unit`, is the part that it covers. */
function namedChecks(task: string, label: string): CommandCheck[] {
  const words = task
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  if (words.some((word) => CHORE.test(word))) return [];
  const [kind] = TASK_WORDS.find(([, pattern]) => words.some((word) => pattern.test(word))) ?? [];
  const part = words.filter((word) => !PLAIN.test(word)).join("-");
  if (kind) return [{ kind, label, paths: [], names: part ? [part] : [] }];

  const isEverything = words.some((word) => EVERYTHING.test(word)) || /^(?:make|gradle) check$/.test(label);
  if (!isEverything && !words.some((word) => /^checks?$/.test(word))) return [];
  const kinds: CheckKind[] = isEverything ? ["test", "types", "lint", "build"] : ["types", "lint"];
  return kinds.map((each) => ({ kind: each, label, paths: [], names: [], isGuess: true }));
}

/** The tasks that a runner is given, and the projects or paths that follow them. */
function tasksIn(runner: string, args: Words, operands: string[]): { tasks: string[]; targets: string[] } {
  const isOneProject = runner === "nx" && !args.some((arg) => /^(?:-t|--targets?)$/.test(arg));
  if (isOneProject) {
    const [first = "", ...rest] = operands;
    const [project = "", task] = first.split(":");
    const attached = args.flatMap((arg) => /^--targets?=(.*)/.exec(arg)?.[1]?.split(",") ?? []);
    if (attached.length > 0) return { tasks: attached, targets: [] };
    return task === undefined ? { tasks: [first], targets: rest } : { tasks: [task], targets: [project] };
  }
  if (!TAKES_TASKS.test(runner)) return { tasks: operands.slice(0, 1), targets: operands.slice(1) };
  const buildsByDefault = operands.length === 0 && /^(?:make|ninja|xcodebuild)$/.test(runner);
  return { tasks: buildsByDefault ? ["build"] : operands, targets: [] };
}

function taskChecks([runner = "", ...args]: Words): CommandCheck[] {
  if (runner === "make" && args.includes("-n")) return [];
  const { operands, paths, names, limits } = scopeOf(args, runner);
  if (runner === "yarn" && operands[0] === "workspace") paths.push(...operands.splice(0, 2).slice(1));
  const verb = RUN_VERB.test(operands[0] ?? "") ? operands.splice(0, 1) : [];
  const { tasks, targets } = tasksIn(runner, args, operands);
  const skipsTests = /(?:-x|--exclude-task) \S*test\b|-D(?:skipTests|maven\.test\.skip)(?!=false)/.test(args.join(" "));
  return tasks
    .flatMap((task) => {
      // These builds run the tests on their way.
      const runsTests = /^(?:mvn (?:package|install)|gradle build)$/.test(`${runner} ${task}`);
      const label = operands.length > 0 ? labelOf([runner, ...verb, task]) : runner;
      return namedChecks(runsTests ? "verify" : task, label);
    })
    .filter(({ kind }) => !(skipsTests && kind === "test"))
    .map((check) => ({
      ...check,
      ...(BUILD_TOOL.test(runner) && { tool: runner }),
      paths: [...paths, ...targets].map((path) => pathOfOperand(path, runner)),
      names: namesWithin([...check.names, ...limits], names),
    }));
}

/** A script of the project's, or the program itself: running it tries the work, though it proves no test. */
function programChecks(run: Run): CommandCheck[] {
  const [[path = ""], [program = "", ...args]] = [run.words, run.argv];
  const isInterpreted = INTERPRETER.test(program);
  const isLocal = (word: string): boolean => /^[\w.][\w./-]*\/[\w.-]+$/.test(word) && !word.includes("node_modules");
  const file = isInterpreted
    ? args.find((arg, at) => /^[\w./-]+\.\w{1,4}$/.test(arg) || (at === 0 && isLocal(arg)))
    : undefined;
  const script = file ?? (isLocal(path) ? path : undefined);
  const label = labelOf([script ?? program]) || program;
  const named = script === undefined ? [] : namedChecks(basename(script).replace(/\.\w+$/, ""), label);
  if (named.length > 0) return named;
  const tries = script !== undefined || effectsOf([run], "check").length > 0;
  const imports = isInterpreted && args.some((arg) => IMPORTS_PROJECT.test(arg));
  return tries || imports ? [{ kind: "run", label, paths: [], names: [] }] : [];
}

function checksOfRun(whole: Run): CommandCheck[] {
  const run = { ...whole, argv: whole.argv.slice(0, LIMITS.checkWords) };
  const [program = ""] = run.argv;
  if (run.argv.some((word) => RUNS_NOTHING.test(word))) return [];
  const sessions = /^[tn]ox$/.test(program) ? sessionChecks(run.argv) : [];
  if (sessions.length > 0) return sessions;
  const [check] = effectsOf([run], "check");
  if (check && check.of !== "run") return [toolCheck(run, { ...check, args: check.args.slice(0, LIMITS.checkWords) })];
  // Rails's tasks go by the name of `rake` too.
  const runner = basename(run.words[0] ?? "") === "rake" ? "rake" : program;
  const tasks = TASK_RUNNER.test(runner) ? taskChecks([runner, ...run.argv.slice(1)]) : [];
  return tasks.length > 0 || run.isGuess || BUILD_TOOL.test(runner) ? tasks : programChecks(run);
}

function within(folder: string, path: string): string {
  return folder === "" || /^[/~]/.test(path) ? path : `${folder}/${path}`;
}

/** Paths are as written, after the folder of any `cd` before them. */
function checksAmong(runs: readonly Run[]): PlacedCheck[] {
  let folder = "";
  const checks: PlacedCheck[] = [];
  for (const run of runs) {
    if (checks.length >= LIMITS.checksPerCall) break;
    if (run.argv[0] === "cd") folder = within(folder, run.argv[1] ?? "");
    for (const check of checksOfRun(run)) {
      const paths = (check.paths.length > 0 ? check.paths : ["."]).map((path) => within(folder, path));
      checks.push({ ...check, paths, run });
    }
  }
  return checks;
}

/** A wrapper that the analyser does not know, such as one that shortens output, is followed by the real command. */
function programsOf(runs: readonly Run[]): Run[] {
  const installs = (run: Run | undefined): boolean => MANAGES_PACKAGE.test(run?.argv[1] ?? "");
  const isWrapped = (run: Run, at: number): boolean => run.via.length === 0 && !installs(runs[at - 1]);
  return runs.filter(
    (run, at) => (run.role === "program" || run.role === "runner") && (!run.isGuess || isWrapped(run, at)),
  );
}

/** The checks as the command names them, which says nothing of what its scripts hold. */
function namedIn({ runs, traits, scripts }: Analysis): PlacedCheck[] {
  const own = programsOf(runs).filter(({ via }) => via.length === 0);
  const checks = checksAmong(own);
  const run = own.find(({ argv }) => argv[0] !== "cd");
  if (!run || !traits.checks || scripts.length > 0 || checks.some(({ kind }) => kind !== "run")) return checks;
  const [program = ""] = run.argv;
  return [...checks, { kind: "build", label: labelOf([program]), tool: program, paths: [], names: [], run }];
}

/** The checks of a command, in order. What a script holds counts for more than its name, which stands in where it shows no known program. */
export function checksOf(analysis: Analysis): PlacedCheck[] {
  const { runs, traits } = analysis;
  const named = namedIn(analysis);
  const found = checksAmong(programsOf(runs).filter(({ role }) => role === "program"));
  if (!found.some(({ tool }) => tool !== undefined)) return named;

  const isFullyKnown = traits.isUnderstood && found.every(({ kind }) => kind !== "run");
  const scripts = named.filter(({ tool }) => tool === undefined);
  const unexplained = scripts.filter(
    ({ kind, isGuess }) => !found.some((check) => check.kind === kind) && !(isFullyKnown || isGuess),
  );
  const explained = found.map((check) => {
    const [link] = check.run.via;
    if (!link) return check;
    const run = runs.find(({ words }) => words === link.words) ?? check.run;
    const script = scripts.find(({ kind }) => kind === check.kind);
    if (!script) return { ...check, run };
    // The package that a workspace flag picked is not among the script's own words.
    const paths = script.paths.every((path) => path === ".") ? check.paths : script.paths;
    return { ...check, run, label: script.label, paths, names: script.names.length > 0 ? script.names : check.names };
  });
  return [...explained, ...unexplained];
}
