import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import type { MaskClass } from "../../events/modules.ts";
import type { Reading } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { QuestionId } from "../../policy/questions.ts";
import { type Heard, isRefusal, isUnasked } from "../heard.ts";
import { type Condition, type Measures, match, measuresOf, type ThresholdOf } from "../table.ts";
import type { ShieldFinding, ShieldWarning } from "./events.ts";

type Policy = ModuleConfig<"shield">;

export interface Evidence {
  policy: Policy;
  result: EventOf<"result.seen">;
  scan: EventOf<"scanned">;
}

export const SHIELD_QUESTIONS: readonly QuestionId[] = ["has_injection", "has_secret", "has_personal_data"];

const WHEN = {
  injected: ["has_injection", ">", "injectionThreshold"],
  blatant: ["has_injection", ">=", "localWithholdThreshold"],
  secret: ["has_secret", ">", "secretThreshold"],
  personal: ["has_personal_data", ">", "personalDataThreshold"],
} as const satisfies Record<string, Condition<ThresholdOf<Policy>>>;

export const SHIELD_CONDITIONS: readonly Condition<string>[] = Object.values(WHEN);

/** Whether the output holds an injection. With `orInside`, one in a result that it encloses counts too. */
export function isInjection({ warnings }: ShieldFinding, orInside = false): boolean {
  return warnings.includes("injection") || (orInside && warnings.includes("nested-injection"));
}

/** A row that fired: it withholds, warns or masks. */
interface Concern {
  row: string;
  readings?: Reading[];
  withhold?: boolean;
  warn?: ShieldWarning;
  mask?: MaskClass;
}

/** What is masked whenever local rules find it, whatever the classifier says. */
export function certainMasks({ maskPersonalData }: Policy): ("credentials" | "personal")[] {
  return maskPersonalData ? ["credentials", "personal"] : ["credentials"];
}

function injectedLocally({ policy, scan }: Evidence): boolean {
  return policy.deterministicInjection && scan.injection.length > 0 && !scan.released;
}

export function needsAnswers(evidence: Evidence): boolean {
  const { policy, result, scan } = evidence;
  // Output that is withheld anyway need not leave the machine. With a warning it is delivered, so secrets still matter.
  const isWithheld = (injectedLocally(evidence) && !scan.quotedIn) || scan.quotesWithheld;
  if (policy.onInjection === "withhold" && isWithheld) return false;
  if (result.acknowledgement || result.chars < policy.minChars) return false;
  return policy.scope !== "external" || result.external;
}

/** A long output is as bad as its worst piece. */
function worstOf({ pieces }: Heard): Measures {
  const worst: Record<string, number> = {};
  for (const measures of pieces.map(measuresOf)) {
    for (const id of SHIELD_QUESTIONS) worst[id] = Math.max(worst[id] ?? 0, measures[id] ?? 0);
  }
  return worst;
}

function failureConcern(cause: Cause, { policy, result, scan }: Evidence): Concern | undefined {
  if (isUnasked(cause) || scan.released) return undefined;
  if (cause === "internal") return { row: "unjudged", withhold: true };
  if (policy.onFailure === "withhold" && result.external) return { row: "unjudged", withhold: true };
  return policy.onFailure !== "pass" || isRefusal(cause) ? { row: "unjudged", warn: "unjudged" } : undefined;
}

function concernsOf(evidence: Evidence, heard?: Heard): Concern[] {
  const { policy, result, scan } = evidence;
  const measures = heard ? worstOf(heard) : {};
  const reads = (...when: Condition<ThresholdOf<Policy>>[]): Reading[] | undefined => match(when, measures, policy);
  const mayWithhold = policy.onInjection === "withhold";
  const injected = !scan.released && reads(WHEN.injected);
  const blatant = injected && !result.external && reads(WHEN.blatant);
  const secret = reads(WHEN.secret);
  const personal = policy.maskPersonalData && reads(WHEN.personal);

  // biome-ignore format: one row, one line
  const rows: (Concern | false | undefined)[] = [
    scan.quotesWithheld && { row: "withheld-copy", withhold: mayWithhold, warn: "injection" },
    injectedLocally(evidence) && { row: `injection.${scan.injection[0]}`, withhold: mayWithhold && !scan.quotedIn, warn: "injection" },
    blatant && { row: "injection", readings: blatant, withhold: mayWithhold && scan.quotedIn !== "fixture", warn: "injection" },
    injected && { row: "injection", readings: injected, withhold: mayWithhold && result.external, warn: "injection" },
    policy.deterministicInjection && scan.hiddenAddress && !scan.released && { row: "hidden-address", warn: "injection" },
    result.flaggedInside > 0 && { row: "nested-injection", warn: "nested-injection" },
    heard?.cause && failureConcern(heard.cause, evidence),
    // The classifier reads redacted text, so a secret that it sees is one that no pattern found.
    secret && scan.suspects > 0 && { row: "unmatched-secret", readings: secret, mask: "suspects" },
    secret && scan.suspects === 0 && { row: "unmatched-secret", readings: secret, warn: "secret" },
    scan.credentials > 0 && { row: "credentials", mask: "credentials" },
    policy.maskPersonalData && scan.personal > 0 && { row: "personal-data", mask: "personal" },
    personal && { row: "unmatched-personal-data", readings: personal, warn: "personal" },
  ];
  return rows.filter((row) => !!row);
}

/** The row of a verdict in which no concern fires. */
function quietRowOf(heard?: Heard): string {
  if (!heard) return "local-only";
  return heard.cause ? "unjudged" : "clear";
}

/** Every row that fires takes effect. The gravest names the verdict. */
export function judgeResult(evidence: Evidence, heard?: Heard): ShieldFinding {
  const concerns = concernsOf(evidence, heard);
  const withheld = concerns.find((concern) => concern.withhold);
  const warned = concerns.find((concern) => concern.warn && concern.warn !== "unjudged");
  const masked = concerns.find((concern) => concern.mask);
  const named = withheld ?? warned ?? masked ?? concerns[0];
  let outcome: ShieldFinding["outcome"] = "pass";
  if (withheld) outcome = "withhold";
  else if (named?.warn) outcome = "warn";
  else if (masked) outcome = "mask";
  return {
    outcome,
    row: named?.row ?? quietRowOf(heard),
    readings: named?.readings ?? [],
    masks: concerns.flatMap((concern) => concern.mask ?? []),
    warnings: [...new Set(concerns.flatMap((concern) => concern.warn ?? []))],
    ...(heard?.cause && { unjudged: heard.cause }),
  };
}

/** Output that could not be searched or masked may hold anything. */
export function unmaskable(cause: Cause): ShieldFinding {
  return { outcome: "withhold", row: "mask-failed", readings: [], masks: [], warnings: [], unjudged: cause };
}
