// Whose history a forced push replaces.
import { SHARED_HISTORY } from "../../../machines/gate/firm.ts";
import type { Environment } from "../../../policy/environment.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Part } from "../../../shell/analysis.ts";
import { fetchedBy, isGit } from "../../../shell/programs/git-requests.ts";
import { git, linesOf } from "../../../workspace/git.ts";
import { isDefaultBranch, remotesOf, trackingRefOf, valuesOf } from "../../../workspace/refspecs.ts";
import { type BranchTarget, branchesOf, type Push, partOf } from "./pushes.ts";

/** Others build on these, whoever has committed to them. */
const LONG_LIVED = /^(dev|develop|development|next|stable|staging|prod|production|gh-pages|releases?([/-].*)?)$/;

export interface Forcing {
  parts: Part[];
  /** It is a lease, and all that it can replace is the user's and the agent's own, on a feature branch. */
  isOwn: boolean;
  /** A fetch in the same call makes the lease void, so it may also replace what nobody here has seen. */
  isBlind?: boolean;
}

/** Those who wrote commits that the push may drop, but for the user. The agent commits under the user's name. */
async function othersOn(push: Push, target: BranchTarget, env: Environment, signal: AbortSignal): Promise<string[]> {
  const { run, earlier, request, state } = push;
  const trackingRef = trackingRefOf(state, target.remote, target.branch);
  if (trackingRef === undefined) throw new Error("this repository does not follow that branch");
  const tip = request.expects || (state.refs.has(trackingRef) ? trackingRef : undefined);
  if (tip === undefined) return [];
  // After a rebase or an amendment in the same call, any of the commits may be gone.
  const staysAsItIs = earlier.every((each) => each.onlyReads || !isGit(each));
  const kept = staysAsItIs && target.source !== "" ? [`^${target.source}`] : [];
  const own = [env.GIT_AUTHOR_EMAIL, env.EMAIL, ...valuesOf(state, "user.email")].map((each) => each?.toLowerCase());
  // What another branch of a remote has stays there.
  const elsewhere = [`--exclude=${trackingRef.replace("refs/remotes/", "")}`, "--remotes"];
  const log = ["log", "--no-show-signature", "--format=%ae", "--not", ...elsewhere, "--not", "--end-of-options"];
  const authors = await git(run.cwd, [...log, tip, ...kept, "--"], { signal });
  const addresses = new Set(linesOf(authors.toLowerCase()));
  return [...addresses].filter((address) => !own.includes(address));
}

/** A fetch renews the lease, on commits that nobody here has seen. */
function isLeaseRenewed({ earlier, request, state }: Push, { branch }: BranchTarget): boolean {
  const fetches = earlier.filter(({ onlyReads }) => !onlyReads).map(fetchedBy);
  const renews = (names: string[] | undefined): boolean => names?.length === 0 || names?.includes(branch) === true;
  const needsIncluded = request.needsIncluded || valuesOf(state, "push.useforceifincludes").at(-1) === "true";
  return !request.expects && !needsIncluded && fetches.some(renews);
}

export async function forcingOf(push: Push, env: Environment, signal: AbortSignal): Promise<Forcing> {
  const { run, request, state } = push;
  // With no remote to go to, the push only fails.
  if (request.remote === undefined && remotesOf(state).length === 0) return { parts: [], isOwn: false };
  const forced = branchesOf(push).filter(
    ({ isForced, source }) => isForced || source === "" || request.force !== undefined,
  );
  const parts: Part[] = [];
  const isWhole = forced.length === push.targets.length && forced.length <= LIMITS.pushTargets;
  let isOwn = request.force === "lease" && isWhole && forced.length > 0;
  for (const target of forced.slice(0, LIMITS.pushTargets)) {
    const { remote, branch, source, isGuess, where } = target;
    const others = isGuess ? undefined : await othersOn(push, target, env, signal).catch(() => undefined);
    const isDefault = isDefaultBranch(state, remote, branch);
    const ask = (reason: string) => parts.push(partOf(run, SHARED_HISTORY, reason, where));
    if (isDefault) ask(`It ${isGuess ? "may rewrite" : "rewrites"} the default branch, ${where}.`);
    else if (others?.length) ask(`It drops or rewrites commits by ${others.slice(0, 3).join(", ")} on ${where}.`);
    const isFeature = !isDefault && !LONG_LIVED.test(branch) && remotesOf(state).includes(remote);
    isOwn &&= isFeature && source !== "" && others?.length === 0;
  }
  return { parts, isOwn, isBlind: forced.some((target) => isLeaseRenewed(push, target)) };
}
