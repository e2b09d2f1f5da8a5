import type { EventOf, JevEvent } from "../events/events.ts";
import { TOOLS, type ToolName } from "../events/modules.ts";
import { modeOf } from "../policy/config.ts";
import { SESSION } from "../runtime/actors.ts";
import { deadlineIn, within } from "../runtime/deadline.ts";
import type { Services } from "./services.ts";

export type ToolFact = EventOf<"tool.used" | "tool.missed">;

/** `readDropped` is a part of `missed`: the files that triage dropped and the agent then read. */
type Counts = Record<"used" | "failed" | "missed" | "readDropped", number>;

type Exposure = "direct" | "deferred";

/** A stored key can be a command that Pi runs. One that takes longer leaves the tools as they are. */
const KEY_LOOKUP_MS = 1000;

export function isToolFact(event: JevEvent): event is ToolFact {
  return event.type === "tool.used" || event.type === "tool.missed";
}

/** Which tools the agent has, how often it used each, and how often it missed the chance. */
export class ToolUse {
  offered: readonly ToolName[] = [];
  /** The absolute paths that triage dropped, until they are read or kept. */
  readonly dropped = new Set<string>();
  readonly #services: Services;
  readonly #counts = new Map<ToolName, Counts>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** The tools to offer. `bound` names those that the model has, where its reasoning is bound to them. */
  async toOffer(bound: readonly string[] | undefined, canSearch: boolean): Promise<Map<ToolName, Exposure>> {
    const limit = { deadline: deadlineIn(KEY_LOOKUP_MS) };
    const usable = await within(
      limit,
      () => this.#usable(),
      () => this.offered,
    );
    const exposures = new Map<ToolName, Exposure>();
    for (const tool of TOOLS) {
      // A deferred tool is not sent until the agent has searched for it, so nothing is bound to it before that.
      const isDeferred = tool === "find_code" && canSearch;
      const mayJoin = usable.includes(tool) && (!bound || isDeferred);
      if (mayJoin || bound?.includes(tool)) exposures.set(tool, isDeferred ? "deferred" : "direct");
    }
    return exposures;
  }

  /** The tools that are switched on, and could give an answer. */
  async #usable(): Promise<readonly ToolName[]> {
    const { config, asker } = this.#services;
    if (!config.enabled || !config.tools.enabled) return [];
    const local: ToolName[] = modeOf(config, "gate") === "live" ? ["jev_gate"] : [];
    const tools = (await asker.canAsk("tools")) ? TOOLS : local;
    return tools.filter((tool) => !config.tools.exclude.includes(tool));
  }

  countsOf(tool: ToolName): Counts {
    const counts = this.#counts.get(tool) ?? { used: 0, failed: 0, missed: 0, readDropped: 0 };
    this.#counts.set(tool, counts);
    return counts;
  }

  record(fact: ToolFact): void {
    this.#count(fact);
    this.#services.engine.dispatch(SESSION, fact);
  }

  /** Counts what happened in earlier runs of this session. */
  restore(facts: readonly ToolFact[]): void {
    for (const fact of facts) this.#count(fact);
    const bills = facts.flatMap((fact) => (fact.type === "tool.used" ? { ...fact, answered: fact.requests } : []));
    this.#services.health.budgets.tools.restore(bills, true);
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
