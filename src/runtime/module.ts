// What the kernel needs of a module.

import type { ResultEvent } from "../events/events.ts";
import type { Decision, SentRecord } from "../events/steps.ts";
import type { CaseName, OpeningOf, TaskOf } from "../events/vocabulary.ts";
import type { CaseMachine } from "../machines/machine.ts";
import type { Config, Mode } from "../policy/config.ts";
import type { TimeLimit } from "./deadline.ts";

/** What the scheduler has settled about one case. */
export interface CaseTerms extends TimeLimit {
  /** As it was when the case opened. */
  config: Config;
  live: boolean;
}

export interface Performed {
  event: ResultEvent;
  sent?: SentRecord;
}

type Handler<T> = (task: T) => Promise<Performed | ResultEvent> | ResultEvent;

/** One for each task that the machine can emit. Each settles by the deadline. A throw is shown, and counts as `failed`. */
export type Handlers<N extends CaseName> = { [T in TaskOf<N> as T["type"]]: Handler<T> };

/** The content stays in the handlers, and the machine gets only the facts of the opening. */
export interface OpenCase<N extends CaseName, Result> {
  opening: OpeningOf<N>;
  perform: Handlers<N>;
  /** What a live case hands back to its hook. It is called in shadow too. */
  conclude(decision: Decision<N>): Result;
}

export interface Submittable<N extends CaseName, Input, Result, Services> {
  machine: CaseMachine<N>;
  mode(config: Config): Mode;
  /** How long the provider has to answer. Left out, the module asks none. */
  timeoutMs?(config: Config): number;
  /** Undefined when there is nothing to judge. In shadow it is called only after the hook has returned. */
  open(input: Input, terms: CaseTerms, services: Services): OpenCase<N, Result> | undefined;
}
