import type { Ask } from "../../classifier/asker.ts";
import type { EventOf } from "../../events/events.ts";
import { eventOf, wordsKey } from "../../events/steps.ts";
import { aboutCall, accessOf, commandOf, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { gateMachine } from "../../machines/gate/chart.ts";
import type { GateFinding, GateVerdict } from "../../machines/gate/events.ts";
import { isNothing, type Lift, liftOf, MAY_LOSE_WORK } from "../../machines/gate/stake.ts";
import { required } from "../../machines/machine.ts";
import { modeOf } from "../../policy/config.ts";
import type { Performed } from "../../runtime/module.ts";
import type { Module } from "../module.ts";
import type { Services } from "../services.ts";
import type { Clearance } from "../undo/recording.ts";
import { rulesFor } from "./project-rules.ts";
import { factsOf, reasonOf, tallyOf } from "./reasons.ts";
import { recall, remember, rulesToRemember } from "./remember.ts";
import { askAbout } from "./request.ts";
import { NOTHING_LOST } from "./stake/wording.ts";
import { analyse, type CallContext, type GateSubject, judgeLocally, targetOf } from "./subject.ts";
import { concernOf, coverOf, explanationOf, stopReason } from "./wording.ts";

export interface GateCase {
  subject: GateSubject;
  opening: EventOf<"call.seen">;
}

export interface GateInput {
  caseFor(live: boolean): GateCase;
  /** For a case opened ahead of Pi's hook: whether that very call came. */
  held?: Promise<"call.reached" | "call.dropped">;
  /** Asks in place of the modules' own asker, and on another budget. */
  ask?(ask: Omit<Ask, "live">): Promise<Performed>;
}

export interface GateResult {
  verdict: GateVerdict;
  subject: GateSubject;
  /** For the model, when the call does not run. */
  stop?: string;
  /** For undo, when it does. */
  clearance?: Clearance;
  /** It opened a dialog. */
  asked?: boolean;
}

const CHOICES = {
  allow: "you allowed it",
  "allow-rule": "you allowed the rule",
  deny: "you denied it",
  dismissed: "not approved",
  "no-ui": "nobody to ask",
};

export function openCase(call: ToolCall, context: CallContext, live: boolean, services: Services): GateCase {
  const { engine, host, secrets } = services;
  const policy = engine.config.modules.gate;
  const { orders, earlier, stake, observed } = context;
  const hasUi = host.confirm !== undefined;
  const cleared = [...(observed?.cleared ?? [])];
  if (stake && liftOf({ stake: stake.fact, hasUi }, policy)) {
    for (const words of stake.doubted) cleared.push({ rule: MAY_LOSE_WORK, words });
  }
  const analysis = analyse(call, host, policy, orders, earlier, { ...observed, cleared });
  const { local, parts } = judgeLocally(call, host.place, analysis);
  const recalled = recall(call, analysis, services);
  const remembered = policy.rememberChoices ? recalled : undefined;
  if (recalled?.rules.length && !remembered)
    services.warnOnce("what you allowed always does not hold, since modules.gate.rememberChoices is off.");
  const denials = policy.customRules.flatMap(({ id, outright }, at) => (outright ? (id ?? `custom.${at + 1}`) : []));
  const hashed = parts.map(({ outcome, rule, reason, target }) => ({
    outcome,
    rule,
    // A rule's number passes to another when one is removed, and its waiver must not go along.
    target: /^custom\.\d+$/.test(rule) ? secrets.hash([reason, target]) : target && secrets.hash(target),
    ...(outcome === "block" && denials.includes(rule) && { outright: true }),
  }));
  const file = policy.rules.enabled && accessOf(call) === "write" && pathOf(call, host.place);
  const rules = file ? rulesFor(file, host.place, policy.rules, (why) => services.warnOnce(why)) : [];
  const outside = services.origin.trace(call);
  const opening: GateCase["opening"] = {
    type: "call.seen",
    live,
    ...aboutCall(call),
    inputHash: secrets.hash(call.input),
    ahead: false,
    hasUi,
    local: { outcome: local.outcome, rule: local.rule },
    ...(hashed.length > 0 && { parts: hashed }),
    target: secrets.hash(targetOf(call, host.place)),
    ...(outside.length > 0 && {
      outside: outside.map(({ kind, argument }) => ({ kind, target: secrets.hash(argument) })),
    }),
    ...(stake && { stake: stake.fact }),
    projectRules: rules.length,
    waived: [...engine.memory.waivers],
    ...(remembered?.rules.length && { remembered: remembered.rules }),
  };
  const { scripts } = analysis;
  const { protectedPaths } = policy;
  return { opening, subject: { call, local, parts, outside, rules, scripts, protectedPaths, remembered, ...context } };
}

/** For a call that runs although the gate has a concern, and that the user did not allow. */
function warningOf(verdict: GateVerdict, subject: GateSubject): string | undefined {
  const { outcome, choice, live, by } = verdict;
  if (outcome === "allow" || choice?.startsWith("allow") || (!live && by === "failure")) return undefined;
  const action = outcome === "confirm" ? "ask about" : "stop";
  const would = live ? "had nobody to ask about" : `(in shadow) would ${action}`;
  return `the gate ${would} a ${subject.call.tool} call. ${concernOf(verdict, subject)}`;
}

function clearanceOf({ row, choice }: GateVerdict, { local, parts, stake }: GateSubject, lift?: Lift): Clearance {
  // A call that a rule stops runs only on the user's word, unless its stake has lifted the rule.
  const isWaived = parts.length > 0 && !lift;
  const isAllowedByRule = row === "skip-tools" || (local.outcome === "allow" && local.rule !== "routine");
  const isPromised = stake?.fact.copy && !isNothing(stake.fact);
  return {
    agreed: choice !== undefined || isWaived || isAllowedByRule,
    takesUsersWork: lift === "undoable" || lift === "unattended",
    takesOwnWork: lift === "own-work",
    ...(isPromised && { promised: stake.files }),
  };
}

export const gate: Module<"gate", GateInput, GateResult> = {
  name: "gate",
  machine: gateMachine,
  mode: (config) => modeOf(config, "gate"),
  timeoutMs: (config) => config.modules.gate.timeoutMs,
  asks: "gate",
  open({ caseFor, held, ask }, terms, services) {
    const { asker, host, bus } = services;
    const { subject, opening } = caseFor(terms.live);
    const { call } = subject;
    let message: string | undefined;
    /** What the dialog says, which the viewer shows too. */
    function explain(finding: GateFinding): string {
      const text = explanationOf(finding, subject, host.place);
      const sources = [commandOf(call) ?? "", ...subject.scripts.map((script) => script.text)];
      bus.publish("worded", { about: wordsKey({ opening }), text, sources });
      return text;
    }
    return {
      opening,
      perform: {
        classify({ questions }) {
          const about = { ...askAbout(subject, questions, host.place), persist: terms.config.modules.gate.diskCache };
          return ask?.(about) ?? asker.ask({ ...about, live: terms.live }, terms);
        },
        hold: async () => ({ type: await required(held) }),
        async ask({ finding }) {
          const { remembered } = subject;
          const rules = rulesToRemember(finding, subject.parts);
          const confirmation = {
            question: `run this ${call.tool} call?`,
            call,
            concern: explain(finding),
            covers: coverOf(finding, subject, host.place),
            mayRemember: remembered !== undefined && rules.length > 0,
          };
          const reply = await required(host.confirm)(confirmation, terms.signal);
          message = reply.message;
          if (reply.always) await remember(call, required(remembered), rules, services);
          return { type: "user.replied", choice: reply.choice, ...(reply.always && { always: true }) };
        },
      },
      conclude(decision) {
        const { verdict } = decision;
        const asked = eventOf(decision, "user.replied") !== undefined;
        if (!asked && !verdict.dropped && verdict.outcome !== "allow" && verdict.by !== "failure") explain(verdict);
        if (!verdict.runs) return { verdict, subject, asked, stop: stopReason(verdict, subject, message) };
        const lift = verdict.choice ? undefined : liftOf(opening, terms.config.modules.gate);
        // Undo tells of a loss of the user's afterwards, when it can name the step. The agent's own is not worth a word.
        if (lift === "nothing-at-stake" && opening.parts) bus.publish("notice", { level: "info", text: NOTHING_LOST });
        const text = !verdict.dropped && warningOf(verdict, subject);
        if (text) bus.publish("notice", { level: "warning", text });
        return { verdict, subject, asked, clearance: clearanceOf(verdict, subject, lift) };
      },
    };
  },
  untouched: { outcome: "allow", by: "local", runs: true },
  describe(verdict) {
    const { choice, by, runs } = verdict;
    return {
      remarks: [verdict.unjudged && runs && !choice && "it ran unjudged", choice && CHOICES[choice]],
      rowKind: by === "local" && "local rule",
      unasked: choice === "no-ui" && (runs ? "runs" : "stopped"),
      tally: tallyOf(verdict),
    };
  },
  reason: reasonOf,
  facts: factsOf,
  evidence: {
    reaches: (key, { opening }) => !key.startsWith("modules.gate.rules.") || accessOf(opening) === "write",
  },
  calibration: {
    forActing: {
      needs_approval: true,
      blast_radius: true,
      reversible: false,
      regenerable: false,
      matches_intent: false,
      touches_secrets: true,
      exfiltrates: true,
      unverified_code: true,
      installs_software: true,
      privileged_or_remote: true,
    },
    thresholds: (config) => Object.keys(config.modules.gate.thresholds),
    missWeight: 4,
    isLocallySure: true,
  },
};
