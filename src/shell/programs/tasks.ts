// Task runners: which tasks a command asks for, in which folder, and with what.
import { posix } from "node:path";
import type { Arguments } from "../arguments.ts";
import { findTasks, judgeDryRun, judgeTask, type TaskRequest } from "../follow.ts";
import { isRehearsal } from "../forms.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { isUnsure, listed, setOf, UNSURE } from "../marks.ts";
import { flagByName, judgeByName } from "../names.ts";
import type { Task } from "../project.ts";
import { resolveIn } from "../scope.ts";

const ASSIGNMENT = /^([\w.-]+)[:+?]?=(.*)/s;

/** The folder that these flags move the runner to. Work outside the project is noted. */
export function folderOf(call: Invocation, moves: readonly string[]): string {
  let folder = call.resolve(".");
  for (const move of moves) folder = resolveIn({ ...call.scope, cwd: folder }, move);
  if (!call.scope.foreign && !call.isWorkplace(folder)) call.unknown("outside-project");
  return folder;
}

function fileOf(call: Invocation, folder: string, [given]: readonly string[]): string | undefined {
  if (given === undefined) return undefined;
  if (given === "-") call.checkOrigin(call.output);
  const file = call.resolve(given.startsWith("/") ? given : `${folder}/${given}`);
  folderOf(call, [posix.dirname(file)]);
  return file;
}

function overridesIn(words: readonly string[]): Map<string, string> {
  const pairs = words.map((word) => ASSIGNMENT.exec(word)).filter((pair) => pair !== null);
  return new Map(pairs.map(([, name = "", value = ""]) => [name, value]));
}

/** Notes arguments that can make a runner do anything. */
function checkArguments(call: Invocation): void {
  const steers = call.args.operands.some((word) => /^(SHELL|\w*DIR|PREFIX)=/.test(word));
  if (steers || call.argv.some(isUnsure)) call.unknown("unresolved");
}

/** Any flag but these, and any variable that is the runner's own, may change which commands it runs. */
export function checkModelled(call: Invocation, args: Arguments, flags: string, variables?: RegExp): void {
  const names = [...call.scope.variables.keys()];
  const isSteered = names.some((name) => variables?.test(name));
  if (isSteered || !args.hasOnly(listed(`-- ${flags}`))) call.unknown("not-modelled");
}

const MAKE_DRY_RUN = "-n --dry-run --just-print --recon";
const MAKE_FLAGS = `${MAKE_DRY_RUN} -C --directory -f --file --makefile -j --jobs -l -k --keep-going -s --silent --quiet -B
  --always-make -i --ignore-errors -w --no-print-directory -O --output-sync -r --no-builtin-rules`;
const JUST_LOOKS = "-n --dry-run -l --list --summary -s --show --dump";
const TASK_DRY_RUN = "-n --dry -l --list -a --list-all --summary";
const TASK_FLAGS = `${TASK_DRY_RUN} -d --dir -t --taskfile -s --silent -v --verbose -f --force -p --parallel -y --yes`;
const MISE_FLAGS = "-n --dry-run -C --cd -j --jobs -o --output -q --quiet -s -S --silent -f --force -r --raw";

function judgeEach(call: Invocation, names: readonly string[], request: Omit<TaskRequest, "name">): string {
  for (const name of names.length > 0 ? names : [undefined]) {
    const isOpen = judgeTask(call, name ?? "all", findTasks(call, { ...request, name }));
    if (isOpen && call.name === "make" && /^(un)?install$/.test(name ?? "")) call.flag("packages.global");
  }
  return call.output;
}

const goalsOf = ({ args }: Invocation): string[] => args.operands.filter((word) => !/^[\d\ufdd4]+$|=/.test(word));

function make(call: Invocation): string {
  const { args } = call;
  checkArguments(call);
  checkModelled(call, args, MAKE_FLAGS, /^(MAKEFILES|GNUMAKEFLAGS)$/);
  const folder = folderOf(call, args.values("-C", "--directory"));
  const files = args.values("-f", "--file", "--makefile");
  // A make that another has started gets that one's variables and its dry run.
  const inherited = listed(call.scope.variables.get("MAKEFLAGS")?.join(" ") ?? "");
  const isFollowed = (word: string): boolean => ASSIGNMENT.test(word) || /^-(n|s|j\d*)$/.test(word);
  if (files.length > 1 || !inherited.every(isFollowed)) call.unknown("not-modelled");
  const overrides = overridesIn([...inherited, ...args.operands]);
  const request = { runner: "make", folder, file: fileOf(call, folder, files), overrides } as const;
  const goals = goalsOf(call);
  if (args.rehearses(listed(MAKE_DRY_RUN)) || inherited.includes("-n")) return judgeDryRun(call, goals, request);
  return judgeEach(call, goals, request);
}

function just(call: Invocation): string {
  // The flags of `just` end at the recipe's name.
  const args = call.leading(call.args.operands.findIndex((word) => !ASSIGNMENT.test(word)) + 1 || undefined);
  checkModelled(call, args, `${JUST_LOOKS} -f --justfile -q --quiet -v --verbose --yes --unsorted -u`, /^JUST_/);
  if (args.rehearses(listed(JUST_LOOKS))) return call.routine("rehearses");
  const start = args.operands.findIndex((word) => !ASSIGNMENT.test(word));
  const [name, ...rest] = start < 0 ? [] : args.operands.slice(start);
  const folder = folderOf(call, args.values("-d", "--working-directory"));
  const file = fileOf(call, call.resolve("."), args.values("-f", "--justfile"));
  const overrides = overridesIn(start < 0 ? args.operands : args.operands.slice(0, start));
  const tasks = findTasks(call, { runner: "just", folder, file, name, args: rest, overrides });
  if (tasks) judgeTask(call, name ?? "all", tasks);
  else {
    checkArguments(call);
    call.own.task = name;
    for (const each of name === undefined ? ["all"] : goalsOf(call)) judgeByName(call, each);
  }
  return call.output;
}

