// What the page can ask about one run.

import type { Workers } from "../host/workers.ts";
import { FLOW_MACHINES, machineOf } from "../machines/index.ts";
import type { Machine } from "../machines/machine.ts";
import { LIMITS } from "../policy/limits.ts";
import { Commands, callIdOf } from "./commands.ts";
import { detailOf, rowOf } from "./decisions.ts";
import { type Move, Paths } from "./paths.ts";
import type { ViewedRun } from "./run.ts";
import { HttpError } from "./server.ts";
import { whatIf } from "./what-if.ts";

const ROWS_A_REPLY = 5000;

function found<T>(thing: T | undefined, what: string): T {
  if (thing === undefined) throw new HttpError(404, `There is no such ${what}.`);
  return thing;
}

export class RunApi {
  run: ViewedRun;
  readonly #first: ViewedRun;
  readonly #commands: Commands;
  #paths: Paths;
  /** How often the run has been replaced. The page then starts again. */
  #edition = 0;

  constructor(run: ViewedRun, workers: Workers) {
    this.run = run;
    this.#first = run;
    this.#paths = new Paths(run);
    this.#commands = new Commands(run.header.session.file, workers);
  }

  async answer(path: string, query: URLSearchParams, signal: AbortSignal): Promise<object> {
    const run = this.#first.replacement ?? this.#first;
    if (run !== this.run) {
      this.run = run;
      this.#paths = new Paths(run);
      this.#edition++;
    }
    switch (path) {
      case "api/timeline":
        return this.#timeline(Math.max(0, Number(query.get("from")) || 0));
      case "api/decision":
        return detailOf(found(run.decision(Number(query.get("id"))), "decision"), this.#paths);
      case "api/moves":
        return this.#moves(found(machineOf(query.get("machine") ?? ""), "machine"), query);
      case "api/commands": {
        const ids = query.getAll("id").map(Number);
        if (ids.length > LIMITS.viewerLookups) throw new HttpError(400, `Ask for at most ${LIMITS.viewerLookups}.`);
        return this.#commands.of(
          ids.flatMap((id) => run.decision(id) ?? []),
          run,
        );
      }
      case "api/what-if":
        return whatIf(run, query, signal);
      default:
        throw new HttpError(404, "There is no such page.");
    }
  }

  /** The way of a case's own call or result through that chart. Of any other chart, its latest move up to `seq`. */
  async #moves(machine: Machine, query: URLSearchParams): Promise<Move[]> {
    const picked = FLOW_MACHINES.includes(machine) && this.run.decision(Number(query.get("id")));
    if (picked) return this.#paths.flowOf(machine.name, picked.id, callIdOf(picked, this.run));
    const latest = await this.#paths.latest(machine.name, Number(query.get("seq") ?? Infinity));
    return latest ? [latest] : [];
  }

  /** The page asks again and again. A stream would hold one of the six connections that a browser allows. */
  #timeline(from: number): object {
    const { decisions, steps, notes, dialogs, ending, isGoingOn } = this.run;
    const rows = decisions.slice(from, from + ROWS_A_REPLY).map(rowOf);
    const more = from + rows.length < decisions.length;
    const state = { edition: this.#edition, events: steps.length, notes, ending, isGoingOn };
    return { ...state, rows, more, waiting: dialogs.map(rowOf) };
  }
}
