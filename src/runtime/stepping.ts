// How XState is made to take a chart's steps.
import {
  type AnyActor,
  type AnyActorScope,
  type AnyMachineSnapshot,
  createActor,
  fromTransition,
  type InspectionEvent,
} from "xstate";
import type { Effect } from "../events/effects.ts";
import type { JevEvent } from "../events/events.ts";
import type { Machine } from "../machines/machine.ts";
import type { Config } from "../policy/config.ts";

export type Inspect = (event: InspectionEvent) => void;

/** A machine under way. If it throws, `send` does not, and the snapshot has the error. */
export interface Running {
  send(event: JevEvent): void;
  getSnapshot(): Pick<AnyMachineSnapshot, "status" | "value" | "context" | "error">;
}

export type Start = (id: string, machine: Machine, config: Config) => Running;

/** An inspector listens to XState's own actors, so each machine gets one. */
export function inspected(emit: (effect: Effect) => void, inspect: Inspect): Start {
  return (id, { chart }, config) => {
    const actor: AnyActor = createActor(chart, { id, input: config, inspect });
    // Unobserved, XState would throw an error from a timer and end Pi.
    actor.subscribe({ error: () => {} });
    actor.on("*", (effect) => emit(effect as Effect));
    return actor.start();
  };
}

/** What a chart needs of the actor that runs it, borrowed from one that does nothing. */
function scopeFor(emit: (effect: Effect) => void): AnyActorScope {
  let borrowed: AnyActorScope | undefined;
  const lend = (_: undefined, __: unknown, scope: AnyActorScope): undefined => {
    borrowed = scope;
  };
  createActor(fromTransition(lend, undefined)).start().send({ type: "lend" });
  return {
    ...(borrowed as AnyActorScope),
    emit,
    defer: (work) => work(),
    actionExecutor: ({ exec, info, params }) => exec?.(info, params),
  };
}

/**
 * Most cases last one or two steps, and making an actor for each takes longer than they do. So this calls the chart's
 * `transition` as an actor would, and cases with the same config start from the same snapshot.
 */
export function unobserved(emit: (effect: Effect) => void): Start {
  const scope = scopeFor(emit);
  const starts = new Map<Machine, { config: Config; snapshot: AnyMachineSnapshot }>();
  return (_, machine, config) => {
    const { chart } = machine;
    let start = starts.get(machine);
    if (start?.config !== config) {
      start = { config, snapshot: chart.getInitialSnapshot(scope, config) };
      starts.set(machine, start);
    }
    let { snapshot } = start;
    return {
      getSnapshot: () => snapshot,
      send(event) {
        try {
          if (snapshot.status === "active") snapshot = chart.transition(snapshot, event, scope);
        } catch (error) {
          snapshot = { ...snapshot, status: "error", output: undefined, error };
        }
      },
    };
  };
}
