import type { Answers } from "../../events/answers.ts";
import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { type Heard, isRefusal, isUnasked } from "../heard.ts";
import { matching, measuresOf } from "../table.ts";
import type { GateFinding, GateOutcome } from "./events.ts";
import { isFirm, SHARED_HISTORY } from "./firm.ts";
import { judgeOrigin, OUTSIDE_ORIGIN, originWaivers } from "./origin.ts";
import { breaks, gateQuestions, judgeAnswers, likeliestFirst } from "./rows.ts";
import { isLifted, judgeWork, liftOf, WORK_RULES } from "./stake.ts";

type Policy = ModuleConfig<"gate">;
type Call = EventOf<"call.seen">;

const SEVERITY: readonly GateOutcome[] = ["allow", "confirm", "steer", "block"];
const ON_FAILURE = { allow: "allow", confirm: "confirm", deny: "block" } as const;

/** A waiver names a rule or a row, and its target where it has one. */
function waiverOf(rule: string, target: string | undefined): string {
  return target === undefined ? rule : `${rule} ${target}`;
}

function isWaived({ waived }: Call, rule: string, target: string | undefined): boolean {
  if (rule === SHARED_HISTORY) return false;
  return waived.includes(rule) || waived.includes(waiverOf(rule, target));
}

/** "Always" lifts questions only, and no firm one. */
function isRemembered({ remembered = [] }: Call, rule: string, outcome: string): boolean {
  return outcome === "confirm" && !isFirm(rule) && remembered.includes(rule);
}

/** What "for the session" covers of a finding. A provider that does not answer is no fact about one call. */
export function waiversFor(call: Call, { by, row }: GateFinding): string[] {
  if (row === OUTSIDE_ORIGIN) return originWaivers(call);
  if (by !== "local" || WORK_RULES.includes(row)) return [waiverOf(row, row === "unjudged" ? undefined : call.target)];
  if (!call.parts) return [row];
  return call.parts.filter(({ rule }) => rule === row).map(({ target }) => waiverOf(row, target));
}

/** The call with those of the session's waivers that could bear on it. */
export function withWaivers(call: Call, waivers: readonly string[]): Call | undefined {
  const ofParts = [...(call.parts ?? []), ...(call.outside ?? [])].map(({ target }) => target);
  const targets = [undefined, call.target, ...ofParts];
  const waived = waivers.filter((waiver) => targets.includes(/ ([0-9a-f]{16})$/.exec(waiver)?.[1]));
  return call.assumes?.some((waiver) => !waivers.includes(waiver)) ? undefined : { ...call, waived };
}

/** A waiver lifts one part of a command, so every other part still has its say. */
function gravestPart(call: Call, policy: Policy): Call["local"] {
  if (!call.parts) return call.local;
  const unlifted = call.parts.filter(({ rule }) => !isLifted(call, rule, policy));
  const standing = unlifted.find(
    ({ outcome, rule, target }) =>
      outcome === "unknown" || !(isWaived(call, rule, target) || isRemembered(call, rule, outcome)),
  );
  const lift = unlifted.length < call.parts.length ? liftOf(call, policy) : undefined;
  return standing ?? { outcome: "allow", rule: lift ?? call.local.rule };
}

function ruleQuestions(call: Call): string[] {
  return Array.from({ length: call.projectRules }, (_, index) => `rule_${index}`);
}

function judgeProjectRules(call: Call, answers: Answers, { rules }: Policy): GateFinding | undefined {
  if (isWaived(call, "project-rule", call.target)) return undefined;
  const rows = ruleQuestions(call).map((id) => ({ id, when: [breaks(id)] }));
  const thresholds = { "rules.violationThreshold": rules.violationThreshold };
  const [broken] = matching(rows, measuresOf(answers), thresholds).sort(likeliestFirst);
  return broken && { outcome: rules.onViolation, row: "project-rule", by: "project-rule", readings: broken.readings };
}

