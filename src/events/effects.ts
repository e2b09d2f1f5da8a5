import type { Cause } from "./causes.ts";
import type { RequestKind } from "./modules.ts";
import type { CaseName, TaskOf, Verdict } from "./vocabulary.ts";

/** Work that a machine asks for. Each gets exactly one result event. */
export type Task = TaskOf<CaseName>;

/** What a machine states. Nothing answers it. */
export type Statement =
  | { type: "verdict"; verdict: Verdict }
  | { type: "label"; row: string; label: "allow" | "deny" }
  | { type: "spare"; outputs: string[] }
  | { type: "admit" }
  | { type: "refuse"; cause: Cause }
  | { type: "degrade"; cause: Cause; kind?: RequestKind; detail?: string }
  /** A breaker's pause, which `rested` ends. */
  | { type: "rest"; ms: number };

export type Effect = Task | Statement;
export type EffectOf<T extends Effect["type"]> = Extract<Effect, { type: T }>;

const STATEMENTS: readonly Statement["type"][] = ["verdict", "label", "spare", "admit", "refuse", "degrade", "rest"];

export function isTask(effect: Effect): effect is Task {
  return !STATEMENTS.some((type) => type === effect.type);
}

export function findEffect<T extends Effect["type"]>(effects: readonly Effect[], type: T): EffectOf<T> | undefined {
  return effects.find((effect): effect is EffectOf<T> => effect.type === type);
}
