import { isDeepStrictEqual } from "node:util";
import type { StateValue } from "xstate";
import type { Step } from "../events/steps.ts";
import { machineOf } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import { Actors, SESSION } from "../runtime/actors.ts";
import { activeIn, transitionsOf } from "./charts.ts";
import { pacer, type ViewedRun } from "./run.ts";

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
    let isAsLogged = false;
    try {
      isAsLogged = isDeepStrictEqual(this.#actors.send(actor, event).state, state);
    } catch {
      // A log of another version may hold what today's machine cannot take.
    }
    const taken = isAsLogged && this.#taken.length > 0 ? this.#taken : [{ transitions: [], active: activeIn(state) }];
    const moves = taken.map((move) => ({ seq, event: event.type, ...move }));
    this.moves.set(seq, moves);
  }
}

/** Paths are found on demand, so that opening a long log replays none of it. These are of a run's session machines. */
const tracers = new WeakMap<ViewedRun, Record<string, Tracer>>();

async function traceUpTo(run: ViewedRun, name: string, end: number): Promise<Tracer> {
  const own = tracers.get(run) ?? {};
  tracers.set(run, own);
  own[name] ??= new Tracer(name, run.config);
  const tracer = own[name];
  const pace = pacer();
  while ((run.steps[tracer.read]?.seq ?? Infinity) <= end) {
    tracer.take(run.steps[tracer.read++] as Step);
    await pace();
  }
  return tracer;
}

function traceAfresh(run: ViewedRun, name: string, steps: readonly Step[]): Tracer {
  const start = steps[0]?.seq ?? 0;
  const change = run.stepsOf(undefined).findLast(({ seq, event }) => seq < start && event.type === "configured");
  const tracer = new Tracer(name, run.config);
  for (const step of change ? [change, ...steps] : steps) tracer.take(step);
  return tracer;
}

/** The moves that these steps of one actor made. */
export async function movesOf(run: ViewedRun, steps: readonly Step[]): Promise<Move[]> {
  const last = steps.at(-1);
  const machine = last && machineOf(last.actor);
  if (!machine) return [];
  const { name, lives } = machine;
  const tracer = lives === "session" ? await traceUpTo(run, name, last.seq) : traceAfresh(run, name, steps);
  return steps.flatMap(({ seq }) => tracer.moves.get(seq) ?? []);
}

/** A machine's latest move at or before `seq`, if it has made one. */
export async function latestMove(run: ViewedRun, name: string, seq: number): Promise<Move[]> {
  const steps = run.stepsOf(name).filter((step) => step.seq <= seq);
  const own = steps.filter(({ actor }) => actor === steps.at(-1)?.actor);
  return (await movesOf(run, own)).slice(-1);
}

/** The moves of the call's or the result's chart that a case belongs to. Empty if it belongs to none. */
export function flowOf(run: ViewedRun, name: string, id: number, toolCallId: string | undefined): Promise<Move[]> {
  const startsOf = (machine: string): number[] => {
    const starts = run.stepsOf(machine).filter(({ seq, actor }) => actor === `${machine}:${seq}`);
    const own = starts.filter(({ event }) => "toolCallId" in event && event.toolCallId === toolCallId);
    return own.map(({ seq }) => seq);
  };
  // A provider may use an id again, so a call's steps are those from its start up to that of the next with its id.
  const calls = startsOf("call");
  const from = calls.findLast((seq) => seq < id) ?? 0;
  const until = calls.find((seq) => seq > id) ?? Infinity;
  const starts = startsOf(name).filter((seq) => seq >= from && seq < until);
  const start = starts.findLast((seq) => seq < id) ?? starts[0];
  const steps = run.stepsOf(name).filter(({ actor }) => actor === `${name}:${start}`);
  return movesOf(run, steps);
}
