import { setTimeout as sleep } from "node:timers/promises";
import { createInspector, type StatelyInspectionEvent } from "@statelyai/inspect";
import type { AnyMachineSnapshot, InspectionEvent } from "xstate";
import type { Step } from "../events/steps.ts";
import { isOpening, machineOf } from "../machines/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { Actors, SESSION } from "../runtime/actors.ts";
import { pacer, type ViewedRun } from "./run.ts";

const BATCH = 50;
const POLL_MS = 100;

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
const mayHoldText = (value: unknown): boolean => typeof value === "string" || Array.isArray(value);

/** Copies values without the text and lists of any config in them, which hold paths, patterns and hosts. */
class Facts {
  // Known by identity, so it does not matter under which name a machine keeps its share.
  readonly #config = new WeakSet<object>();

  noteConfig(part: unknown): void {
    if (!isObject(part)) return;
    this.#config.add(part);
    for (const inner of Object.values(part)) this.noteConfig(inner);
  }

  of<T>(value: T): T {
    if (!isObject(value)) return value;
    const isConfig = this.#config.has(value);
    if (Array.isArray(value)) return (isConfig ? [] : value.map((item) => this.of(item))) as T;
    const kept = Object.entries(value).filter(([, inner]) => !(isConfig && mayHoldText(inner)));
    return Object.fromEntries(kept.map(([key, inner]) => [key, this.of(inner)])) as T;
  }
}

/** Runs the same actors over a run's steps, and gathers what `@statelyai/inspect` makes of them. */
class Feed {
  readonly #facts = new Facts();
  readonly #actors: Actors;
  readonly #firstSnapshots = new Map<string, unknown>();
  readonly #out: StatelyInspectionEvent[] = [];
  readonly #inspector = createInspector({ send: (event) => this.#out.push(event) }, { serializationDepthLimit: 32 });
  readonly #opened = new Set<string>();
  #quiet = false;

  constructor(run: ViewedRun) {
    this.#facts.noteConfig(run.config);
    this.#actors = new Actors(run.config, (event) => this.#hear(event));
  }

  /** A quiet step only brings the machines that live for the session up to date. */
  take({ actor, event }: Step, quiet: boolean): void {
    if (isOpening(event) && !quiet) this.#opened.add(actor);
    if (actor !== SESSION && machineOf(actor)?.lives !== "session" && !this.#opened.has(actor)) return;
    if (event.type === "configured") this.#facts.noteConfig(event.config);
    this.#quiet = quiet;
    try {
      this.#actors.send(actor, event);
    } catch {
      // A log of another version may hold what today's machine cannot take. Its snapshot says "error".
    }
  }

  async drain(): Promise<StatelyInspectionEvent[]> {
    // The library converts each event in a timer of its own. It reads a new actor's snapshot then, which is too late.
    await sleep(1);
    return this.#out.splice(0).map((event) => {
      if (event.type !== "@xstate.actor") return event;
      const snapshot = this.#firstSnapshots.get(event.sessionId) ?? { status: "active" };
      this.#firstSnapshots.delete(event.sessionId);
      return { ...event, snapshot } as StatelyInspectionEvent;
    });
  }

  #hear(inspected: InspectionEvent): void {
    const forward = (event: InspectionEvent): void => this.#inspector.inspect.next?.(event);
    if (inspected.type === "@xstate.actor") forward(inspected);
    if (inspected.type !== "@xstate.event" && inspected.type !== "@xstate.snapshot") return;
    const starts = inspected.event.type === "xstate.init";
    if (this.#quiet && !starts) return;
    const event = this.#facts.of(inspected.event);
    if (inspected.type === "@xstate.event") forward({ ...inspected, event });
    else {
      const { status, value, context } = inspected.snapshot as AnyMachineSnapshot;
      const snapshot = { status, value, context: this.#facts.of(context), children: {}, historyValue: {}, tags: [] };
      if (starts) this.#firstSnapshots.set(inspected.actorRef.sessionId, snapshot);
      forward({ ...inspected, event, snapshot: snapshot as unknown as AnyMachineSnapshot });
    }
  }
}

/** The XState inspector's messages for the latest steps, then for each new one, in batches. Facts only. */
export async function* statelyFeed(run: ViewedRun, signal: AbortSignal): AsyncGenerator<StatelyInspectionEvent[]> {
  const [feed, pace] = [new Feed(run), pacer(signal)];
  const first = run.steps.length - LIMITS.statelyEvents;
  for (let at = 0; ; ) {
    while (at === run.steps.length) await sleep(POLL_MS, undefined, { signal, ref: false });
    for (const end = Math.min(run.steps.length, Math.max(at, first) + BATCH); at < end; at++) {
      feed.take(run.steps[at] as Step, at < first);
      await pace();
    }
    yield await feed.drain();
  }
}
