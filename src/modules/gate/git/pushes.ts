// Holds each push against the protected branches and the user's rules, by where it really goes.
import { shell } from "../../../host/shell.ts";
import { PROTECTED_BRANCH } from "../../../machines/gate/firm.ts";
import type { ModuleConfig } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Part, Place } from "../../../shell/analysis.ts";
import { isPattern, type Run } from "../../../shell/effects.ts";
import { shown } from "../../../shell/marks.ts";
import { globOf } from "../../../shell/pattern.ts";
import type { PushRequest } from "../../../shell/programs/git-requests.ts";
import { NO_STATE, namesUnder, type PushState, type Target, targetsOf } from "../../../workspace/refspecs.ts";

type Policy = ModuleConfig<"gate">;

export interface BranchTarget extends Target {
  branch: string;
  /** The branch is known only when the command runs, and this is one that it may be. */
  isGuess: boolean;
  /** Such as `main of origin`. */
  where: string;
}

export interface Push {
  run: Run;
  /** The runs of the same call that come before it. */
  earlier: Run[];
  request: PushRequest;
  state: PushState;
  targets: Target[];
}

/** The repository as the earlier runs may leave it. A switch that can fail unnoticed leaves both possible. */
function statesAfter(earlier: readonly Run[], state: PushState): PushState[] {
  let states = [state];
  for (const run of earlier) {
    const { branch, start = "" } = shell().switchOf(run) ?? {};
    if (branch === undefined) continue;
    const [remote = "", ...name] = start.split("/");
    const tracks = [
      [`branch.${branch}.remote`, remote],
      [`branch.${branch}.merge`, `refs/heads/${name.join("/")}`],
    ] as const;
    const settings = [...state.settings, ...(state.refs.has(`refs/remotes/${start}`) ? tracks : [])];
    states = [{ ...state, branch, settings }, ...(run.exitHiddenBy ? states : [])];
  }
  return states;
}

/** `states` are by working folder. For a folder without one, only what the command spells out counts. */
export function pushesIn(runs: readonly Run[], states: ReadonlyMap<string, PushState> = new Map()): Push[] {
  return runs.flatMap((run, at) => {
    const request = shell().pushOf(run);
    if (!request) return [];
    const earlier = runs.slice(0, at).filter(({ cwd }) => cwd === run.cwd);
    const state = states.get(run.cwd) ?? NO_STATE;
    const targets = statesAfter(earlier, state).flatMap((each) => targetsOf(request, each));
    return { run, earlier, request, state, targets };
  });
}

function branchesLike(pattern: string, remote: string, state: PushState): string[] {
  const known = [...namesUnder(state, "refs/heads/"), ...namesUnder(state, `refs/remotes/${remote}/`)];
  const spelling = globOf(pattern.replace(/[\ufdd0-\ufdd4]+/g, "*"));
  return [...new Set(known)].filter((name) => spelling.test(name));
}

export function branchesOf({ targets, state }: Push): BranchTarget[] {
  return targets.flatMap((target) => {
    const { branch: given, remote } = target;
    if (given === undefined) return [];
    const isGuess = isPattern(given);
    const branches = isGuess ? branchesLike(given, remote, state) : [given];
    return branches.map((branch) => ({ ...target, branch, isGuess, where: `${branch} of ${shown([remote])}` }));
  });
}

export function partOf({ words, via }: Run, rule: string, reason: string, target: string): Part {
  return { words, outcome: "confirm", rule, reason, target, ...(via.length > 0 && { via }) };
}

function protectedParts(push: Push, patterns: readonly string[]): Part[] {
  const isProtected = ({ branch }: BranchTarget): boolean => patterns.some((pattern) => globOf(pattern).test(branch));
  return branchesOf(push)
    .filter(isProtected)
    .map(({ branch, isGuess, where }) => {
      const reason = `It ${isGuess ? "may push" : "pushes"} to ${branch}, which is protected.`;
      return partOf(push.run, PROTECTED_BRANCH, reason, where);
    });
}

/** Only the forge knows which branch a pull request is for. */
function mergeParts(runs: readonly Run[], patterns: readonly string[]): Part[] {
  const reason = `It merges on the code host, perhaps into a protected branch (${patterns.join(", ")}).`;
  const merges = patterns.length > 0 ? runs.filter(shell().mergesOnForge) : [];
  return merges.map((run) => partOf(run, PROTECTED_BRANCH, reason, shown(run.argv)));
}

/** What the rules say of the push when it is spelled out, as `git push origin main`, and did not say of it as written. */
function spelledParts(push: Push, policy: Policy, place: Place): Part[] {
  const { run, request } = push;
  const ofUser = policy.customRules.flatMap(({ id, outcome }, at) =>
    outcome === "allow" ? [] : (id ?? `custom.${at + 1}`),
  );
  const wanted = ["git.push-force", ...ofUser];
  const targets = branchesOf(push).filter(({ isForced }) => isForced || ofUser.length > 0);
  return targets.slice(0, LIMITS.pushTargets).flatMap((target) => {
    const { isGuess, where } = target;
    const command = shell().spelledPush(request, target);
    const { parts } = shell().analyseCommand(command, { ...place, shellPrefix: undefined }, policy);
    return parts
      .filter(({ rule, outcome }) => wanted.includes(rule) && outcome !== "allow")
      .map((part): Part => {
        const reason = `It ${isGuess ? "may push" : "pushes"} to ${where}. ${part.reason}`;
        const own = partOf(run, part.rule, reason, where);
        return isGuess ? own : { ...own, outcome: part.outcome };
      });
  });
}

export function pushParts(runs: readonly Run[], pushes: readonly Push[], policy: Policy, place: Place): Part[] {
  const { protectedBranches } = policy;
  return [
    ...pushes.flatMap((push) => protectedParts(push, protectedBranches)),
    ...mergeParts(runs, protectedBranches),
    ...pushes.flatMap((push) => spelledParts(push, policy, place)),
  ];
}
