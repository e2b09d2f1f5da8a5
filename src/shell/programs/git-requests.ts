// What a run asks of git, for those who then look at the repository to learn what will come of it.
import { Arguments } from "../arguments.ts";
import { effectsOf, type Run } from "../effects.ts";
import { listed, shown, UNSURE } from "../marks.ts";

export interface PushRequest {
  remote: string | undefined;
  refspecs: string[];
  /** As they would be written again. */
  flags: string[];
  /** What `-c` sets, as `key=value`. */
  settings: string[];
  /** What it pushes where it names no refspec. Left out, the config says. */
  scope: "branches" | "tags" | undefined;
  deletes: boolean;
  force: "plain" | "lease" | undefined;
  /** The commit that a lease expects on the remote, if it names one. */
  expects: string | undefined;
  /** Git refuses the push unless the remote's commits have been on the local branch. */
  needsIncluded: boolean;
}

/** What `git add`, or a commit by itself, puts into the index. With no paths, that is of the whole repository. */
export interface Staging {
  paths: string[];
  takes: "tracked" | "untracked" | "ignored";
}

export interface Switch {
  /** It is a mark where that cannot be told. */
  branch: string;
  /** For a new branch, what it starts from. */
  start?: string | undefined;
  /** It leaves HEAD on no branch. */
  detaches?: boolean;
}

function argumentsOf({ argv: [program, ...words], isElsewhere }: Run, ...verbs: string[]): Arguments | undefined {
  const args = program === "git" && !isElsewhere ? new Arguments(program, words) : undefined;
  return verbs.length === 0 || verbs.includes(args?.operands[0] ?? "") ? args : undefined;
}

/** Whether it is one of git's subcommands, on this machine. */
export function isGit(run: Run): boolean {
  return argumentsOf(run)?.operands[0] !== undefined;
}

export function makesRepository(run: Run): boolean {
  return argumentsOf(run, "init") !== undefined;
}

function forceOf(args: Arguments): PushRequest["force"] {
  if (args.has("-f", "--force", "--mirror")) return "plain";
  return args.has("--force-with-lease") ? "lease" : undefined;
}

/** The push that `git subtree push` ends with. What it sends is cut from HEAD, unless it names another commit. */
function subtreePushOf(run: Run): PushRequest | undefined {
  const [, action, remote = "", ref] = argumentsOf(run, "subtree")?.operands ?? [];
  if (action !== "push" || ref === undefined) return undefined;
  const refspec = ref.includes(":") ? ref : ref.replace(/^\+?/, "$&HEAD:");
  return pushOf({ ...run, argv: ["git", "push", remote, refspec] });
}

/** Undefined for a dry run too. */
export function pushOf(run: Run): PushRequest | undefined {
  const args = argumentsOf(run, "push");
  if (!args) return subtreePushOf(run);
  if (args.rehearses(["-n", "--dry-run"])) return undefined;
  const [, remote = args.values("--repo")[0], ...refspecs] = args.operands;
  const own = new Arguments("git", ["push", ...run.argv.slice((args.positions[0] ?? 0) + 2)]);
  const tags = args.has("--tags") ? "tags" : undefined;
  return {
    remote,
    refspecs,
    flags: own.spelledFlags(),
    settings: args.values("-c"),
    scope: args.has("--all", "--branches", "--mirror") ? "branches" : tags,
    deletes: args.has("-d", "--delete"),
    force: forceOf(args),
    expects: args.values("--force-with-lease")[0]?.split(":")[1],
    needsIncluded: args.flags.some(({ name }) => name === "--force-if-includes"),
  };
}

/** The same push, with a lease that no fetch can renew. */
export function withFirmLease({ argv }: Run): string {
  return shown([...argv, "--force-if-includes"]);
}

/** The push of one branch, with all spelled out that its refspec or the config implies. */
export function spelledPush(
  { flags }: PushRequest,
  { remote, branch, source, isForced }: { remote: string; branch: string; source: string; isForced: boolean },
): string {
  const forcing = isForced ? ["--force"] : [];
  const deleting = source === "" ? ["--delete"] : [];
  return shown(["git", "push", ...flags, ...forcing, ...deleting, remote, branch]);
}

