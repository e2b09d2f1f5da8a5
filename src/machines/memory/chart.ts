import { assign, setup } from "xstate";
import type { Lesson } from "../../events/events.ts";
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

function withLesson(memory: Memory, lesson: Lesson): Partial<Memory> {
  switch (lesson.type) {
    case "waiver.granted":
      return { waivers: [...new Set([...memory.waivers, ...lesson.waivers])] };
    case "loop.found":
      return { loopIn: lesson.request };
    case "loop.handled":
      return { loopIn: undefined };
    case "nested.screened": {
      const sum = (memory.flaggedInside[lesson.parentId] ?? 0) + (lesson.flagged ?? Number.NaN);
      return { flaggedInside: { ...memory.flaggedInside, [lesson.parentId]: sum } };
    }
    case "nesting.closed": {
      const { [lesson.parentId]: _, ...flaggedInside } = memory.flaggedInside;
      return { flaggedInside };
    }
  }
}

const chart = setup({
  types: {} as { context: Memory; events: Lesson; input: Config },
  actions: { learn: assign(({ context, event }) => withLesson(context, event)) },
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

export const memoryMachine: Machine<Lesson> = { name: "memory", chart, lives: "session" };