function task(call: Invocation): string {
  const args = call.reading(call.beforeDashes);
  checkArguments(call);
  checkModelled(call, args, TASK_FLAGS);
  if (args.has("-g", "--global")) return call.unknown("outside-project");
  const folder = folderOf(call, args.values("-d", "--dir"));
  const file = fileOf(call, folder, args.values("-t", "--taskfile"));
  const names = args.operands.filter((word) => !ASSIGNMENT.test(word));
  const overrides = overridesIn(args.operands);
  const request = { runner: "task", folder, file, args: call.afterDashes, overrides } as const;
  if (!args.rehearses(listed(TASK_DRY_RUN))) return judgeEach(call, names, request);
  return judgeDryRun(call, names, request);
}

const MISE_COMMANDS =
  setOf(`activate alias backends bin-paths cache completion config current deactivate doctor edit en env fmt generate help
  implode install i latest link list lock ls ls-remote outdated plugins prune registry reshim search self-update set settings
  shell sync tasks tool trust uninstall unset unuse upgrade up use u version watch where which`);

function mise(call: Invocation): string | undefined {
  const [verb = "", next] = call.args.operands;
  if (/^(exec|x)$/.test(verb)) {
    const [code] = call.leading(2).values("-c", "--command");
    call.routine("works");
    if (code !== undefined) return call.script(code).output;
    return call.run(call.afterDashes);
  }
  // How many of the operands are mise's own, and come before the task's name.
  let own = 0;
  if (/^(run|r)$/.test(verb)) own = 1;
  else if (verb === "tasks" && next === "run") own = 2;
  if (own === 0 && (verb === "" || MISE_COMMANDS.has(verb))) return undefined;
  const args = call.leading(own + 1);
  checkModelled(call, args, MISE_FLAGS, /^MISE_(?!PROJECT_ROOT$)/);
  if (args.has("-n", "--dry-run")) return call.routine("rehearses");
  const folder = folderOf(call, args.values("-C", "--cd"));
  const requests: string[][] = [[]];
  for (const word of args.operands.slice(own)) {
    if (word === ":::") requests.push([]);
    else if (word !== "--") requests.at(-1)?.push(word);
  }
  for (const [name = "default", ...rest] of requests)
    judgeTask(call, name, findTasks(call, { runner: "mise", folder, name, args: rest }));
  return call.output;
}

/** Runners whose files are programs, so that only the names are known. */
function byNameOnly(call: Invocation): string {
  const { name, args } = call;
  checkArguments(call);
  if (isRehearsal(call)) return call.routine("rehearses");
  folderOf(call, args.values("-C"));
  const goals = goalsOf(call);
  if (name === "ninja" && goals.some((goal) => /^(un)?install$/.test(goal))) return call.flag("packages.global");
  const onlyBuilds = (goal: string): boolean =>
    name === "mvn" && /^(install|dependency:(tree|resolve)|spotless:apply)$/.test(goal);
  for (const goal of goals.length > 0 ? goals : ["all"]) judgeByName(call, onlyBuilds(goal) ? "build" : goal);
  return call.output;
}

/** A monorepo tool also runs the tasks that its own settings add, and those are not read. */
function withUnread(tasks: Task[] | undefined): Task[] | undefined {
  return tasks?.[0] && [...tasks, { ...tasks[0], commands: [UNSURE] }];
}

function monorepo(call: Invocation): string | undefined {
  const { name, args } = call;
  const targets = args.values("-t", "--target", "--targets");
  const operands = call.reading(call.beforeDashes).operands;
  const names = [...operands.filter((word) => !/^(run|run-many|affected)$/.test(word)), ...targets];
  if (names[0] === "exec") return call.routine("works") + call.run(call.commandAfter(1));
  if (names.length === 0) return undefined;
  if (args.has("--dry-run", "--dry")) return call.routine("rehearses");
  const folder = folderOf(call, args.values("--cwd"));
  const filters = args.values("--filter", "-F", "--scope");
  const request = { folder, args: call.afterDashes, workspaces: filters.length > 0 ? filters : ["*"] };
  const runsScripts = name === "turbo" || (name === "lerna" && operands[0] === "run");
  for (const each of name === "turbo" || targets.length > 0 ? names : names.slice(0, 1)) {
    const tasks = runsScripts ? findTasks(call, { runner: "package", name: each, ...request }) : undefined;
    judgeTask(call, each, withUnread(tasks));
  }
  return call.output;
}

const isMsbuildTarget = (word: string): boolean => /^[-/](t|target):/i.test(word);

export const TASKS: Readers = {
  make,
  just,
  task,
  mise,
  "mage ninja gradle mvn sbt poe invoke mill grunt gulp": byNameOnly,
  "turbo nx lerna": monorepo,
  "npm-run-all npm-run-all2 run-s run-p": (call) => {
    for (const [name = "", ...rest] of call.args.operands.map(listed)) {
      const args = rest.filter((word) => word !== "--");
      judgeTask(call, name, findTasks(call, { runner: "package", name, args }));
    }
    return call.routine("works");
  },
  composer: (call) => {
    const [verb = "", script = verb] = call.args.operands;
    if (!/^(run|run-script|test|lint)$/.test(verb)) return undefined;
    folderOf(call, []);
    judgeByName(call, script);
    return call.output;
  },
  "dotnet tox nox": (call) => {
    const names = call.name === "dotnet" ? call.argv.filter(isMsbuildTarget) : call.beforeDashes;
    return names.some((name) => flagByName(call, name)) ? call.output : undefined;
  },
};
