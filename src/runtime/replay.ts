import { isDeepStrictEqual } from "node:util";
import type { Step } from "../events/steps.ts";
import { Actors, type Inspect } from "./actors.ts";
import type { Recording } from "./recorded.ts";

type Followed = Pick<Step, "state" | "effects">;

export interface Replayed {
  step: Step;
  /** What followed this time, where it differs from the log. */
  diverged?: Followed | { error: string };
}

/** Steps the machines through a log's events, with no network, workers or clock, and compares every state and effect. */
export async function* replay(recording: Recording, inspect?: Inspect): AsyncGenerator<Replayed> {
  const actors = new Actors(recording.config, inspect);
  for await (const step of recording.steps) {
    let diverged: Replayed["diverged"];
    try {
      const replayed = actors.send(step.actor, step.event);
      const asLogged = JSON.parse(JSON.stringify(replayed));
      if (!isDeepStrictEqual(asLogged, { state: step.state, effects: step.effects })) diverged = replayed;
    } catch (error) {
      diverged = { error: String(error) };
    }
    yield { step, diverged };
  }
}
