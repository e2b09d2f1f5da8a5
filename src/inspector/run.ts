import { setImmediate } from "node:timers/promises";
import type { Topics } from "../events/bus.ts";
import { findEffect } from "../events/effects.ts";
import type { Step } from "../events/steps.ts";
import { counted } from "../events/text.ts";
import type { Verdict } from "../events/vocabulary.ts";
import { isOpening, machineOf } from "../machines/index.ts";
import { allModules } from "../modules/index.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { Cases, type RecordedDecision } from "../runtime/recorded.ts";

/** The tasks that the user answers. */
const ASKS = ["ask", "consent", "confirm"];

/** By Pi's reason. */
const ENDINGS: Readonly<Record<string, string>> = {
  quit: "Pi quit",
  reload: "/reload began another",
  new: "Pi began a new session",
  resume: "Pi went on with another session",
  fork: "Pi forked the session",
};

/** A log or a session that the viewer offers. */
export interface Offered {
  file: string;
  title: string;
}

export function endingFor(reason: string): string {
  return `This run has ended: ${ENDINGS[reason] ?? "Pi closed it"}.`;
}

/** What the viewer holds of one run of one session. It only grows. */
export class ViewedRun {
  readonly title: string;
  readonly sessionFile: string | undefined;
  /** The config at the start. */
  readonly config: Config;
  readonly steps: Step[] = [];
  /** In the order in which they closed. */
  readonly decisions: RecordedDecision[] = [];
  /** What the viewer cannot show, and why. */
  readonly notes: string[] = [];
  /** Where the step that is being added comes from, for a message about damage. */
  where: () => string = () => this.title;
  /** How the run ended, in a sentence, once it has. */
  ending: string | undefined;
  /** Whether Pi is known to be still at it. */
  isGoingOn = false;
  /** The run that came after it. */
  next: Offered | undefined;
  /** The same session, audited again since it has grown. */
  replacement: ViewedRun | undefined;
  /** How many audits of the session came before this one. The page starts again when it changes. */
  edition = 0;
  /** By `wordsKey`, for a run that is made in this process. */
  words: Map<string, Topics["worded"]> = new Map();
  readonly #cases: Cases;
  readonly #byId = new Map<number, RecordedDecision>();
  readonly #byMachine = new Map<string | undefined, Step[]>();

  constructor(title: string, sessionFile: string | undefined, config: Config) {
    this.title = title;
    this.sessionFile = sessionFile;
    this.config = config;
    this.#cases = new Cases(config, () => this.where());
  }

  /** Passes over a step that it has already. False once it is full. */
  add(step: Step): boolean {
    if (step.seq <= (this.steps.at(-1)?.seq ?? 0)) return true;
    if (this.steps.length >= LIMITS.viewerEvents) {
      this.note(`Only the first ${counted(LIMITS.viewerEvents, "event")} are shown.`);
      return false;
    }
    const decision = this.#cases.add(step);
    this.steps.push(step);
    this.stepsOf(machineOf(step.actor)?.name).push(step);
    if (step.event.type === "session.closed") this.end(endingFor(step.event.reason));
    if (decision) {
      this.decisions.push(decision);
      this.#byId.set(decision.id, decision);
    }
    return true;
  }

  end(ending: string): void {
    this.ending = ending;
    this.isGoingOn = false;
  }

  /** The cases that wait for the user, each with what has been found so far in place of a verdict. */
  get dialogs(): RecordedDecision[] {
    return this.#cases.open.flatMap(({ steps, config }) => {
      const [first] = steps;
      const { actor = "", effects = [] } = steps.at(-1) ?? {};
      const module = allModules().find(({ machine }) => machine === machineOf(actor));
      const isWaiting = effects.some(({ type }) => ASKS.includes(type));
      if (!isWaiting || !module || !first || !isOpening(first.event)) return [];
      const unanswered = { module: module.name, live: true, row: "asks", readings: [], runs: false };
      const verdict = { ...module.untouched, ...unanswered, ...findEffect(effects, "ask")?.finding } as Verdict;
      return [{ id: first.seq, opening: first.event, steps, verdict, config }];
    });
  }

  note(text: string): void {
    if (!this.notes.includes(text)) this.notes.push(text);
  }

  /** One that has closed, or that waits for the user. */
  decision(id: number): RecordedDecision | undefined {
    return this.#byId.get(id) ?? this.dialogs.find((dialog) => dialog.id === id);
  }

  /** With no machine, the steps that were sent to the session. */
  stepsOf(machine: string | undefined): Step[] {
    const steps = this.#byMachine.get(machine) ?? [];
    this.#byMachine.set(machine, steps);
    return steps;
  }
}

const SLICE_MS = 8;

/** Awaited in a long loop, this lets Pi's screen and hooks run between slices of it. Throws once `signal` aborts. */
export function pacer(signal?: AbortSignal): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    signal?.throwIfAborted();
    if (performance.now() - since < SLICE_MS) return undefined;
    return setImmediate().then(() => {
      since = performance.now();
    });
  };
}
