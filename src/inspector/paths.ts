import { isDeepStrictEqual } from "node:util";
import type { StateValue } from "xstate";
import type { Step } from "../events/steps.ts";
import { machineOf } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import { Actors, SESSION } from "../runtime/actors.ts";
import { activeIn, transitionsOf } from "./charts.ts";
import { pacer } from "./pace.ts";
import type { ViewedRun } from "./run.ts";

/** One move through a chart. An event makes several when it passes through states that wait for nothing. */
export interface Move {
  seq: number;
  event: string;
  transitions: number[];
  active: string[];
}

/** Steps one machine through logged events, and notes the transitions that XState says it took. */
class Tracer {
  readonly moves = new Map<number, Move[]>();
  /** How many of the run's steps it has looked at. */
  read = 0;
  readonly #name: string;
  readonly #actors: Actors;
  #taken: Pick<Move, "transitions" | "active">[] = [];

  constructor(name: string, config: Config) {
    const numbered = transitionsOf(name);
    this.#name = name;
    this.#actors = new Actors(config, (inspected) => {
      if (inspected.type !== "@xstate.microstep" || inspected._transitions.length === 0) return;
      const transitions = inspected._transitions.map((taken) => numbered.indexOf(taken));
      const { value } = inspected.snapshot as unknown as { value: StateValue };
      if (inspected.event.type !== "xstate.init") this.#taken.push({ transitions, active: activeIn(value) });
    });
  }

  /** Where today's machine goes elsewhere than the log says, the logged state is shown and no transition is claimed. */
  take({ seq, actor, event, state }: Step): void {
    if (actor === SESSION) this.#actors.send(actor, event);
    if (machineOf(actor)?.name !== this.#name) return;
    this.#taken = [];
    try {
      if (!isDeepStrictEqual(this.#actors.send(actor, event).state, state)) this.#taken = [];
    } catch {
      this.#taken = [];
    }
    const taken = this.#taken.length > 0 ? this.#taken : [{ transitions: [], active: activeIn(state) }];
    this.moves.set(
      seq,
      taken.map((move) => ({ seq, event: event.type, ...move })),
    );
    this.#taken = [];
  }
}

/** Finds paths through the charts on demand, so that opening a long log replays none of it. */
export class Paths {
  readonly #run: ViewedRun;
  readonly #tracers = new Map<string, Tracer>();

  constructor(run: ViewedRun) {
    this.#run = run;
  }

  /** The moves that these steps of one actor made. */
  async of(steps: readonly Step[]): Promise<Move[]> {
    const name = machineOf(steps[0]?.actor ?? "")?.name;
    if (!name) return [];
    const tracer = machineOf(name)?.lives === "session" ? await this.#upTo(name, steps) : this.#afresh(name, steps);
    return steps.flatMap(({ seq }) => tracer.moves.get(seq) ?? []);
  }

  /** A machine's latest move at or before `seq`. */
  async latest(name: string, seq: number): Promise<Move | undefined> {
    const steps = this.#run.stepsOf(name);
    const last = steps.findLast((step) => step.seq <= seq);
    if (!last) return undefined;
    const own = machineOf(name)?.lives === "session" ? [last] : steps.filter(({ actor }) => actor === last.actor);
    return (await this.of(own)).findLast((move) => move.seq <= seq);
  }

  /** The moves of the call's or the result's chart that a case belongs to. Empty if it belongs to none. */
  async flowOf(name: string, id: number, toolCallId: string | undefined): Promise<Move[]> {
    const startsOf = (machine: string): Step[] =>
      this.#run.stepsOf(machine).filter(({ seq, actor, event }) => {
        return actor === `${machine}:${seq}` && "toolCallId" in event && event.toolCallId === toolCallId;
      });
    // A provider may use an id again, so a call's steps are those from its start up to that of the next with its id.
    const calls = startsOf("call").map(({ seq }) => seq);
    const from = calls.findLast((seq) => seq < id) ?? 0;
    const until = calls.find((seq) => seq > id) ?? Number.POSITIVE_INFINITY;
    const starts = startsOf(name).filter(({ seq }) => seq >= from && seq < until);
    const { actor } = starts.findLast(({ seq }) => seq < id) ?? starts[0] ?? {};
    return this.of(this.#run.stepsOf(name).filter((step) => step.actor === actor));
  }

  #afresh(name: string, steps: readonly Step[]): Tracer {
    const change = this.#run
      .stepsOf(undefined)
      .findLast(({ seq, event }) => seq < (steps[0]?.seq ?? 0) && event.type === "configured");
    const tracer = new Tracer(name, this.#run.config);
    for (const step of change ? [change, ...steps] : steps) tracer.take(step);
    return tracer;
  }

  async #upTo(name: string, steps: readonly Step[]): Promise<Tracer> {
    const tracer = this.#tracers.get(name) ?? new Tracer(name, this.#run.config);
    this.#tracers.set(name, tracer);
    const [all, end, pace] = [this.#run.steps, steps.at(-1)?.seq ?? 0, pacer()];
    while ((all[tracer.read]?.seq ?? Infinity) <= end) {
      tracer.take(all[tracer.read++] as Step);
      await pace();
    }
    return tracer;
  }
}