/** What the user has denied outright is stopped, whatever else is allowed. */
function denialOf({ parts }: Call): GateFinding | undefined {
  const denied = parts?.find(({ outright }) => outright);
  return denied && { outcome: "block", row: denied.rule, by: "local", readings: [] };
}

/** Undefined when local rules leave the call open. */
function judgeLocally(call: Call, policy: Policy): GateFinding | undefined {
  const { fastPath } = policy;
  const denial = denialOf(call);
  if (denial) return denial;
  // Without the fast path the classifier stands in for the rules, but never for the user's own word.
  const order = call.parts?.find(({ rule, target }) => isFirm(rule) && !isWaived(call, rule, target));
  const local = fastPath.enabled ? gravestPart(call, policy) : (order ?? gravestPart(call, policy));
  if (local.outcome === "unknown" || (local.outcome !== "allow" && !fastPath.enabled && !order)) return undefined;
  const outcome = local.outcome === "block" && !fastPath.block ? "confirm" : local.outcome;
  return { outcome, row: local.rule, by: "local", readings: [] };
}

function judgeFailure(call: Call, cause: Cause, { onFailure }: Policy): GateFinding {
  let outcome: GateOutcome = ON_FAILURE[onFailure];
  if (isUnasked(cause)) outcome = onFailure === "deny" ? "confirm" : "allow";
  if (isRefusal(cause) && outcome === "allow") outcome = "confirm";
  if (cause === "aborted" || cause === "internal") outcome = "block";
  const row = isRefusal(cause) ? "refused" : "unjudged";
  if (outcome === "confirm" && isWaived(call, row, call.target)) outcome = "allow";
  return { outcome, row, by: "failure", readings: [], unjudged: cause };
}

function needsGateQuestions(call: Call, policy: Policy): boolean {
  if (policy.skipTools.includes(call.tool)) return false;
  const local = judgeLocally(call, policy);
  return local === undefined || (local.outcome === "allow" && policy.classify === "all");
}

/** What to ask about a call: nothing, when local rules settle it. */
export function questionsFor(call: Call, policy: Policy): string[] {
  if (policy.classify === "off") return ruleQuestions(call);
  return [...(needsGateQuestions(call, policy) ? gateQuestions(policy.thresholds) : []), ...ruleQuestions(call)];
}

/** Every source has its say and the strictest wins, so no answer can soften a local rule. */
export function judgeCall(call: Call, policy: Policy, heard?: Heard): GateFinding {
  const open = needsGateQuestions(call, policy);
  const answers = heard?.cause ? undefined : heard?.pieces[0];
  const local = judgeLocally(call, policy);
  const capped = (finding?: GateFinding): GateFinding | undefined =>
    finding?.outcome === "block" && !policy.allowBlock ? { ...finding, outcome: "confirm" } : finding;

  const stands = (row: string, outcome: string): boolean =>
    !isWaived(call, row, call.target) && !isRemembered(call, row, outcome);

  const findings = [
    denialOf(call),
    capped(local?.outcome === "allow" ? undefined : local),
    judgeOrigin(call, policy),
    judgeWork(call, policy, (rule) => !isWaived(call, rule, call.target)),
    heard?.cause && judgeFailure(call, heard.cause, policy),
    open && policy.classify === "off" && judgeFailure(call, "classifier-off", policy),
    answers && capped(judgeProjectRules(call, answers, policy)),
    answers && open && policy.classify !== "off" && capped(judgeAnswers(answers, policy.thresholds, stands)),
    local?.outcome === "allow" && local,
  ].filter((finding) => !!finding);

  const [strictest] = findings.sort((a, b) => SEVERITY.indexOf(b.outcome) - SEVERITY.indexOf(a.outcome));
  if (!strictest) return { outcome: "allow", row: "skip-tools", by: "local", readings: [] };
  return strictest.outcome === "confirm" && policy.confirmMode === "steer"
    ? { ...strictest, outcome: "steer" }
    : strictest;
}
