// What a git command does to the work in a repository.
import type { Discard, Loss } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import { native } from "../links.ts";
import { UNSURE } from "../marks.ts";
import { judgePatch } from "../patches.ts";
import { note } from "../touches.ts";

/** These write the files of another commit. Not all of their operands are revisions. */
const CHECKS_OUT = /^(switch|checkout|merge|rebase|reset)$/;
/** Git reads these in its own way. Of its globs, only the star is followed. */
const hasMagic = (path: string): boolean => /^[:~]|[?[{]/.test(path);
const RENAMING = ["-m", "-M", "--move", "-c", "-C", "--copy"];

const discard = (loss: Loss, isExact: boolean): Discard => ({ kind: "discard", ...loss, isExact });

/** Whether the command has no flags but these, and those that only quieten it or say where it works. */
function hasOnly({ args, scope }: Invocation, ...names: string[]): boolean {
  const harmless = ["--", "--folder", "--no-pager", "-P", "-q", "--quiet", ...names];
  const isSteered = [...scope.variables.keys()].some((name) => name.startsWith("GIT_"));
  return !isSteered && args.hasOnly(harmless);
}

function located(call: Invocation, paths: readonly string[]): string[] {
  return paths.map((path) => native(call.resolve(path)));
}

function hardReset(call: Invocation, operands: string[]): Discard[] {
  const isExact = call.verb === "reset" && hasOnly(call, "--hard") && operands.length <= 1;
  return [discard({ what: "worktree", revision: operands[0] }, isExact)];
}

function discardedChanges(call: Invocation, operands: string[]): Discard[] {
  const { verb, args, argv } = call;
  const kindOf = (path: string) => call.kindOf(path) ?? "missing";
  const forcing = ["-f", "--force", "--discard-changes"];
  const mayNameCommit = operands.length <= 1 && operands[0] !== "." && !args.has("--");
  const switches = mayNameCommit && /^(checkout|switch)$/.test(verb);
  if (switches && args.has(...forcing))
    return [discard({ what: "worktree", revision: operands[0], switches: true }, hasOnly(call, ...forcing))];
  // Before `--`, or as the first of several, a word may be a commit.
  const [first = ""] = operands;
  const followsDashes = argv[(args.positions[1] ?? 0) - 1] === "--";
  const mayBePath = operands.length === 1 || kindOf(first) !== "missing";
  const isPath = followsDashes || first === "." || (mayBePath && !args.has("--"));
  const startsWithCommit = verb === "checkout" && (first === "HEAD" || !isPath);
  const paths = operands.slice(startsWithCommit ? 1 : 0);
  const source = startsWithCommit ? first : (args.values("-s", "--source")[0] ?? "HEAD");
  const restoring = ["-S", "--staged", "-W", "--worktree", "-s", "--source", "-m", "--merge", "--ours", "--theirs"];
  const ownFlags = verb === "rm" ? ["-r"] : restoring;
  const isMany = (path: string): boolean => kindOf(path) === "folder" || path.includes("*");
  const isExact =
    /^(checkout|restore|rm)$/.test(verb) &&
    hasOnly(call, ...forcing, ...ownFlags) &&
    paths.length > 0 &&
    !paths.some(hasMagic) &&
    (source === "HEAD" || !paths.some(isMany));
  const namesPaths = paths.length > 0 && verb !== "switch";
  const scopes = located(call, namesPaths ? paths : [call.place.root]);
  // Another commit's file replaces whatever lies at its path.
  const kinds = isExact && source !== "HEAD" ? (["changes", "untracked", "ignored"] as const) : (["changes"] as const);
  return kinds.map((what) => discard({ what, paths: scopes }, isExact));
}

function cleaned(call: Invocation, operands: string[]): Discard[] {
  const { args } = call;
  const paths = located(call, operands.length > 0 ? operands : ["."]);
  const isExact = hasOnly(call, "-f", "--force", "-d", "-x", "-X") && !operands.some(hasMagic);
  const untracked = args.has("-X") ? [] : [discard({ what: "untracked", paths }, isExact)];
  const ignored = args.has("-x", "-X") ? [discard({ what: "ignored", paths }, isExact)] : [];
  return [...untracked, ...ignored];
}

function deletedRefs(call: Invocation, operands: string[]): Discard[] {
  const { verb } = call;
  if (verb === "branch" && call.args.has("-D", "-d", "--delete")) {
    const isExact = hasOnly(call, "-D", "-d", "--delete", "-f", "--force") && operands.length > 0;
    return [discard({ what: "branches", names: operands }, isExact)];
  }
  if (verb === "branch" && call.args.has(...RENAMING)) {
    const isExact = hasOnly(call, ...RENAMING, "-f", "--force") && operands.length <= 2;
    return [discard({ what: "branches", names: operands.slice(-1), movesTo: operands.at(-2) ?? "HEAD" }, isExact)];
  }
  const resetting = ["-B", "-C", "--force-create"];
  const [name, movesTo = "HEAD", ...others] = [...call.args.values(...resetting), ...operands];
  const ownFlags = verb === "branch" ? ["-f", "--force"] : resetting;
  const isExact = verb !== "update-ref" && hasOnly(call, ...ownFlags, "--no-track") && others.length === 0;
  return [discard({ what: "branches", names: name ? [name] : [], movesTo }, isExact)];
}

function droppedStashes(call: Invocation, [action, name = "0"]: string[]): Discard[] {
  const [, position] = /^(?:stash@\{)?(\d+)\}?$/.exec(name) ?? [];
  const loss = { what: "stashes", position: action === "clear" ? undefined : Number(position ?? 0) } as const;
  return [discard(loss, hasOnly(call) && position !== undefined)];
}

const LOSSES: Readonly<Record<string, (call: Invocation, operands: string[]) => Discard[]>> = {
  "git.reset-hard": hardReset,
  "git.discard": discardedChanges,
  "git.clean": cleaned,
  "git.delete-ref": deletedRefs,
  "git.drop-stash": droppedStashes,
};

/** Git looks for work among the tracked and untracked files only, so what it ignores goes without a word. */
function noteIgnoredLoss(call: Invocation, [action = "", folder]: string[]): void {
  const { verb } = call;
  if (verb === "worktree" && action === "remove" && folder !== undefined) {
    note(call, { kind: "delete", path: folder, isTree: true });
    if (call.kindOf(folder) === "folder") call.unknown("may-lose-work");
  }
  if (verb === "sparse-checkout" && /^(set|add|init|reapply|clean)$/.test(action)) {
    call.does(discard({ what: "ignored", paths: located(call, [call.place.root]) }, false));
    call.unknown("may-lose-work");
  }
}

function noteApplied(call: Invocation, operands: string[]): void {
  const { args, survey } = call;
  if (args.has("--check", "--stat", "--numstat", "--summary", "--cached") && !args.has("--apply")) return;
  const isReversed = args.has("-R", "--reverse") && !args.has("-p", "--directory");
  const textOf = (file: string): string | undefined => {
    if (file === "-") return call.stdin;
    const path = call.resolve(file);
    return isReversed && !survey.edited.has(path) ? survey.project.read(path) : survey.files.get(path);
  };
  const files = operands.length > 0 ? operands : ["-"];
  const patch = files.map((file) => textOf(file) ?? UNSURE).join("\n");
  const namesFiles = judgePatch(call, patch);
  if (!namesFiles || patch.includes(UNSURE)) note(call, { kind: "rewrite", path: call.place.root });
}

/** Call it once the rules have spoken, since they say which forms discard work. */
export function noteGitEffects(call: Invocation, firstPart: number): void {
  if (call.scope.foreign) return;
  const { verb } = call;
  const fired = call.survey.parts.slice(firstPart).filter(({ words }) => words === call.words);
  const rules = new Set(fired.map(({ rule }) => rule));
  if (rules.has("git.rewrite-history") || rules.has("git.expire")) call.does(discard({ what: "history" }, false));
  if (call.name !== "git") return;
  const operands = call.args.operands.slice(1);
  // The whole folder of a worktree goes, and a patch names its files.
  if (verb === "apply") noteApplied(call, operands);
  else if (verb !== "worktree")
    for (const rule of rules) call.own.effects.push(...(LOSSES[rule]?.(call, operands) ?? []));
  noteIgnoredLoss(call, operands);
  if (verb === "commit" || verb === "push") call.does({ kind: verb });
  if (verb === "subtree" && operands[0] === "push") call.does({ kind: "push" });
  for (const word of CHECKS_OUT.test(verb) ? operands : []) {
    const revision = word === "-" ? "@{-1}" : word;
    if (/^[\w@]/.test(revision)) call.does({ kind: "checkout", revision });
  }
}
