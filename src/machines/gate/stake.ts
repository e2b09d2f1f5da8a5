// What a call stands to destroy on this machine, and what follows from that.
import * as v from "valibot";
import { count } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";

type Policy = ModuleConfig<"gate">;

export const OVERWRITES_WORK: "overwrites-work" = "overwrites-work";
export const REMOVES_WORK: "removes-work" = "removes-work";

/** The rules that come from the measurement, and from no spelling. */
export const WORK_RULES: readonly string[] = [OVERWRITES_WORK, REMOVES_WORK];

export const MAY_LOSE_WORK: string = "may-lose-work";
export const LOSE_VALUES: string = "files.lose-values";

/** The rules that ask about some overwrites by their spelling. */
export const OVERWRITE_RULES: readonly string[] = ["files.overwrite", LOSE_VALUES];

/** The rules whose loss can be measured. No push, server or cloud is among them. */
export const WEIGHED_RULES: readonly string[] = [
  "files.delete-tree",
  "files.delete-many",
  "files.delete-data",
  "files.delete-outside",
  "files.erase",
  ...OVERWRITE_RULES,
  "git.reset-hard",
  "git.discard",
  "git.clean",
  "git.drop-stash",
  "git.delete-ref",
];

/** The part of a stake that the agent did not make in this session. `tracked` counts those of the files that git tracks. */
const usersStake = v.object({ files: count, tracked: count, commits: count, stashes: count });

/** What git could not give back. It is there only if every part that such a rule flags was measured. */
const stakeFact = v.object({
  files: count,
  lines: count,
  /** Those that no other ref holds. */
  commits: count,
  stashes: count,
  /** Files in its reach that another call of the same message writes. */
  pending: count,
  /** Undo will keep all of it. */
  copy: v.boolean(),
  /** It copies a tree over uncommitted work. */
  overwrites: v.boolean(),
  /** It deletes or wholly replaces a file of the user's, by a command that no rule flags. */
  removes: v.optional(v.boolean()),
  /** Known only while undo is live. */
  users: v.optional(usersStake),
});

export type UsersStake = v.InferOutput<typeof usersStake>;
export type StakeFact = v.InferOutput<typeof stakeFact>;
export const STAKE_FACT: v.GenericSchema<StakeFact> = stakeFact;

export type Lift = "nothing-at-stake" | "own-work" | "undoable" | "unattended";

interface Call {
  hasUi: boolean;
  stake?: StakeFact;
  parts?: readonly { rule: string }[];
}

export function isNothing({ files, commits, stashes, pending }: StakeFact): boolean {
  return files + commits + stashes + pending === 0;
}

export function isAgentsOwn({ users }: StakeFact): boolean {
  return users !== undefined && users.files + users.commits + users.stashes === 0;
}

/** Why the rules about local loss need not ask, if they need not. */
export function liftOf({ stake, hasUi }: Call, policy: Policy): Lift | undefined {
  if (!stake || !policy.fastPath.enabled) return undefined;
  // Whoever wants to be asked when nothing is at stake also wants that when something is.
  const mayRun = policy.whenNothingAtStake === "run";
  if (isNothing(stake)) return mayRun ? "nothing-at-stake" : undefined;
  if (!stake.copy) return undefined;
  if (mayRun && isAgentsOwn(stake)) return "own-work";
  if (policy.whenUndoable === "run") return "undoable";
  const sparesChanges = stake.users?.tracked === 0 && stake.users.stashes === 0;
  return mayRun && !hasUi && policy.withoutUi === "allow-undoable" && sparesChanges ? "unattended" : undefined;
}

/** The rule that the measurement brings up, if any. `stands` says whether the user has left it in force for this call. */
export function workRuleOf(call: Call, policy: Policy, stands: (rule: string) => boolean): string | undefined {
  if (!call.stake || !policy.fastPath.enabled || liftOf(call, policy)) return undefined;
  const isCovered = call.parts?.some(({ rule }) => OVERWRITE_RULES.includes(rule));
  const holds = (rule: string): boolean => !policy.disabledRules.includes(rule) && stands(rule);
  if (call.stake.overwrites && !isCovered && holds(OVERWRITES_WORK)) return OVERWRITES_WORK;
  return call.stake.removes && holds(REMOVES_WORK) ? REMOVES_WORK : undefined;
}
