// Package managers and task runners: they start a tool, or a script of the project's that is known only by its name.
import type { Invocation, Readers } from "../invocation.ts";
import { isUnsure, listed } from "../marks.ts";
import { isWorkplace } from "../touches.ts";

const CHECKING =
  /^(t|tests?|spec|e2e|unit|integration|build|compile|lint|check|checks|typecheck|types|tsc|verify|validate|coverage|vet|ci|all|assemble|package|bundle|clippy|eslint|rubocop|detekt|ktlint|spotless|checkstyle|bench|benchmark)$/;
const WORKING =
  /^(format|fmt|prettier|fix|dev|start|serve|preview|watch|docs?|generate|gen|codegen|storybook|html|clean|distclean|help|list|tasks|routes|dependencies)$/;
const BUILDS = /^(build|assemble|bundle|compile|lint|check|test)$/;
const LOOKING = /^(dry|check|notes|preview|plan|diff|status|test|spec)$/;
const SHIPPING = /^(deploy|publish|release|ship|promote|upload|rollout|rollback)$/;
const DESTROYING = /^(destroy|nuke|teardown|wipe|delete|purge|terminate)$/;
const DOUBTFUL =
  /^(db|database|migrate|migrations?|seed|reset|drop|prune|remove|push|sync|install|uninstall|prod|production|live|infra|data|volumes?|docker|k8s|git|flyway|liquibase|prisma)$/;

function wordsIn(name: string): string[] {
  return listed(
    name
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .replace(/[^a-z\d]/g, " "),
  );
}

/** Flags a script, target or task by the words in its name. True if it did. */
function flagByName(call: Invocation, name: string): boolean {
  const words = wordsIn(name);
  const has = (kind: RegExp): boolean => words.some((word) => kind.test(word));
  if (has(/^(tests?|e2e|build|lint|check|typecheck|verify)$/)) call.survey.traits.checks = true;
  if (has(LOOKING) || call.argv.some((word) => /^--(dry-?run|help)$/.test(word))) return false;
  if (
    has(/^(db|database|sql|schema|migrate|migration|flyway|liquibase|prisma)$/) &&
    has(/^(reset|drop|wipe|purge|nuke|truncate|fresh|clean)$/)
  )
    call.flag("orm.reset");
  else if (has(DESTROYING) && !BUILDS.test(words[0] ?? "")) call.flag("packages.destructive-script");
  else if (has(SHIPPING) && !BUILDS.test(words[0] ?? "")) call.flag("packages.shipping-script");
  else return false;
  return true;
}

/** The name of a script or an unknown tool, with the subcommands that follow it. */
export function flagByCommand(call: Invocation, [program = "", ...rest]: readonly string[]): void {
  const subcommands = rest.slice(0, 3).filter((word) => /^[a-z][a-z:-]*$/.test(word));
  flagByName(call, [program.slice(program.lastIndexOf("/") + 1), ...subcommands].join(" "));
}

function judgeTask(call: Invocation, task: string): void {
  if (flagByName(call, task)) return;
  const words = wordsIn(task);
  const has = (kind: RegExp): boolean => words.some((word) => kind.test(word));
  const flavour = BUILDS.test(words[0] ?? "") && /^(release|prod|production)$/.test(words.at(-1) ?? "");
  const doubtful = words
    .slice(0, flavour ? -1 : undefined)
    .some((word) => [SHIPPING, DESTROYING, DOUBTFUL].some((kind) => kind.test(word)));
  if (doubtful) call.unknown("unseen-code");
  else if (has(CHECKING)) call.routineIfResolved("checks");
  else if (has(WORKING)) call.routineIfResolved("works");
  else call.unknown("unseen-code");
}

function judgeTasks(call: Invocation, tasks: readonly string[]): string {
  const folders = call.args.values(
    "-C",
    "--directory",
    "--prefix",
    "--dir",
    "--cwd",
    ...(call.name === "make" ? ["-f", "--file"] : []),
  );
  const home = [".", ...folders].every((folder) => isWorkplace(call.resolve(folder), call.survey.place));
  if (!home && !call.scope.foreign) call.unknown("outside-project");
  if (call.args.values("-f", "--file").includes("-")) call.checkOrigin(call.output);
  for (const task of tasks) judgeTask(call, task);
  return call.output;
}

