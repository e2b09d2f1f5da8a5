// Which checks a shell command runs: of what kind, and on what part of the project.
import { basename } from "node:path";
import type { CheckKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Traits } from "../../shell/analysis.ts";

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

const oneOf = (alternatives: string): RegExp => new RegExp(`^(?:${alternatives.trim().split(/\s+/).join("|")})$`);
/** Each line is the start of a command. */
const starts = (lines: string): RegExp => new RegExp(`^(?:${lines.trim().split(/\n\s*/).join("|")})(?= |$)`);

const TOOLS: readonly [CheckKind, RegExp][] = [
  [
    "test",
    starts(`
      (?:vitest|mocha|karma|cypress|nextest)(?: run| start)?
      jest|ava|tap|jasmine|uvu|bats|pytest|py\\.test|unittest|doctest|nose2|tox|nox|rspec|phpunit|pest|paratest|ctest|gotestsum|ginkgo|prove|busted
      (?:node|tsx)(?: -\\S+)* --test
      (?:go|cargo|bun|deno|dotnet|swift|zig|mix|dart|flutter|stack|cabal|lein|gleam|meson|bazel|bazelisk|playwright|rails|artisan|manage\\.py|ng|react-scripts|hatch|forge) test
      cargo (?:t|nextest(?: run)?|llvm-cov|tarpaulin)
      zig build test`),
  ],
  [
    "types",
    starts(`
      tsc|tsgo|vue-tsc|svelte-check|mypy|pyright|basedpyright|phpstan|psalm
      (?:ty|pyrefly|deno|astro|flow) check`),
  ],
  [
    "lint",
    starts(`
      eslint|oxlint|stylelint|knip|markdownlint(?:-cli2)?|cspell|pylint|flake8|bandit|staticcheck|rubocop|standardrb|phpcs|shellcheck|actionlint|hadolint|yamllint|swiftlint|ktlint|detekt|clang-tidy|cppcheck
      biome (?:check|lint|ci)|ruff check|golangci-lint run|pre-commit run|go vet|cargo clippy|mix credo|(?:dart|flutter) analyze|(?:deno|next|ng) lint
      (?:prettier|black|ruff format|cargo fmt)(?=.* --check)|gofmt -[dl]
      (?:ba)?sh -n|node (?:--check|-c)|ruby -c|php -l|py_compile|compileall`),
  ],
  [
    "build",
    starts(`
      (?:go|cargo|bun|dotnet|swift|zig|stack|cabal|dune|bazel|vite|next|nuxt|astro|ng|docker) build
      cargo check|mix compile|cmake --build|gcc|g\\+\\+|cc|clang(?:\\+\\+)?|rustc|javac|tsup|esbuild|rollup|webpack`),
  ],
];

const TASK_RUNNER = oneOf(
  "npm pnpm yarn bun deno mise make just task mage rake composer turbo nx lerna gradle gradlew mvn mvnw sbt poe xcodebuild",
);
/** These take several tasks at once. For the others, what follows the task is its arguments. */
const TAKES_TASKS = oneOf("make just task mage rake turbo nx gradle gradlew mvn mvnw sbt xcodebuild");
const RUN_VERB = oneOf("run run-script run-many affected task r");
const TASK_WORDS: readonly [CheckKind, RegExp][] = [
  ["types", oneOf("typecheck typechecks types type tsc mypy pyright")],
  ["lint", oneOf("lint linter eslint clippy vet rubocop biome")],
  ["build", oneOf("build compile assemble package")],
  ["test", oneOf("t test tests spec e2e unit integration coverage pytest vitest jest")],
];
const EVERYTHING = oneOf("ci verify validate precommit preflight");
/** Words of a task's name that do not narrow it. */
const PLAIN = oneOf("t test tests spec lint build type types typecheck check all ci run fix coverage cov verbose sh");

