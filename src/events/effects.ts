import type { Cause } from "./causes.ts";
import type { RequestKind } from "./modules.ts";
import type { GateFinding, MaskClass, Verdict } from "./verdicts.ts";

/** Work that a machine asks for. The runner gives each exactly one result event: the one named, or `failed`. */
export type Task =
  /** `answered` */
  | { type: "classify"; questions: string[] }
  /** `user.replied` */
  | { type: "ask"; finding: GateFinding }
  /** `call.reached` or `call.dropped` */
  | { type: "hold" }
  /** `scanned` */
  | { type: "scan" }
  /** `masked` */
  | { type: "mask"; masks: MaskClass[] }
  /** `saved` */
  | { type: "save"; masks: MaskClass[] }
  /** `trimmed` */
  | { type: "trim"; keepPieces: number[] }
  /** `surveyed` */
  | { type: "survey" }
  /** `weighed` */
  | { type: "weigh"; outputs: string[] }
  /** `stubbed` */
  | { type: "stub"; outputs: string[] }
  /** `rested` */
  | { type: "rest"; ms: number };

/** What a machine states. Nothing answers it. */
export type Statement =
  | { type: "verdict"; verdict: Verdict }
  | { type: "label"; row: string; label: "allow" | "deny" }
  | { type: "spare"; outputs: string[] }
  | { type: "admit" }
  | { type: "refuse"; cause: Cause }
  | { type: "degrade"; cause: Cause; kind?: RequestKind; detail?: string };

export type Effect = Task | Statement;
export type EffectOf<T extends Effect["type"]> = Extract<Effect, { type: T }>;

const STATEMENTS: ReadonlySet<string> = new Set<Statement["type"]>([
  "verdict",
  "label",
  "spare",
  "admit",
  "refuse",
  "degrade",
]);

export function isTask(effect: Effect): effect is Task {
  return !STATEMENTS.has(effect.type);
}

export function findEffect<T extends Effect["type"]>(effects: readonly Effect[], type: T): EffectOf<T> | undefined {
  return effects.find((effect): effect is EffectOf<T> => effect.type === type);
}
