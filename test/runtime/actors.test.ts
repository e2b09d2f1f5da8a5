import { join } from "node:path";
import { expect, test } from "vitest";
import "../../src/modules/index.ts";
import type { JevEvent } from "../../src/events/events.ts";
import type { Step } from "../../src/events/steps.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { Actors, SESSION } from "../../src/runtime/actors.ts";
import { openRecording } from "../../src/runtime/recorded.ts";
import { replay } from "../../src/runtime/replay.ts";
import { CHECKOUT } from "../support/sandbox.ts";

const LOG = join(CHECKOUT, "test/golden/log-format-1.jsonl");
const recording = await openRecording(LOG);
const steps = await Array.fromAsync(recording.steps);
const WAYS = [
  ["with no inspector", undefined],
  ["under an inspector", () => {}],
] as const;

test("an inspector changes nothing that follows from a log's events", () => {
  const follow = (actors: Actors) => steps.map(({ actor, event }) => actors.send(actor, event));
  const followed = follow(new Actors(recording.config));
  expect(followed.map(({ state }) => state)).toEqual(steps.map(({ state }) => state));
  expect(follow(new Actors(recording.config, () => {}))).toEqual(followed);
});

test.each(WAYS)("a machine that throws is reported and dropped %s", (_, inspect) => {
  const { actor, event, state } = steps.find((step) => step.event.type === "call.seen") as Step;
  const actors = new Actors(recording.config, inspect);
  expect(() => actors.send(actor, { type: "call.seen" } as JevEvent)).toThrow();
  expect(actors.send(actor, event).state).toBe(state);
});

test("a case starts from the config of its own time", () => {
  const { event } = steps.find((step) => step.event.type === "call.seen") as Step;
  const call = { ...event, live: true, hasUi: false, ahead: false, local: { outcome: "confirm", rule: "git.clean" } };
  const actors = new Actors(recording.config);
  const states = (["allow-with-log", "deny"] as const).map((withoutUi, at) => {
    actors.send(SESSION, { type: "configured", config: resolveConfig({ modules: { gate: { withoutUi } } }) });
    return actors.send(`gate:${at}`, call as JevEvent).state;
  });
  expect(states).toEqual(["flagged", "blocked"]);
});

test.each<[string, (verdict: object) => object, boolean]>([
  ["its keys in another order", (verdict) => Object.fromEntries(Object.entries(verdict).reverse()), false],
  ["a field more", (verdict) => ({ ...verdict, more: null }), true],
  ["a field less", (verdict) => Object.fromEntries(Object.entries(verdict).slice(1)), true],
  ["null for a value", (verdict) => ({ ...verdict, row: null }), true],
  ["an object for a list", (verdict) => ({ ...verdict, readings: {} }), true],
])("a logged verdict with %s", async (_, change, diverges) => {
  const { effects, ...step } = steps.find(
    ({ event, state }) => event.type === "call.seen" && state === "allowed",
  ) as Step;
  async function* changed() {
    yield {
      ...step,
      effects: effects.map((effect) => ({ ...effect, verdict: change((effect as { verdict: object }).verdict) })),
    } as Step;
  }
  const [replayed] = await Array.fromAsync(replay({ ...recording, steps: changed() }));
  expect(replayed?.diverged !== undefined).toBe(diverges);
});
