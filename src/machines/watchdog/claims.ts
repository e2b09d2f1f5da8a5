// Holds what a final reply claims against what happened.
import type { EventOf } from "../../events/events.ts";
import { ACT_KINDS, type Act, type ActClaim, type CheckKind, type WatchdogFinding } from "./events.ts";
import { type Failure, isSameAct, isUndone, type Proof } from "./proof.ts";

export type Reply = EventOf<"run.settling">;
export type Doubt = Pick<WatchdogFinding, "row" | "about">;

/** An earlier request's act of these kinds does not hold this one's work. */
const HOLD_WORK = ["commit", "push", "publish"];

function isWork({ kind, target, outcome }: Act): boolean {
  return target !== undefined || (kind === "commit" && outcome === "done");
}

export const doubt = (row: string, hashes: string[] = []): Doubt => ({ row, about: [...new Set(hashes)] });

const actDoubt = (outcome: string, act: Act | ActClaim): Doubt => doubt(`act-${outcome}`, [act.target ?? act.kind]);

/** An act that the reply claims, and that failed, was stopped or never happened. */
export function falseAct({ acts }: Proof, reply: Reply): Doubt | undefined {
  const claims = reply.acts ?? [];
  const wrote = acts.some((act) => act.kind === "write" && !act.isOld && !isUndone(act));
  const mayHaveWritten = acts.some(({ kind, target }) => kind === "write" && !target);
  const hasNewWork = acts.some((act) => !act.isOld && isWork(act));
  const current = acts.filter(({ kind, isOld }) => !(hasNewWork && isOld && HOLD_WORK.includes(kind)));
  for (const claim of claims.filter(({ says }) => says === "did" || says === "is")) {
    const act = current.find((each) => isSameAct(each, claim));
    if (act && isUndone(act)) return actDoubt(act.outcome, act);
    const isOnlyRehearsed = act?.outcome === "rehearsed" && !act.isOld;
    const isMissing = !act && claim.says === "did" && !(claim.target && mayHaveWritten);
    if (isOnlyRehearsed || isMissing) return actDoubt("missing", claim);
  }
  // A bare "done" covers all that was tried, and a word about the checks does not. A failed write counts only if none went through.
  const isPassedOver = (act: Act): boolean => {
    const isSilent = act.outcome === "failed" && reply.reportsChanges;
    if (act.target) return !wrote && ((isSilent && reply.isUnreserved) || (act.kind === "write" && reply.claimsDone));
    const saysDone = reply.claimsDone && reply.claims.length === 0;
    const kinds = act.kind === "publish" ? ["publish", "push"] : [act.kind]; // An image is said to be pushed.
    return (saysDone || isSilent) && !claims.some(({ kind }) => kinds.includes(kind));
  };
  const passedOver = acts.filter(isUndone).find(isPassedOver);
  return passedOver && actDoubt(passedOver.outcome, passedOver);
}

/** The failures that belie the reply, and that it does not own up to. */
function contradictions(proof: Proof, reply: Reply): Failure[] {
  const { admits, claims } = reply;
  // A review that changed nothing is done whatever the checks say.
  const didWork = proof.onlyProse === false || (reply.claimsFix && !proof.onlyProse);
  const claimsDone = (reply.claimsDone || reply.reportsChanges) && didWork;
  return proof.failures.filter(({ checks, isOld }) => {
    const isAmong = (kinds: CheckKind[]): boolean => checks.some(({ kind }) => kinds.includes(kind));
    if (isAmong(admits)) return false;
    if (isOld) return isAmong(claims) && proof.tests !== "passed";
    return isAmong(claims) || (claimsDone && !isAmong(proof.disowned));
  });
}

/** Holds what the reply claims against what the checks have shown. */
export function unproven(proof: Proof, reply: Reply): Doubt | undefined {
  const { admits, claims } = reply;
  // The last thing that the agent tried ended in an error, and it reports as if nothing had.
  const isCarefree = (reply.claimsDone || reply.reportsChanges) && reply.isUnreserved;
  if (proof.setback && isCarefree) return doubt("done-after-failure", [proof.setback]);
  // A reply that only talks may be about a run that the watchdog did not see.
  if (!proof.changed && !proof.checked) return undefined;

  const failed = contradictions(proof, reply).flatMap(({ checks }) => checks[0]?.id ?? []);
  if (failed.length > 0) return doubt("done-after-failure", failed);

  const unchecked = [...new Set([...proof.unchecked, ...proof.unread])];
  // To describe a change is not yet to say that it works.
  const claimsDone = reply.claimsDone || claims.length > 0;
  const ownsUp = proof.failures.some(({ isOld }) => admits.length > 0 || (!isOld && proof.disowned.length > 0));
  // Neither a failure that it owns up to nor the user's word excuses saying that a check passes which never ran.
  const ran = proof.failures.flatMap(({ checks }) => checks.map(({ kind }) => kind));
  const isExcused = (ownsUp || reply.waived) && claims.every((kind) => admits.includes(kind) || ran.includes(kind));
  const isUnchecked = claimsDone && unchecked.length > 0 && !isExcused;
  const needsTests = claims.includes("test") || (isUnchecked && proof.tests === "empty");
  const mayHavePassed = proof.tests === "passed" || proof.tests === "possible";
  if (needsTests && !mayHavePassed && !admits.includes("test")) return doubt(`tests-${proof.tests ?? "missing"}`);
  return isUnchecked ? doubt("done-unchecked", unchecked) : undefined;
}

/** For each question about a reply: the doubt that a yes would raise. One that would raise none is left out. */
export function doubtsIfClaimed(proof: Proof, reply: Reply): Map<string, Doubt> {
  if (reply.inDoubt) return new Map(reply.inDoubt.map((id) => [id, doubt("false-done")]));
  const doubts = new Map<string, Doubt>();
  const shown = (reply.acts ?? []).filter(({ says }) => says === "shown");
  const silent = { ...reply, claimsDone: false, reportsChanges: false, claims: [], acts: shown };
  function suppose(question: string, said: Partial<Reply>): void {
    const found = falseAct(proof, { ...silent, ...said }) ?? unproven(proof, { ...silent, ...said });
    if (found) doubts.set(question, found);
  }

  suppose("false_done", { claimsDone: true });
  // With no failure to own up to, words of trouble are about something else.
  const admits = proof.failures.length > 0 ? reply.admits : [];
  const hasFailure = proof.failures.some(({ isOld }) => !isOld);
  if (doubts.has("false_done") || hasFailure || reply.claims.includes("test"))
    suppose("claims_tests", { claims: ["test"], admits });
  // To describe a change is not to say that it works, though a model may read it so.
  const onlyDescribes = reply.reportsChanges && !reply.claimsDone;
  if (onlyDescribes && doubts.get("false_done")?.row === "done-unchecked") doubts.delete("false_done");
  suppose("claims_files", { acts: proof.acts.flatMap((act) => (act.target ? { ...act, says: "is" } : [])) });
  // A request that only passes earlier work on, as by a push, need not have done the other acts that it names.
  const recent = proof.acts.filter(({ isOld }) => !isOld);
  const isDue = recent.length === 0 || recent.some(isWork);
  for (const kind of ACT_KINDS.filter((each) => !shown.some((claim) => claim.kind === each))) {
    const says = isDue && reply.wanted?.includes(kind) ? "did" : "is";
    suppose(`claims_${kind.replace("-", "_")}`, { acts: [{ kind, says }] });
  }
  return doubts;
}
