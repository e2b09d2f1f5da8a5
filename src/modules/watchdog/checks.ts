// Which checks a shell command runs: of what kind, and on what part of the project.
import { basename } from "node:path";
import type { CheckKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Traits } from "../../shell/analysis.ts";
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

type Words = readonly string[];
/** The relative paths in a command, by their last part. The analyser names a program without its folder. */
type LocalPrograms = ReadonlyMap<string, string>;

/** Each line is the start of a command. */
const starts = (lines: string): RegExp => new RegExp(`^(?:${lines.trim().split(/\n\s*/).join("|")})(?= |$)`);

const TOOLS: readonly [CheckKind, RegExp][] = [
  [
    "test",
    starts(`
      (?:vitest|mocha|karma|cypress|nextest)(?: run| start)?
      jest|ava|tap|jasmine|uvu|bats|pytest|py\\.test|unittest|doctest|nose2|tox|nox|rspec|phpunit|pest|paratest|ctest|gotestsum|ginkgo|prove|busted|behave|cucumber|behat|testthat
      (?:node|tsx)(?: -\\S+)* --test
      (?:go|cargo|bun|deno|dotnet|swift|zig|mix|dart|flutter|stack|cabal|lein|gleam|meson|bazel|bazelisk|playwright|rails|artisan|manage\\.py|ng|react-scripts|hatch|forge|crystal|dune|rebar3|terraform|sam) test
      cargo (?:t|nextest(?: run)?|llvm-cov|tarpaulin)
      zig build test`),
  ],
  [
    "types",
    starts(`
      tsc|tsgo|vue-tsc|svelte-check|mypy|pyright|basedpyright|phpstan|psalm
      (?:ty|pyrefly|deno|astro|flow) check|srb tc|mix dialyzer`),
  ],
  [
    "lint",
    starts(`
      eslint|oxlint|stylelint|knip|markdownlint(?:-cli2)?|cspell|pylint|flake8|bandit|staticcheck|rubocop|standardrb|phpcs|shellcheck|actionlint|hadolint|yamllint|swiftlint|ktlint|detekt|clang-tidy|cppcheck
      biome (?:check|lint|ci)|ruff check|golangci-lint run|pre-commit run|go vet|cargo clippy|mix credo|(?:dart|flutter) analyze|(?:deno|next|ng) lint
      (?:prettier|black|ruff format|cargo fmt)(?=.* --check)|gofmt -[dl]
      dotnet format(?=.* --verify-no-changes)|pint(?=.* --test)|(?:mix format|deno fmt)(?=.* --check)|terraform validate
      (?:ba)?sh -n|node (?:--check|-c)|ruby -c|php -l|py_compile|compileall`),
  ],
  [
    "build",
    starts(`
      (?:go|cargo|bun|dotnet|swift|zig|stack|cabal|dune|bazel|vite|next|nuxt|astro|ng|docker) build
      cargo check|mix compile|cmake --build|gcc|g\\+\\+|cc|clang(?:\\+\\+)?|rustc|javac|tsup|esbuild|rollup|webpack|msbuild|r CMD (?:build|check)`),
  ],
];

const TASK_RUNNER = oneOf(
  "npm pnpm yarn bun deno mise make just task mage rake composer turbo nx lerna gradle mvn sbt mill ninja poe pdm pixi xcodebuild",
);
/** These take several tasks at once. For the others, what follows the task is its arguments. */
const TAKES_TASKS = oneOf("make just task mage rake turbo nx gradle mvn sbt ninja xcodebuild");
/** These compile what they test, so their tasks count as one program's. */
const BUILD_TOOL = oneOf("gradle mvn sbt xcodebuild");
/** Programs that run the same tests as another. */
const SAME_TESTS: Readonly<Record<string, RegExp>> = {
  pytest: oneOf("py\\.test unittest nose2 manage\\.py tox nox hatch"),
  go: oneOf("gotestsum ginkgo"),
  cargo: oneOf("nextest"),
  phpunit: oneOf("pest paratest artisan"),
};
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

