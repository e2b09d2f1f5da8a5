import type { Budget } from "../classifier/budget.ts";
import type { EventOf, JevEvent } from "../events/events.ts";
import type { ToolName } from "../events/modules.ts";
import { SESSION } from "../runtime/actors.ts";
import type { Engine } from "../runtime/engine.ts";

export type ToolFact = EventOf<"tool.used" | "tool.missed">;

export interface ToolCounts {
  used: number;
  failed: number;
  missed: number;
  /** Of the misses, the files that triage dropped and the agent then read. */
  readDropped: number;
}

export function isToolFact(event: JevEvent): event is ToolFact {
  return event.type === "tool.used" || event.type === "tool.missed";
}

/** Which tools the agent has, how often it used each, and how often it missed the chance. */
export class ToolUse {
  offered: readonly ToolName[] = [];
  /** The absolute paths that triage dropped, until they are read or kept. */
  readonly dropped = new Set<string>();
  readonly #engine: Engine;
  readonly #budget: Budget;
  readonly #counts = new Map<ToolName, ToolCounts>();

  constructor(engine: Engine, budget: Budget) {
    this.#engine = engine;
    this.#budget = budget;
  }

  countsOf(tool: ToolName): ToolCounts {
    const counts = this.#counts.get(tool) ?? { used: 0, failed: 0, missed: 0, readDropped: 0 };
    this.#counts.set(tool, counts);
    return counts;
  }

  record(fact: ToolFact): void {
    this.#count(fact);
    this.#engine.dispatch(SESSION, fact);
  }

  /** Counts what happened in earlier runs of this session. */
  restore(facts: readonly ToolFact[]): void {
    for (const fact of facts) this.#count(fact);
    const bills = facts.flatMap((fact) => (fact.type === "tool.used" ? { ...fact, answered: fact.requests } : []));
    this.#budget.restore(bills, true);
  }

  #count(fact: ToolFact): void {
    const counts = this.countsOf(fact.tool);
    if (fact.type === "tool.used") {
      counts.used++;
      if (fact.outcome !== "answered") counts.failed++;
    } else {
      counts.missed++;
      if (fact.how === "dropped-file") counts.readDropped++;
    }
  }
}
