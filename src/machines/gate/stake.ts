// What a call stands to destroy on this machine, and what follows from that.
import * as v from "valibot";
import { count } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { GateFinding } from "./events.ts";

type Policy = ModuleConfig<"gate">;

export const OVERWRITES_WORK: "overwrites-work" = "overwrites-work";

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

/** What git could not give back. It is there only if every part that such a rule flags was measured. */
export interface StakeFact {
  files: number;
  lines: number;
  /** Those that no other ref holds. */
  commits: number;
  stashes: number;
  /** Files in its reach that another call of the same message writes. */
  pending: number;
  /** Undo will keep all of it. */
  copy: boolean;
  /** It replaces an ignored secrets file, or copies a tree over uncommitted work. */
  overwrites: boolean;
}

export const STAKE_FACT: v.GenericSchema<StakeFact> = v.object({
  files: count,
  lines: count,
  commits: count,
  stashes: count,
  pending: count,
  copy: v.boolean(),
  overwrites: v.boolean(),
});

export type Lift = "nothing-at-stake" | "undoable";

interface Call {
  stake?: StakeFact | undefined;
  parts?: readonly { rule: string }[] | undefined;
}

export function isNothing({ files, commits, stashes, pending }: StakeFact): boolean {
  return files + commits + stashes + pending === 0;
}

/** Why the rules about local loss need not ask, if they need not. */
export function liftOf({ stake }: Call, policy: Policy): Lift | undefined {
  if (!stake || !policy.fastPath.enabled) return undefined;
  if (isNothing(stake)) return policy.whenNothingAtStake === "run" ? "nothing-at-stake" : undefined;
  return stake.copy && policy.whenUndoable === "run" ? "undoable" : undefined;
}

export function isLifted(call: Call, rule: string, policy: Policy): boolean {
  return WEIGHED_RULES.includes(rule) && liftOf(call, policy) !== undefined;
}

export function judgeOverwrite(call: Call, policy: Policy): GateFinding | undefined {
  const isOn = policy.fastPath.enabled && !policy.disabledRules.includes(OVERWRITES_WORK);
  const isCovered = call.parts?.some(({ rule }) => OVERWRITE_RULES.includes(rule));
  if (!isOn || isCovered || !call.stake?.overwrites || liftOf(call, policy)) return undefined;
  return { outcome: "confirm", row: OVERWRITES_WORK, by: "local", readings: [] };
}
