import { assign, setup } from "xstate";
import type { MemoryEvent } from "../../events/events.ts";
import type { Config } from "../../policy/config.ts";
import type { Machine } from "../machine.ts";

/** What a session has learnt, as facts and keyed hashes. */
export interface Memory {
  /** What the user allowed for the session. */
  waivers: readonly string[];
  /** The user's request in which a live watchdog found a loop, until the router has heard of it. */
  loopIn?: number | undefined;
  /** For each call that is running a script, how many results inside it were flagged. NaN when that is not known. */
  flaggedInside: Readonly<Record<string, number>>;
}

export const NOTHING_LEARNT: Memory = { waivers: [], flaggedInside: {} };

function remembering(memory: Memory, event: MemoryEvent): Partial<Memory> {
  switch (event.type) {
    case "waiver.granted":
      return { waivers: [...new Set([...memory.waivers, ...event.waivers])] };
    case "loop.found":
      return { loopIn: event.request };
    case "loop.handled":
      return { loopIn: undefined };
    case "nested.screened": {
      const sum = (memory.flaggedInside[event.parentId] ?? 0) + (event.flagged ?? Number.NaN);
      return { flaggedInside: { ...memory.flaggedInside, [event.parentId]: sum } };
    }
    case "nesting.closed": {
      const { [event.parentId]: _, ...flaggedInside } = memory.flaggedInside;
      return { flaggedInside };
    }
  }
}

const chart = setup({
  types: {} as { context: Memory; events: MemoryEvent; input: Config },
  actions: { learn: assign(({ context, event }) => remembering(context, event)) },
}).createMachine({
  id: "memory",
  context: NOTHING_LEARNT,
  initial: "learning",
  states: {
    learning: {
      on: {
        "waiver.*": { actions: "learn" },
        "loop.*": { actions: "learn" },
        "nested.*": { actions: "learn" },
        "nesting.*": { actions: "learn" },
      },
    },
  },
});

export const memoryMachine: Machine<MemoryEvent> = { name: "memory", chart, lives: "session" };
