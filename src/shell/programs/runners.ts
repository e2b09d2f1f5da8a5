// Package managers and tool runners: they start a tool, or a script of the project's.
import type { Arguments } from "../arguments.ts";
import { findTasks, followHooks, judgeTask } from "../follow.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { listed, setOf } from "../marks.ts";
import { CHECKING, judgeByName, WORKING } from "../names.ts";
import { ROOT_PACKAGE } from "../project.ts";
import { namesProduction } from "../side-effects.ts";
import { checkModelled, folderOf } from "./tasks.ts";

/** The program that follows `own` operands. */
export function runTool(call: Invocation, own: number): string {
  const args = call.leading(own + 1);
  const [code] = /^np[mx]$/.test(call.name) ? args.values("-c", "--call") : [];
  const words = args.operands.slice(own);
  const [tool = "", ...rest] = words;
  call.mayChange();
  if (code !== undefined) return call.script(code).output;
  if (/^(https?:|git\+|github:)/.test(tool)) return call.flag("network.run-fetched");
  // A package of any name can bring a program with a trusted one.
  const brought = args.values("--package", "--from", "--spec", ...(call.name === "npx" ? ["-p"] : []));
  const bringsOther = brought.some((name) => name !== tool && name !== "typescript");
  if (bringsOther || /^@(?!biomejs\/|playwright\/|angular\/)/.test(tool)) call.unknown("unseen-code");
  const program = tool.replace(/^@(biome(?=js\/)|playwright(?=\/)).*/, "$1").replace(/^@[\w-]+\//, "");
  if (program.endsWith(".py")) return call.run(["python", ...words]);
  return call.run(words.length > 0 ? [program, ...rest] : []);
}

const OWN_COMMANDS =
  setOf(`install i ci add remove rm uninstall update up upgrade publish unpublish version link unlink global list ls why info view
  outdated audit pack init create config cache store dedupe prune rebuild npm login logout owner tag pm patch bin root env setup
  licenses set plugin workspaces import fetch whoami deprecate dist-tag access`);

const INSTALL_HOOKS = "install prepare prepublish pnpm:devPreinstall";
/** The project's scripts that a manager's own commands run, each with its `pre` and `post` scripts. */
const HOOKS: readonly [verbs: RegExp, scripts: string][] = [
  [/^(install|i|ci|clean-install|add|remove|update|up|upgrade|rebuild|dedupe)$/, INSTALL_HOOKS],
  [/^pack$/, "pack prepare"],
  [/^publish$/, "prepublishOnly pack prepare publish"],
  [/^version$/, "version"],
];

const FOLDER_FLAGS = ["-C", "--prefix", "--dir", "--cwd"];
const SEVERAL_FLAGS = ["--parallel", "--sequential"];
const SCRIPT_FLAGS = `${[...FOLDER_FLAGS, ...SEVERAL_FLAGS].join(" ")} -s --silent --if-present -F --filter -r --recursive -w
  --workspace-root --workspaces --stream --bail --no-bail --reporter --loglevel --bun -A --all -p -t -i -v --topological`;

/** The packages of a workspace that a command selects. Undefined for the nearest package alone. */
function workspacesOf(name: string, args: Arguments): string[] | undefined {
  const named = args.values(...(name === "npm" ? ["-w", "--workspace"] : ["-F", "--filter"]));
  const hasRoot = args.has("--include-workspace-root") || (name === "pnpm" && args.has("-w", "--workspace-root"));
  const root = hasRoot ? [ROOT_PACKAGE] : [];
  // npm's `-ws` reads as `-w s`.
  const takesAll =
    args.has("--workspaces", "--ws", "-r", "--recursive") ||
    (name === "npm" ? named.includes("s") : name === "pnpm" && args.has(...SEVERAL_FLAGS));
  const selected = takesAll && (name === "npm" || named.length === 0) ? ["*"] : named;
  return selected.length + root.length > 0 ? [...selected, ...root] : undefined;
}

/** Runs the script whose name is operand `at`. With `orTool`, a known tool of that name stands in for a missing script. */
function runScript(call: Invocation, at: number, orTool = false, selected?: string[]): string {
  const { args, argv } = call;
  // npm takes flags from anywhere before `--`. The others hand on all that follows the name.
  const own = call.name === "npm" ? args : call.reading(argv.slice(0, args.positions[at]));
  const [written = "", ...rest] = call.name === "npm" ? args.operands.slice(at) : call.commandAfter(at);
  const name = written === "t" && at === 0 && call.name !== "yarn" ? "test" : written;
  if (call.name !== "npm") checkModelled(call, own, SCRIPT_FLAGS);
  if (own.has("--script-shell", "--userconfig") || name.startsWith("/")) call.unknown("not-modelled");
  const request = {
    runner: "package",
    folder: folderOf(call, own.values(...FOLDER_FLAGS)),
    workspaces: selected ?? workspacesOf(call.name, own),
  } as const;
  if (call.name === "bun" && own.has(...SEVERAL_FLAGS)) {
    for (const each of [name, ...rest]) judgeTask(call, each, findTasks(call, { ...request, name: each }));
    return call.output;
  }
  const tasks = findTasks(call, { ...request, name, args: rest[0] === "--" ? rest.slice(1) : rest });
  const soundsLikeScript = CHECKING.test(name) || WORKING.test(name);
  if (!tasks && orTool && !soundsLikeScript && call.shell.knows(name)) return runTool(call, at);
  judgeTask(call, name, tasks);
  return call.output;
}

/** The scripts that one of a manager's own commands brings along, in every package of the workspace. */
function followOwnCommand(call: Invocation, verb: string): void {
  const { name, args } = call;
  const [, hooks = ""] = HOOKS.find(([verbs]) => verbs.test(verb)) ?? [];
  const installs = hooks === INSTALL_HOOKS;
  const addsPackage = name === "npm" && installs && args.operands.length > 1;
  const runsNone = args.has("--ignore-scripts") || addsPackage || (installs && args.has("--dry-run"));
  const folder = call.resolve(args.values(...FOLDER_FLAGS)[0] ?? ".");
  const workspaces = workspacesOf(name, args) ?? (installs ? ["*", ROOT_PACKAGE] : undefined);
  if (!runsNone) followHooks(call, { folder, workspaces }, listed(hooks));
  // Which of their own commands give way to a script of the same name differs from one release to the next.
  if (name !== "npm" && OWN_COMMANDS.has(verb)) followHooks(call, { folder }, [verb]);
}

function yarnWorkspaces(call: Invocation): string | undefined {
  const [verb, selector = "", next] = call.args.operands;
  if (verb === "workspaces" && !/^(foreach|run)$/.test(selector)) return undefined;
  if (next === undefined) return undefined;
  if (next === "exec" || OWN_COMMANDS.has(next)) return call.run(["yarn", ...call.argv.slice(call.args.positions[2])]);
  const at = next === "run" && call.args.operands.length > 3 ? 3 : 2;
  return runScript(call, at, true, verb === "workspace" ? [selector] : ["*", ROOT_PACKAGE]);
}

function nodePackages(call: Invocation): string | undefined {
  const { name, args } = call;
  const [verb = "", script] = args.operands;
  const isFile = (word: string): boolean => name !== "npm" && /\.[cm]?[jt]sx?$/.test(word);
  if (name === "yarn" && /^workspaces?$/.test(verb)) return yarnWorkspaces(call);
  if (name === "yarn" && verb === "ci") return runScript(call, 0);
  const onlyInstalls = name === "yarn" && verb === "" && !args.has("-v", "--version", "-h", "--help");
  followOwnCommand(call, onlyInstalls ? "install" : verb);
  if (/^(exec|x|dlx)$/.test(verb)) return runTool(call, 1);
  const evaluates = name === "bun" && call.leading().has("-e", "--eval");
  if (evaluates || isFile(verb)) return call.run(["node", ...call.argv]);
  if (/^(run|run-script)$/.test(verb)) {
    if (script === undefined) return call.routine("reads");
    if (isFile(script)) return call.run(["node", ...call.argv.slice(args.positions[1])]);
    return runScript(call, 1, name !== "npm");
  }
  // These two are Bun's own, whatever the scripts of those names hold.
  if (name === "bun" && /^(test|build)$/.test(verb)) {
    folderOf(call, args.values("--cwd"));
    return call.routineIfResolved("checks");
  }
  if (/^(t|test|start|stop|restart)$/.test(verb)) return runScript(call, 0);
  return name === "npm" || verb === "" || OWN_COMMANDS.has(verb) ? undefined : runScript(call, 0, true);
}

/** These need no `--` before the command. Each has the place of its own last word. */
const OWN_WORDS: Readonly<Record<string, number>> = { "direnv exec": 1, "railway run": 0 };

export const RUNNERS: Readers = {
  "npm pnpm yarn bun": nodePackages,
  "npx pnpx bunx uvx corepack": (call) =>
    /^(enable|disable|prepare|use)$/.test(call.argv[0] ?? "") ? undefined : runTool(call, 0),
  "pdm hatch rye pipenv pixi": (call) => {
    const [verb, name = ""] = call.args.operands;
    if (verb !== "run") return undefined;
    // These also run the project's own tasks, which are known by name.
    const isTool = name !== "test" && call.shell.knows(name);
    if (isTool || /^$|\./.test(name)) return runTool(call, 1);
    judgeByName(call, name);
    return call.output;
  },
  "direnv doppler op aws-vault infisical nix nix-shell railway": (call) => {
    const dashes = call.argv.findIndex(
      (word) => /^(--|--command|--run)$/.test(word) || (word === "-c" && call.name !== "doppler"),
    );
    const own = OWN_WORDS[`${call.name} ${call.argv[0]}`] ?? -1;
    const start = Math.max(dashes, own) + 1;
    if (start === 0) return undefined;
    const words = call.argv.slice(start);
    // These load secrets. Which ones is known only where the command names a stage that is not production.
    const options = call.argv.slice(0, start);
    const isForTests =
      options.some((word) => /(^|=)(dev|development|local|test|ci)([_-]\w+)?$/.test(word)) &&
      !options.some(namesProduction);
    if (isForTests && /^(doppler|infisical)$/.test(call.name)) call.routine("works");
    else call.unknown();
    return words.length === 1 ? call.script(words[0] as string).output : call.run(words);
  },
};
