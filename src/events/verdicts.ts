import type { Cause } from "./causes.ts";
import type { EventOf } from "./events.ts";
import type { ThinkingLevel, Tier } from "./modules.ts";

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

export type MaskClass = "credentials" | "personal" | "suspects";
export type ShieldWarning = "injection" | "nested-injection" | "secret" | "personal" | "unjudged";

export interface ShieldFinding extends Finding<"pass" | "mask" | "warn" | "withhold"> {
  masks: MaskClass[];
  warnings: ShieldWarning[];
}

export interface ShieldVerdict extends ShieldFinding {
  module: "shield";
  live: boolean;
}

export interface PruneFinding extends Finding<"keep" | "trim"> {
  /** The failure class to give advice on. */
  advice?: string;
}

export interface PruneVerdict extends PruneFinding {
  module: "prune";
  live: boolean;
  /** Characters kept from the model. Negative when a failure that Pi had cut came back. */
  savedChars: number;
}

/** An old output, as context pruning sees it. */
export type OldOutput = EventOf<"surveyed">["outputs"][number];

export interface ContextFinding extends Finding<"keep" | "stub"> {
  /** How many outputs became stubs, and how many the classifier spared. */
  stubs: number;
  spared: number;
  savedTokens: number;
  savedChars: number;
}

export interface ContextVerdict extends ContextFinding {
  module: "prune";
  live: boolean;
  advice?: undefined;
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

export type Verdict = GateVerdict | ShieldVerdict | PruneVerdict | ContextVerdict | RouterVerdict | WatchdogVerdict;
export type VerdictOf<M extends Verdict["module"]> = Extract<Verdict, { module: M }>;
