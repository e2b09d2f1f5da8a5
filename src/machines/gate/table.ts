import type { Answers } from "../../events/answers.ts";
import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { type Heard, isRefusal, isUnasked } from "../heard.ts";
import { matching, measuresOf } from "../table.ts";
import type { GateFinding, GateOutcome } from "./events.ts";
import { isFirm, OUTSIDE_ORIGIN, SHARED_HISTORY } from "./firm.ts";
import { breaks, gateQuestions, judgeAnswers, likeliestFirst } from "./rows.ts";
import { liftOf, WEIGHED_RULES, WORK_RULES, workRuleOf } from "./stake.ts";

type Policy = ModuleConfig<"gate">;
type Call = EventOf<"call.seen">;

const SEVERITY: readonly GateOutcome[] = ["allow", "confirm", "steer", "block"];
const ON_FAILURE = { allow: "allow", confirm: "confirm", deny: "block" } as const;

function byRule(outcome: GateOutcome, row: string): GateFinding {
  return { outcome, row, by: "local", readings: [] };
}

/** A waiver names a rule or a row, and its target where it has one. */
function waiverOf(rule: string, target: string | undefined): string {
  return target === undefined ? rule : `${rule} ${target}`;
}

function isWaived({ waived }: Call, rule: string, target: string | undefined): boolean {
  if (rule === SHARED_HISTORY) return false;
  return waived.includes(rule) || waived.includes(waiverOf(rule, target));
}

/** Whether the user has lifted a rule or a row: for the session, or always, which goes for no block and no firm rule. */
function isLifted(call: Call, { outcome, rule, target }: { outcome: string; rule: string; target?: string }): boolean {
  if (isWaived(call, rule, target)) return true;
  return outcome === "confirm" && !isFirm(rule) && call.remembered?.includes(rule) === true;
}

/** "For the session" covers these very arguments, in any later call. */
function originWaivers({ outside = [] }: Call): string[] {
  return outside.map(({ target }) => waiverOf(OUTSIDE_ORIGIN, target));
}

/** What "for the session" covers of a finding. A provider that does not answer is no fact about one call. */
export function waiversFor(call: Call, { by, row }: GateFinding): string[] {
  if (row === OUTSIDE_ORIGIN) return originWaivers(call);
  if (row === "unjudged") return [row];
  if (by !== "local" || WORK_RULES.includes(row)) return [waiverOf(row, call.target)];
  if (!call.parts) return [row];
  return call.parts.filter(({ rule }) => rule === row).map(({ target }) => waiverOf(row, target));
}

/** The call with those of the session's waivers that could bear on it. */
export function withWaivers(call: Call, waivers: readonly string[]): Call | undefined {
  const { parts = [], outside = [] } = call;
  const targets = [call, ...parts, ...outside].map(({ target }) => target);
  const waived = waivers.filter((waiver) => {
    const [, target] = / ([0-9a-f]{16})$/.exec(waiver) ?? [];
    return target === undefined || targets.includes(target);
  });
  return call.assumes?.some((waiver) => !waivers.includes(waiver)) ? undefined : { ...call, waived };
}

/** A waiver lifts one part of a command, so every other part still has its say. */
function gravestPart(call: Call, policy: Policy): Call["local"] {
  if (!call.parts) return call.local;
  const lift = liftOf(call, policy);
  const open = call.parts.filter(({ rule }) => !lift || !WEIGHED_RULES.includes(rule));
  const standing = open.find((part) => part.outcome === "unknown" || !isLifted(call, part));
  const rule = lift && open.length < call.parts.length ? lift : call.local.rule;
  return standing ?? { outcome: "allow", rule };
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
  return denied && byRule("block", denied.rule);
}

/** Undefined when local rules leave the call open. */
function judgeLocally(call: Call, policy: Policy): GateFinding | undefined {
  const { fastPath } = policy;
  const denial = denialOf(call);
  if (denial) return denial;
  // Without the fast path the classifier stands in for the rules, but never for the user's own word.
  const firm = fastPath.enabled ? [] : call.parts?.filter(({ rule }) => isFirm(rule));
  const order = firm?.find(({ rule, target }) => !isWaived(call, rule, target));
  const { outcome, rule } = order ?? gravestPart(call, policy);
  if (outcome === "unknown") return undefined;
  if (outcome !== "allow" && !fastPath.enabled && !order) return undefined;
  return byRule(outcome === "block" && !fastPath.block ? "confirm" : outcome, rule);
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
  const asks = policy.classify !== "off" && needsGateQuestions(call, policy);
  return [...(asks ? gateQuestions(policy.thresholds) : []), ...ruleQuestions(call)];
}

/** Every source has its say and the strictest wins, so no answer can soften a local rule. */
export function judgeCall(call: Call, policy: Policy, heard?: Heard): GateFinding {
  const open = needsGateQuestions(call, policy);
  const answers = heard?.cause ? undefined : heard?.pieces[0];
  const local = judgeLocally(call, policy);
  const capped = (finding?: GateFinding): GateFinding | undefined =>
    finding?.outcome === "block" && !policy.allowBlock ? { ...finding, outcome: "confirm" } : finding;
  const stands = (rule: string, outcome: string): boolean => !isLifted(call, { outcome, rule, target: call.target });
  const isFromOutside = originWaivers(call).some((waiver) => !call.waived.includes(waiver));
  const workRule = workRuleOf(call, policy, (rule) => !isWaived(call, rule, call.target));

  const findings = [
    denialOf(call),
    capped(local?.outcome === "allow" ? undefined : local),
    isFromOutside && policy.outsideOrigin !== "off" && byRule("confirm", OUTSIDE_ORIGIN),
    workRule && byRule("confirm", workRule),
    heard?.cause && judgeFailure(call, heard.cause, policy),
    open && policy.classify === "off" && judgeFailure(call, "classifier-off", policy),
    answers && capped(judgeProjectRules(call, answers, policy)),
    answers && open && policy.classify !== "off" && capped(judgeAnswers(answers, policy.thresholds, stands)),
    local?.outcome === "allow" && local,
  ].filter((finding) => !!finding);

  const [strictest] = findings.sort((a, b) => SEVERITY.indexOf(b.outcome) - SEVERITY.indexOf(a.outcome));
  if (!strictest) return byRule("allow", "skip-tools");
  const steers = strictest.outcome === "confirm" && policy.confirmMode === "steer";
  return steers ? { ...strictest, outcome: "steer" } : strictest;
}
