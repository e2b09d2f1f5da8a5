import { expect } from "vitest";
import type { AnyStateNode } from "xstate";
import { getShortestPaths, getStateNodes } from "xstate/graph";
import { findEffect, isTask } from "../../src/events/effects.ts";
import type { JevEvent } from "../../src/events/events.ts";
import { machineOf } from "../../src/machines/index.ts";
import "../../src/modules/index.ts";
import type { Layer } from "../../src/policy/config.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { QUESTIONS } from "../../src/policy/questions.ts";
import { Actors, SESSION } from "../../src/runtime/actors.ts";
import { answerTo, type Wanted } from "./stand-in.ts";

export { failed } from "../../src/events/events.ts";

/** An `answered` event with one piece for each argument. An id that is not one of our questions is a noul. */
export function answered(...pieces: Wanted[]): JevEvent {
  return {
    type: "answered",
    pieces: pieces.map((piece) =>
      Object.fromEntries(
        Object.entries(piece).map(([id, wanted]) => [id, answerTo(QUESTIONS[id] ?? { type: "noul" }, wanted)]),
      ),
    ),
    model: "jev-1.14.0",
    source: "provider",
    attempts: 1,
    usage: { inputTokens: 300, outputTokens: 20 },
    redacted: { credentials: 0, personal: 0 },
  };
}

const addresseeOf = (machine: string, event: JevEvent) => (event.type === "configured" ? SESSION : machine);

/** Given a config and past events, when more events come, then the last step is this. */
export function given(machine: string, layer: Layer, past: JevEvent[] = []) {
  return {
    when(...events: JevEvent[]) {
      const actors = new Actors(resolveConfig(layer));
      const step = [...past, ...events].map((event) => actors.send(addresseeOf(machine, event), event)).at(-1);
      const verdict = findEffect(step.effects, "verdict")?.verdict;
      const task = step.effects.find(isTask);
      return {
        ...step,
        verdict,
        task,
        expectVerdict: (wanted: object) => expect(verdict).toMatchObject(wanted),
        expectTask: (wanted: object) => expect(task).toMatchObject(wanted),
      };
    },
  };
}

const transitionsOf = (node: AnyStateNode) => [...[...node.transitions.values()].flat(), ...(node.always ?? [])];

/**
 * Sends every event in every state that `xstate/graph` can reach, under each config, and names the transitions that
 * never fired. `distinguish` picks the part of the context that tells two states apart, and must have few values.
 */
export function uncovered(
  machine: string,
  layers: Layer[],
  events: JevEvent[],
  distinguish = (context) => context,
): string[] {
  const { chart } = machineOf(machine);
  const left = new Set([chart.root, ...getStateNodes(chart)].flatMap(transitionsOf));
  const inspect = (seen) => {
    if (seen.type === "@xstate.microstep") for (const transition of seen._transitions) left.delete(transition);
  };
  for (const input of layers.map((layer) => resolveConfig(layer))) {
    const serializeState = ({ value, context }) =>
      JSON.stringify([value, distinguish(context)], (_, part) => (part === input ? undefined : part));
    for (const { state, steps } of getShortestPaths(chart, { input, events, serializeState, limit: 20_000 })) {
      const past = steps.slice(1).map((step) => step.event as JevEvent);
      for (const event of state.status === "active" ? events.filter((each) => state.can(each)) : []) {
        const actors = new Actors(input, inspect);
        for (const each of [...past, event]) actors.send(machine, each);
      }
    }
  }
  return [...left].map(
    ({ source, eventType, guard, target }) => `${source.id} on "${eventType}" [${guard ?? ""}] to ${target?.[0]?.id}`,
  );
}
