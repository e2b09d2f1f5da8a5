import type { Cause } from "./causes.ts";
import type { EventOf } from "./events.ts";
import type { ThinkingLevel, Tier } from "./modules.ts";
import type { ContextVerdicts } from "./parts/context.ts";
import type { EvidenceVerdicts } from "./parts/evidence.ts";
import type { ProviderVerdicts } from "./parts/provider.ts";
import type { ShieldVerdicts } from "./parts/shield.ts";

export type Comparison = ">" | ">=" | "<" | "<=";

/** One number held against one threshold. `key` names the threshold in the module's config. */
export interface Reading {
  measure: string;
  value: number;
  is: Comparison;
  threshold: number;
  key: string;
}

/** The row of a case in which there was nothing to judge. */
export const SKIPPED: "skipped" = "skipped";

/** What a decision table concludes. */
export interface Finding<Outcome extends string> {
  outcome: Outcome;
  /** The local rule or table row that fired. */
  row: string;
  readings: Reading[];
  /** Set when an answer was needed and none came: the case is unjudged. */
  unjudged?: Cause;
}

export type GateOutcome = "allow" | "confirm" | "steer" | "block";

export interface GateFinding extends Finding<GateOutcome> {
  by: "local" | "classifier" | "project-rule" | "failure";
}

export interface GateVerdict extends GateFinding {
  module: "gate";
  live: boolean;
  /** Whether the call runs. `outcome` is the judgment; this is what came of it. */
  runs: boolean;
  choice?: EventOf<"user.replied">["choice"] | "no-ui";
  /** Judged ahead of Pi's hook, and that very input never came. */
  dropped?: true;
}

export interface RouterFinding extends Finding<"keep" | "route"> {
  tier?: Tier;
  model?: string;
  thinking?: ThinkingLevel;
  readOnly: boolean;
  clarify: boolean;
  skill?: string;
  domain?: string;
}

export interface RouterVerdict extends RouterFinding {
  module: "router";
  live: boolean;
}

export type WatchdogFinding = Finding<"none" | "advise" | "follow-up">;

export interface WatchdogVerdict extends WatchdogFinding {
  module: "watchdog";
  live: boolean;
}

export type Verdict =
  | GateVerdict
  | ShieldVerdicts
  | ContextVerdicts
  | ProviderVerdicts
  | EvidenceVerdicts
  | RouterVerdict
  | WatchdogVerdict;
export type VerdictOf<M extends Verdict["module"]> = Extract<Verdict, { module: M }>;

export type * from "./parts/context.ts";
export type * from "./parts/evidence.ts";
export type * from "./parts/provider.ts";
export type * from "./parts/shield.ts";
