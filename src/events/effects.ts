import { type ContextStatement, type ContextTask, contextStatements } from "./parts/context.ts";
import { type EvidenceStatement, type EvidenceTask, evidenceStatements } from "./parts/evidence.ts";
import { type ProviderStatement, type ProviderTask, providerStatements } from "./parts/provider.ts";
import { type ShieldStatement, type ShieldTask, shieldStatements } from "./parts/shield.ts";
import type { GateFinding, Verdict } from "./verdicts.ts";

/** Work that a machine asks for. The runner gives each exactly one result event: the one named, or `failed`. */
export type Task =
  /** `answered` */
  | { type: "classify"; questions: string[] }
  /** `user.replied` */
  | { type: "ask"; finding: GateFinding }
  /** `call.reached` or `call.dropped` */
  | { type: "hold" }
  | ShieldTask
  | ContextTask
  | ProviderTask
  | EvidenceTask;

/** What a machine states. Nothing answers it. */
export type Statement =
  | { type: "verdict"; verdict: Verdict }
  | { type: "label"; row: string; label: "allow" | "deny" }
  | ShieldStatement
  | ContextStatement
  | ProviderStatement
  | EvidenceStatement;

export type Effect = Task | Statement;
export type EffectOf<T extends Effect["type"]> = Extract<Effect, { type: T }>;

const STATEMENTS: ReadonlySet<string> = new Set<Statement["type"]>([
  "verdict",
  "label",
  ...shieldStatements,
  ...contextStatements,
  ...providerStatements,
  ...evidenceStatements,
]);

export function isTask(effect: Effect): effect is Task {
  return !STATEMENTS.has(effect.type);
}

export function findEffect<T extends Effect["type"]>(effects: readonly Effect[], type: T): EffectOf<T> | undefined {
  return effects.find((effect): effect is EffectOf<T> => effect.type === type);
}
