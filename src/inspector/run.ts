import { EventEmitter, once } from "node:events";
import type { Decision, Step } from "../events/steps.ts";
import { counted } from "../events/text.ts";
import { isOpening, machineOf } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { Cases, type RecordedDecision } from "../runtime/recorded.ts";
import type { LogHeader } from "../store/log-format.ts";

/** A case that waits for the user. `seq` is the step that asked. */
export interface Dialog extends Pick<Decision, "id" | "opening"> {
  machine: string;
  seq: number;
}

/** The tasks that the user answers. */
const ASKS = ["ask", "consent"];

/** What the viewer holds of one run of one session. It only grows. */
export class ViewedRun {
  readonly title: string;
  readonly header: LogHeader;
  /** The config at the start. */
  readonly config: Config;
  readonly steps: Step[] = [];
  /** In the order in which they closed. */
  readonly decisions: RecordedDecision[] = [];
  /** What the viewer cannot show, and why. */
  readonly notes: string[] = [];
  /** Where the step that is being added comes from, for a message about damage. */
  where: () => string = () => this.title;
  readonly #cases: Cases;
  readonly #byId = new Map<number, RecordedDecision>();
  readonly #byMachine = new Map<string | undefined, Step[]>();
  /** By actor: the first and the latest step of each case that is under way. */
  readonly #open = new Map<string, { first: Step; last: Step }>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(title: string, header: LogHeader, config: Config) {
    this.title = title;
    this.header = header;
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
    const first = isOpening(step.event) ? step : this.#open.get(step.actor)?.first;
    if (first) this.#open.set(step.actor, { first, last: step });
    if (decision) {
      this.#open.delete(step.actor);
      this.decisions.push(decision);
      this.#byId.set(decision.id, decision);
    }
    this.#changes.emit("change");
    return true;
  }

  get dialogs(): Dialog[] {
    return [...this.#open.values()].flatMap(({ first: { seq: id, event: opening }, last: { actor, effects, seq } }) => {
      const machine = machineOf(actor)?.name;
      const asks = effects.some(({ type }) => ASKS.includes(type));
      return asks && machine && isOpening(opening) ? [{ id, opening, machine, seq }] : [];
    });
  }

  note(text: string): void {
    if (this.notes.includes(text)) return;
    this.notes.push(text);
    this.#changes.emit("change");
  }

  decision(id: number): RecordedDecision | undefined {
    return this.#byId.get(id);
  }

  /** With no machine, the steps that were sent to the session. */
  stepsOf(machine: string | undefined): Step[] {
    const steps = this.#byMachine.get(machine) ?? [];
    this.#byMachine.set(machine, steps);
    return steps;
  }

  /** Resolves at the next step or note. Rejects when `signal` aborts. */
  async changed(signal: AbortSignal): Promise<void> {
    await once(this.#changes, "change", { signal });
  }
}
