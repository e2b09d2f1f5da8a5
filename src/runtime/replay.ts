import type { Step } from "../events/steps.ts";
import type { Inspect } from "./actors.ts";
import { Actors } from "./actors.ts";
import type { Recording } from "./recorded.ts";

type Followed = Pick<Step, "state" | "effects">;

export interface Replayed {
  step: Step;
  /** What followed this time, where it differs from the log. */
  diverged?: Followed | { error: string };
}

/** Whether a value would be logged as this JSON, in any order of keys. */
function isLoggedAs(json: unknown, value: unknown): boolean {
  if (json === value) return true;
  if (json === null) return JSON.stringify([value]) === "[null]";
  if (typeof json !== "object" || typeof value !== "object" || value === null) return false;
  if (Array.isArray(json) || Array.isArray(value)) {
    if (!Array.isArray(json) || !Array.isArray(value) || json.length !== value.length) return false;
    return json.every((item, at) => isLoggedAs(item, value[at]));
  }
  const [logged, fields] = [json, value] as [Record<string, unknown>, Record<string, unknown>];
  let unmatched = Object.keys(logged).length;
  for (const key of Object.keys(fields)) {
    if (fields[key] === undefined) continue;
    if (!isLoggedAs(logged[key], fields[key])) return false;
    unmatched--;
  }
  return unmatched === 0;
}

/** Steps the machines through a log's events, with no network, workers or clock, and compares every state and effect. */
export async function* replay(recording: Recording, inspect?: Inspect): AsyncGenerator<Replayed> {
  const actors = new Actors(recording.config, inspect);
  for await (const step of recording.steps) {
    let diverged: Replayed["diverged"];
    try {
      const replayed = actors.send(step.actor, step.event);
      if (!isLoggedAs(step.state, replayed.state) || !isLoggedAs(step.effects, replayed.effects)) diverged = replayed;
    } catch (error) {
      diverged = { error: String(error) };
    }
    yield { step, diverged };
  }
}