const INTERPRETER = oneOf("node tsx ts-node bun python[\\d.]* ruby php perl bash sh zsh java");
const RUNS_PROJECT = starts("(?:go|cargo|dotnet|swift|deno) run\ncurl .*(?:localhost|127\\.0\\.0\\.1)\\S*");
const IMPORTS_PROJECT =
  /\bfrom (?!pathlib|collections|datetime)[\w.]+ import\b|(?:require\(|import\(|from )["']\.{1,2}\//;
/** Programs that the analyser does not know, and that take a command's name without running it. */
const ONLY_NAMES = oneOf("echo printf which type man grep rg pgrep pkill git gh");

const NAME_FLAG = oneOf(
  "-t -k -m -g -run --run --grep --testNamePattern --test-name-pattern --tests --example -R --testPathPatterns?",
);
const PATH_FLAG = oneOf("--filter -F --workspace -w --package -p --project --prefix --cwd --dir -C -pl --test");
const VALUE_FLAG = oneOf(
  "-c --config -o --reporter --timeout -timeout -count -tags -n -j --maxWorkers --tb --import --require -r --format --features --target --max-warnings --ext --outDir -coverprofile -parallel",
);
const RUNS_NOTHING = oneOf(
  "--help -h --version --collect-only --co --listTests --list -list --no-run --dry-run --init",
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

/** A command's operands, and what its flags limit it to. */
function argumentsIn(args: Words): { operands: string[]; paths: string[]; names: string[] } {
  const found = { operands: [] as string[], paths: [] as string[], names: [] as string[] };
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (!word.startsWith("-")) {
      if (!/^\d+$|=/.test(word)) found.operands.push(word);
      continue;
    }
    const [flag = "", attached] = word.split(/=(.*)/s);
    const takesValue = [NAME_FLAG, PATH_FLAG, VALUE_FLAG].some((flags) => flags.test(flag));
    const value = attached ?? (takesValue && !args[at + 1]?.startsWith("-") ? args[++at] : undefined);
    if (value === undefined) continue;
    if (NAME_FLAG.test(flag) || flag === "-Dtest") found.names.push(...value.split(/\|| or /));
    if (PATH_FLAG.test(flag) && !/^\d+$|tsconfig\.json$|^no:/.test(value)) found.paths.push(value);
  }
  return found;
}

function toolCheck(words: Words): CommandCheck | undefined {
  const text = words.join(" ");
  for (const [kind, pattern] of TOOLS) {
    const [start] = pattern.exec(text) ?? [];
    if (start === undefined) continue;
    const { operands, paths, names } = argumentsIn(words.slice(start.split(" ").length));
    const named = operands.filter((operand) => operand !== "discover");
    return { kind, label: labelOf(words), tool: words[0] ?? "", paths: [...paths, ...named], names };
  }
  return undefined;
}

/** The kinds that a task's name promises. The rest of the name, as in `test:unit`, is the part that it covers. */
function namedChecks(task: string, label: string): CommandCheck[] {
  const words = task
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  const [kind] = TASK_WORDS.find(([, pattern]) => words.some((word) => pattern.test(word))) ?? [];
  const part = words.filter((word) => !PLAIN.test(word)).join("-");
  if (kind) return [{ kind, label, paths: [], names: part ? [part] : [] }];

  const isEverything = words.some((word) => EVERYTHING.test(word)) || /^(?:make|gradlew?) check$/.test(label);
  if (!isEverything && !words.some((word) => /^checks?$/.test(word))) return [];
  const kinds: CheckKind[] = isEverything ? ["test", "types", "lint", "build"] : ["types", "lint"];
  return kinds.map((each) => ({ kind: each, label, paths: [], names: [], isGuess: true }));
}

function taskChecks([runner = "", ...args]: Words): CommandCheck[] {
  const { operands, paths, names } = argumentsIn(runner === "nx" ? args.filter((arg) => arg !== "-t") : args);
  if (runner === "yarn" && operands[0] === "workspace") paths.push(...operands.splice(0, 2).slice(1));
  const verb = RUN_VERB.test(operands[0] ?? "") ? operands.splice(0, 1) : [];
  const tasks = operands.splice(0, TAKES_TASKS.test(runner) ? operands.length : 1);
  if (runner === "make" && tasks.length === 0) return namedChecks("build", runner);
  return tasks
    .flatMap((task) => {
      // These builds run the tests on their way.
      const runsTests = /^(?:mvnw? (?:package|install)|gradlew? build)$/.test(`${runner} ${task}`);
      const skips = args.some((arg) => /^-x$|skipTests|test\.skip/.test(arg));
      return namedChecks(runsTests && !skips ? "verify" : task, labelOf([runner, ...verb, task]));
    })
    .map((check) => ({ ...check, paths: [...paths, ...operands], names: [...check.names, ...names] }));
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
  const words = [basename(path), ...args.filter((arg, at) => at > 0 || !arg.startsWith("+"))];
  const [program = ""] = words;
  if (/^(?:python[\d.]*|coverage)$/.test(program) && args.includes("-m"))
    return knownChecks(args.slice(args.indexOf("-m") + 1));
  if (/^(?:python[\d.]*|php)$/.test(program) && /(?:manage\.py|artisan|phpunit)$/.test(args[0] ?? ""))
    return knownChecks(args);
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
  const mayWrap = !isUnderstood && !ONLY_NAMES.test(path) && !TASK_RUNNER.test(path);
  const wrapped = mayWrap ? [1, 2].map((skip) => knownChecks(words.slice(skip))).find(({ length }) => length) : [];
  return wrapped?.length ? wrapped : programChecks(words, local);
}

/** The checks of a command, in order. Paths are as written, after the folder of any `cd` before them. */
export function checksIn(command: string, traits: Traits): CommandCheck[] {
  const local = localProgramsIn(command);
  let folder = "";
  const checks: CommandCheck[] = [];
  for (const run of traits.runs) {
    if (checks.length >= LIMITS.checksPerCall) break;
    const words = run.slice(0, LIMITS.checkWords);
    if (words[0] === "cd") folder = within(folder, words[1] ?? "");
    for (const check of checksOfRun(words, local, traits)) {
      const paths = (check.paths.length > 0 ? check.paths : ["."]).map((path) => within(folder, path));
      checks.push({ ...check, paths });
    }
  }
  if (!traits.checks || checks.some(({ kind }) => kind !== "run")) return checks;
  const [program = "the check"] = traits.runs.find(([name]) => name !== "cd") ?? [];
  return [...checks, { kind: "build", label: labelOf([program]), tool: program, paths: [], names: [] }];
}

function within(folder: string, path: string): string {
  return folder === "" || /^[/~]/.test(path) ? path : `${folder}/${path}`;
}
