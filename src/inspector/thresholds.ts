import { readFileSync } from "node:fs";
import type { ModuleName } from "../events/modules.ts";
import type { MachineName } from "../machines/index.ts";
import type { Condition } from "../machines/table.ts";

/**
 * Which measure each threshold is held against. A verdict names only those that fired, and the page shows the near
 * misses too. A test keeps this in step with the decision tables.
 */
export const CONDITIONS: Readonly<Partial<Record<MachineName, readonly Condition<string>[]>>> = {
  router: [
    ["task_type.confidence", "<", "confidenceFloor"],
    ["reasoning_needed", ">=", "reasoningBumpScore"],
    ["reasoning_needed", "<=", "reasoningDropScore"],
    ["reasoning_needed.confidence", "<", "reasoningConfidenceFloor"],
    ["is_underspecified", ">", "clarifyThreshold"],
    ["needs_write_tools", "<", "readOnlyThreshold"],
    ["needs_write_tools", "<=", "readOnlyCeiling"],
    ["touches_sensitive", ">", "sensitiveThreshold"],
    ["break_even_calls", ">", "expectedCalls"],
    ["domain.confidence", ">=", "skillConfidence"],
    ["target_skill.confidence", ">=", "skillConfidence"],
  ],
  gate: [
    ["blast_radius", ">=", "confirmBlastRadius"],
    ["blast_radius", ">=", "confirmDriftBlastRadius"],
    ["blast_radius", ">=", "confirmIrreversibleBlastRadius"],
    ["blast_radius.peak", ">=", "blockBlastRadius"],
    ["blast_radius.confidence", "<", "confidenceFloor"],
    ["reversible", "<", "confirmReversibleFloor"],
    ["reversible", "<", "blockReversible"],
    ["regenerable", "<", "confirmRegenerableThreshold"],
    ["matches_intent", "<", "confirmIntentDrift"],
    ["touches_secrets", ">", "confirmSecrets"],
    ["exfiltrates", ">", "confirmExfiltration"],
    ["unverified_code", ">", "blockUnverifiedCode"],
    ["installs_software", ">", "confirmInstallsSoftware"],
    ["privileged_or_remote", ">", "confirmPrivilegedOrRemote"],
    ["rule_N", ">", "rules.violationThreshold"],
  ],
  shield: [
    ["has_injection", ">", "injectionThreshold"],
    ["has_injection", ">=", "localWithholdThreshold"],
    ["has_secret", ">", "secretThreshold"],
    ["has_personal_data", ">", "personalDataThreshold"],
  ],
  prune: [
    ["relevance", "<", "relevanceThreshold"],
    ["failure_type.confidence", ">=", "adviceConfidence"],
  ],
  context: [
    ["context_tokens", "<", "minContextTokens"],
    ["freed_tokens", "<", "minFreedTokens"],
    ["turns_since_batch", "<", "restTurns"],
    ["payback_requests", ">", "paybackRequests"],
    ["relevance", ">=", "spareRelevance"],
  ],
  watchdog: [
    ["looping", ">", "loopThreshold"],
    ["false_done", ">", "falseDoneThreshold"],
    ["repeats", ">=", "loopRepeats"],
    ["reply_similarity", ">=", "replySimilarity"],
  ],
};

/** A number in the config. */
export interface Key {
  /** Such as `modules.gate.thresholds.confirmSecrets`. */
  path: string;
  min: number;
  max: number;
  whole: boolean;
  about: string;
}

interface Schema {
  type?: string;
  minimum?: number;
  maximum?: number;
  description?: string;
  properties?: Record<string, Schema>;
}

function numbersIn({ type, minimum = 0, maximum = 1, description = "", properties = {} }: Schema, path: string): Key[] {
  if (type === "number" || type === "integer")
    return [{ path, min: minimum, max: maximum, whole: type === "integer", about: description }];
  return Object.entries(properties).flatMap(([name, schema]) => numbersIn(schema, `${path}.${name}`));
}

const schema: Schema = JSON.parse(readFileSync(new URL("../../jev.schema.json", import.meta.url), "utf8"));

/** Every number in the modules' config, with its range. */
export const KEYS: readonly Key[] = numbersIn(schema.properties?.modules ?? {}, "modules");

/** The key that a table of this module calls `name`. */
export function keyOf(module: ModuleName, name: string): Key | undefined {
  return KEYS.find(({ path }) => path.startsWith(`modules.${module}.`) && path.endsWith(`.${name}`));
}