export function isCommit(run: Run): boolean {
  return argumentsOf(run, "commit")?.has("--dry-run") === false;
}

export function stagingOf(run: Run): Staging | undefined {
  const args = argumentsOf(run, "add", "stage", "commit");
  if (!args || args.has("--dry-run")) return undefined;
  const [verb, ...paths] = args.operands;
  if (verb === "commit") return paths.length > 0 || args.has("-a", "--all") ? { paths, takes: "tracked" } : undefined;
  if (args.has("-n")) return undefined;
  if (args.has("-u", "--update")) return { paths, takes: "tracked" };
  return { paths, takes: args.has("-f", "--force") ? "ignored" : "untracked" };
}

/** The paths that it takes out of the index. With none, that is all. */
export function unstagedBy(run: Run): string[] | undefined {
  const args = argumentsOf(run, "rm", "reset", "restore");
  const [verb, ...operands] = args?.operands ?? [];
  if (!args || args.has("--soft") || (verb === "restore" && !args.has("-S", "--staged"))) return undefined;
  return operands.filter((word) => word !== "HEAD");
}

export function switchOf(run: Run): Switch | undefined {
  if (run.argv.slice(0, 3).join(" ") === "gh pr checkout") return { branch: UNSURE };
  const args = argumentsOf(run, "switch", "checkout", "branch", "rebase");
  if (!args) return undefined;
  const [verb, first, second] = args.operands;
  if (verb === "rebase") return second === undefined ? undefined : { branch: second };
  if (verb === "branch") return args.has("-m", "-M") && first && !second ? { branch: first } : undefined;
  const made = args
    .values("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    .findLast((value) => !value.includes("="));
  if (made !== undefined) return { branch: made, start: first };
  const takesFiles = second !== undefined || args.has("--") || effectsOf([run], "discard").length > 0;
  if (first === undefined || (takesFiles && !args.has("-f", "--force"))) return undefined;
  return { branch: first === "-" || args.has("-t", "--track") ? UNSURE : first, detaches: args.has("-d", "--detach") };
}

/** Whether all that it does is to go to another branch, with the uncommitted changes. */
export function onlySwitches(run: Run): boolean {
  return argumentsOf(run, "switch", "checkout") !== undefined && switchOf(run) !== undefined;
}

export function changesStashes(run: Run): boolean {
  return argumentsOf(run, "stash") !== undefined && !run.onlyReads;
}

/** What a `git stash` of the whole repository takes. Undefined for any other form. */
export function stashedBy(run: Run): Staging["takes"] | undefined {
  const args = argumentsOf(run, "stash");
  if (!args?.hasOnly(listed("-q -u -m --quiet --include-untracked --message"))) return undefined;
  if (!/^stash( push)?$/.test(args.operands.join(" "))) return undefined;
  return args.has("-u", "--include-untracked") ? "untracked" : "tracked";
}

/** The stash that it applies, and whether it brings back what was staged. */
export function unstashedBy(run: Run): { stash: string; withIndex: boolean } | undefined {
  const args = argumentsOf(run, "stash");
  const [, action = "", name = "0"] = args?.operands ?? [];
  if (!args || !/^(pop|apply)$/.test(action)) return undefined;
  return { stash: /^\d+$/.test(name) ? `stash@{${name}}` : name, withIndex: args.has("--index") };
}

/** The branches that it fetches. With none, that is all. */
export function fetchedBy(run: Run): string[] | undefined {
  return argumentsOf(run, "fetch", "pull", "remote")?.operands.slice(2);
}

/** Whether a forge's client merges a pull request or a branch. */
export function mergesOnForge(run: Run): boolean {
  const [program = "", ...words] = run.argv;
  if (program !== "gh" && program !== "glab") return false;
  const [noun = "", verb = ""] = new Arguments(program, words).operands;
  if (noun === "api") return !run.onlyReads && /\/merges?$/.test(verb);
  return /^(pr|mr)$/.test(noun) && /^(merge|accept)$/.test(verb) && !words.includes("--help");
}