/** The program that follows `own` operands. */
function runTool(call: Invocation, own: number): string {
  const args = call.leading(own + 1);
  const [code] = /^np[mx]$/.test(call.name) ? args.values("-c", "--call") : [];
  const words = args.operands.slice(own);
  call.survey.traits.readOnly = false;
  if (code !== undefined) return call.script(code).output;
  if (/^(https?:|git\+|github:)/.test(words[0] ?? "")) return call.flag("network.run-fetched");
  // A package of any name can bring a program with a trusted one.
  const brought = args.values("--package", "--from", "--spec", ...(call.name === "npx" ? ["-p"] : []));
  if (
    brought.some((name) => name !== words[0] && name !== "typescript") ||
    /^@(?!biomejs\/|playwright\/|angular\/)/.test(words[0] ?? "")
  )
    call.unknown("unseen-code");
  const program = (words[0] ?? "")
    .replace(/^@(biomejs|playwright)\/.*/, "$1")
    .replace("biomejs", "biome")
    .replace(/^@[\w-]+\//, "");
  return call.run(
    program.endsWith(".py") ? ["python", ...words] : words.length > 0 ? [program, ...words.slice(1)] : [],
  );
}

const OWN_COMMANDS = new Set(
  listed(`install i ci add remove rm uninstall update up upgrade publish unpublish version link unlink global list ls why info view
  outdated audit pack init create config cache store dedupe prune rebuild npm login logout owner tag pm patch bin root env setup
  licenses set plugin workspaces import fetch whoami deprecate dist-tag access`),
);

function nodePackages(call: Invocation): string | undefined {
  const { name, args } = call;
  const own = name === "yarn" && /^workspaces?$/.test(args.operands[0] ?? "") && args.operands.length > 2 ? 2 : 0;
  const [verb = "", script] = args.operands.slice(own);
  if (own > 0) return call.run([name, ...call.argv.slice(args.positions[own])]);
  if (/^(exec|x|dlx)$/.test(verb)) return runTool(call, 1);
  if (/\.[cm]?[jt]sx?$/.test(verb) || (args.has("-e", "--eval") && name === "bun"))
    return call.run(["node", ...call.argv]);
  if (/^(run|run-script)$/.test(verb) && script === undefined) return call.routine("reads");
  if (/^(run|run-script)$/.test(verb)) return judgeTasks(call, [script as string]);
  if (/^(t|test|start)$/.test(verb)) return judgeTasks(call, [verb]);
  if (name === "npm" || verb === "" || OWN_COMMANDS.has(verb)) return undefined;
  return call.shell.knows(verb) && !CHECKING.test(verb) && !WORKING.test(verb)
    ? runTool(call, 0)
    : judgeTasks(call, [verb]);
}

const runs = (verb: RegExp) => (call: Invocation) =>
  verb.test(call.args.operands[0] ?? "") ? runTool(call, 1) : undefined;

export const RUNNERS: Readers = {
  "npm pnpm yarn bun": nodePackages,
  "npx pnpx bunx uvx corepack": (call) =>
    /^(enable|disable|prepare|use)$/.test(call.argv[0] ?? "") ? undefined : runTool(call, 0),
  "uv poetry pipenv pdm hatch rye pipx conda pixi": (call) =>
    call.args.operands[0] === "tool" && call.args.operands[1] === "run" ? runTool(call, 2) : runs(/^run$/)(call),
  "bundle asdf rbenv pyenv": runs(/^exec$/),
  "direnv mise doppler op aws-vault infisical nix nix-shell railway": (call) => {
    const dashes = call.argv.findIndex((word) => /^(--|-c|--command|--run)$/.test(word));
    const own =
      call.name === "direnv" && call.argv[0] === "exec"
        ? 1
        : call.name === "railway" && call.argv[0] === "run"
          ? 0
          : -1;
    const words = call.argv.slice(Math.max(dashes, own) + 1);
    if (dashes < 0 && own < 0) return undefined;
    call.unknown();
    return words.length === 1 ? call.script(words[0] as string).output : call.run(words);
  },
  composer: (call) => {
    const [verb = "", script = verb] = call.args.operands;
    return /^(run|run-script|test|lint)$/.test(verb) ? judgeTasks(call, [script]) : undefined;
  },
  "make just task mage ninja gradle mvn sbt": (call) => {
    const { name, args } = call;
    const tasks = args.operands.filter((word) => !/^[\d\ufdd4]+$|=/.test(word));
    if (
      call.argv.some(isUnsure) ||
      args.has("--eval", "--command") ||
      args.operands.some((word) => /^(SHELL|\w*DIR|PREFIX)=/.test(word))
    )
      call.unknown("unresolved");
    if (name !== "mvn" && args.rehearses(["-n", "--dry-run", "--just-print", "--list", "-l"]))
      return call.routine("rehearses");
    if (/^(make|ninja)$/.test(name) && tasks.some((task) => /^(un)?install$/.test(task)))
      return call.flag("packages.global");
    const named = tasks.map((task) =>
      name === "mvn" && /^(install|dependency:(tree|resolve)|spotless:apply)$/.test(task) ? "build" : task,
    );
    return judgeTasks(call, named.length > 0 ? named : ["all"]);
  },
  dotnet: (call) =>
    call.argv.some((word) => /^[-/](t|target):/i.test(word) && flagByName(call, word)) ? call.output : undefined,
  "tox nox": (call) => {
    for (const word of call.argv.slice(0, call.argv.includes("--") ? call.argv.indexOf("--") : undefined))
      if (flagByName(call, word)) return call.output;
    return undefined;
  },
  "turbo nx lerna": (call) => {
    const tasks = [
      ...call.args.operands.filter((word) => !/^(run|run-many|affected)$/.test(word)),
      ...call.args.values("-t", "--target", "--targets"),
    ];
    if (tasks[0] === "exec") return runTool(call, 1);
    return tasks.length > 0
      ? judgeTasks(
          call,
          call.name === "turbo" || call.args.has("-t", "--target", "--targets") ? tasks : tasks.slice(0, 1),
        )
      : undefined;
  },
};
