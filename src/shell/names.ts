// What the name of a script, a target or a task says, for when its content does not.
import type { Invocation } from "./invocation.ts";

export const CHECKING: RegExp =
  /^(t|tests?|spec|e2e|unit|integration|build|compile|lint|check|checks|typecheck|types|tsc|verify|validate|coverage|vet|ci|all|assemble|package|bundle|clippy|eslint|rubocop|detekt|ktlint|spotless|checkstyle|bench|benchmark)$/;
export const WORKING: RegExp =
  /^(format|fmt|prettier|fix|dev|start|serve|preview|watch|docs?|generate|gen|codegen|storybook|html|clean|distclean|help|list|tasks|routes|dependencies)$/;
const BUILDS = /^(build|assemble|bundle|compile|lint|check|test|package|generate|verify|validate)$/;
const LOOKING = /^(dry|check|notes|preview|plan|diff|status|test|spec|list|ls|show|view|info|help)$/;
/** What is shipped to one of these stays on this machine. */
const NEARBY = /^(local|locally|localhost|m2|yalc|emulator|simulator)$/;
const SHIPPING = /^(deploy|publish|release|ship|promote|upload|rollout|rollback)$/;
const DESTROYING = /^(destroy|nuke|teardown|wipe|delete|purge|terminate)$/;
const DATABASE = /^(db|database|sql|schema|migrate|migration|flyway|liquibase|prisma)$/;
const EMPTYING = /^(reset|drop|wipe|purge|nuke|truncate|fresh|clean)$/;
const DOUBTFUL =
  /^(db|database|migrate|migrations?|seed|reset|drop|prune|remove|push|sync|install|uninstall|prod|production|live|infra|data|volumes?|docker|k8s|git|flyway|liquibase|prisma)$/;

export function wordsIn(name: string): string[] {
  const spaced = name.replace(/([a-z])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

const onlyBuilds = ([first = ""]: readonly string[]): boolean => BUILDS.test(first);

/** Tells whether a name has a word of some kind. */
function tester(words: readonly string[]): (kind: RegExp) => boolean {
  return (kind) => words.some((word) => kind.test(word));
}

export function noteChecks(call: Invocation, name: string): void {
  const has = tester(wordsIn(name));
  if (has(/^(tests?|e2e|build|lint|check|typecheck|verify)$/)) call.survey.traits.checks = true;
}

/** Whether the script itself is told to rehearse. npm keeps the flags before `--`, and these runners have no such flag. */
export function isToldToRehearse({ name, argv, afterDashes }: Invocation): boolean {
  const keepsFlags = /^(npm|mvn|sbt|task|mage|composer)$/.test(name);
  const passed = keepsFlags ? afterDashes : argv;
  if (passed.at(-1) === "-h") return true;
  return passed.some((word, at) => /^--(dry-?run|help)$/.test(word) && passed[at + 1] !== "false");
}

/** Flags a script, target or task by the words in its name. True if it did. */
export function flagByName(call: Invocation, name: string, isTask = true): boolean {
  const words = wordsIn(name);
  const has = tester(words);
  noteChecks(call, name);
  if (has(LOOKING) || isToldToRehearse(call)) return false;
  const acceptsLoss = call.argv.some((word) => /^--(accept-data-loss|force-reset)$/.test(word));
  if (acceptsLoss || (has(DATABASE) && has(EMPTYING))) call.flag("orm.reset");
  else if (onlyBuilds(words)) return false;
  else if (isTask && has(DESTROYING)) call.flag("packages.destructive-script");
  else if (has(SHIPPING) && !has(NEARBY)) call.flag("packages.shipping-script");
  else return false;
  return true;
}

/** The name of a script or an unknown tool, with the subcommands that follow it. What they say that it destroys is left to `destroying.ts`. */
export function flagByCommand(call: Invocation, [program = "", ...rest]: readonly string[]): void {
  const subcommands = rest.slice(0, 3).filter((word) => /^[a-z][a-z:-]*$/.test(word));
  flagByName(call, [program.slice(program.lastIndexOf("/") + 1), ...subcommands].join(" "), false);
}

export function judgeByName(call: Invocation, task: string): void {
  call.tasks.add(task);
  if (flagByName(call, task)) return;
  const words = wordsIn(task);
  // As in `build:prod`, which only says how to build.
  const hasFlavour = onlyBuilds(words) && /^(release|prod|production)$/.test(words.at(-1) ?? "");
  const has = tester(hasFlavour ? words.slice(0, -1) : words);
  if ([SHIPPING, DESTROYING, DOUBTFUL].some(has)) call.unknown("unseen-code");
  else if (has(CHECKING)) call.routineIfResolved("checks");
  else if (has(WORKING)) call.routineIfResolved("works");
  else call.unknown("unseen-code");
}