const INTERPRETER = oneOf("node tsx ts-node bun python[\\d.]* ruby php perl bash sh zsh java");
const RUNS_PROJECT = starts("(?:go|cargo|dotnet|swift|deno) run\ncurl .*(?:localhost|127\\.0\\.0\\.1)\\S*");
const IMPORTS_PROJECT =
  /\bfrom (?!pathlib|collections|datetime)[\w.]+ import\b|\bimport (?!os\.|xml\.|urllib\.|importlib\.)\w+\.\w|(?:require\(|import\(|from )["']\.{1,2}\//;
/** Programs that the analyser does not know, and that take a command's name without running it. */
const ONLY_NAMES = oneOf("echo printf which type man grep rg pgrep pkill git gh");
const MANAGES_PACKAGE = oneOf("install i add remove uninstall update upgrade show info require");

const RUNS_NOTHING = oneOf(
  "--help -h --version --collect-only --co --listTests --list -list --no-run --dry-run --init --list-tests --show-only --just-print",
);
const LABEL_WORDS = 4;

function localProgramsIn(command: string): LocalPrograms {
  const paths = command.split(/[\s;&|()]+/).filter((word) => word.indexOf("/") > 0 && !word.includes("node_modules"));
  return new Map(paths.map((path) => [basename(path), path]));
}

function labelOf(words: Words): string {
  const end = words.findIndex((word) => !/^[\w.][\w./:@-]{0,60}$/.test(word));
  return words.slice(0, Math.min(end < 0 ? words.length : end, LABEL_WORDS)).join(" ");
}

function toolCheck(words: Words): CommandCheck | undefined {
  const [program = ""] = words;
  const text = words.join(" ");
  for (const [kind, pattern] of TOOLS) {
    const [start] = pattern.exec(text) ?? [];
    if (start === undefined) continue;
    const tool = Object.keys(SAME_TESTS).find((name) => SAME_TESTS[name]?.test(program)) ?? program;
    const args = words.slice(start.split(" ").length);
    const { operands, paths, names, limits } = scopeOf(args, program === "unittest" ? program : tool);
    const named = [...paths, ...operands].filter((operand) => operand !== "discover");
    return {
      kind,
      label: labelOf(words),
      tool,
      paths: named.map((operand) => pathOfOperand(operand, tool)),
      names: namesWithin(limits, names),
    };
  }
  return undefined;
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
function programChecks(words: Words, local: LocalPrograms): CommandCheck[] {
  const [program = "", ...args] = words;
  const isInterpreted = INTERPRETER.test(program);
  const file = isInterpreted ? args.find((arg) => /^[\w./-]+\.\w{1,4}$/.test(arg)) : undefined;
  const script = file ?? local.get(program);
  const label = labelOf([script ?? program]);
  const named = script === undefined ? [] : namedChecks(basename(script).replace(/\.\w+$/, ""), label);
  if (named.length > 0) return named;
  const tries = script !== undefined || RUNS_PROJECT.test(words.join(" "));
  const imports = isInterpreted && args.some((arg) => IMPORTS_PROJECT.test(arg));
  return tries || imports ? [{ kind: "run", label, paths: [], names: [] }] : [];
}

/** The checks that a program or a task runner is known to make. */
function knownChecks([path = "", ...args]: Words): CommandCheck[] {
  const words = [
    basename(path).replace(/^(gradle|mvn)w(?:\.\w+)?$/, "$1"),
    ...args.filter((arg, at) => at > 0 || !arg.startsWith("+")),
  ];
  const [program = ""] = words;
  if (/^(?:python[\d.]*|coverage)$/.test(program) && args.includes("-m"))
    return knownChecks(args.slice(args.indexOf("-m") + 1));
  if (/^(?:python[\d.]*|php)$/.test(program) && /(?:manage\.py|artisan|phpunit)$/.test(args[0] ?? ""))
    return knownChecks(args);
  const sessions = /^[tn]ox$/.test(program) ? sessionChecks(words) : [];
  if (sessions.length > 0) return sessions;
  const tool = toolCheck(words);
  if (tool) return [tool];
  return TASK_RUNNER.test(program) ? taskChecks(words) : [];
}

function checksOfRun(words: Words, local: LocalPrograms, { isUnderstood }: Traits): CommandCheck[] {
  const [path = ""] = words;
  if (words.some((word) => RUNS_NOTHING.test(word))) return [];
  const known = knownChecks(words);
  if (known.length > 0) return known;
  // A wrapper that the analyser does not know, such as one that shortens output, is followed by the real command.
  const mayWrap =
    !isUnderstood && !ONLY_NAMES.test(path) && !TASK_RUNNER.test(path) && !MANAGES_PACKAGE.test(words[1] ?? "");
  const wrapped = mayWrap ? [1, 2].map((skip) => knownChecks(words.slice(skip))).find(({ length }) => length) : [];
  return wrapped?.length ? wrapped : programChecks(words, local);
}

/** The checks of a command, in order. Paths are as written, after the folder of any `cd` before them. */
export function checksIn(command: string, traits: Traits): CommandCheck[] {
  const local = localProgramsIn(command);
  let folder = "";
  const checks: CommandCheck[] = [];
  for (const run of traits.commands) {
    if (checks.length >= LIMITS.checksPerCall) break;
    const words = run.slice(0, LIMITS.checkWords);
    if (words[0] === "cd") folder = within(folder, words[1] ?? "");
    for (const check of checksOfRun(words, local, traits)) {
      const paths = (check.paths.length > 0 ? check.paths : ["."]).map((path) => within(folder, path));
      checks.push({ ...check, paths });
    }
  }
  if (!traits.checks || checks.some(({ kind }) => kind !== "run")) return checks;
  const [program = "the check"] = traits.commands.find(([name]) => name !== "cd") ?? [];
  return [...checks, { kind: "build", label: labelOf([program]), tool: program, paths: [], names: [] }];
}

function within(folder: string, path: string): string {
  return folder === "" || /^[/~]/.test(path) ? path : `${folder}/${path}`;
}
