import { isDeepStrictEqual } from "node:util";
import { Bus } from "../events/bus.ts";
import { type EffectOf, isTask, type Task } from "../events/effects.ts";
import { type EventOf, failed, type ResultEvent } from "../events/events.ts";
import type { Decision, Step } from "../events/steps.ts";
import type { OpeningEvent } from "../events/vocabulary.ts";
import { deciderOf } from "../modules/index.ts";
import type { Config, Layer } from "../policy/config.ts";
import { Engine } from "../runtime/engine.ts";
import { Cases, type RecordedDecision, type Recording } from "../runtime/recorded.ts";
import { switchedOff } from "./changes.ts";
import { PolicyChange } from "./policy.ts";

export interface WhatIf {
  /** Laid over the config that each case was decided under. */
  overrides?: Layer;
  /** Answers in place of the log. A string says why it cannot, and leaves the case undetermined. */
  reask?(task: EffectOf<"classify">, before: RecordedDecision): Promise<ResultEvent | string>;
  onStep?(): void;
  /** The cases come from no one run, so each keeps what its own session had learnt. */
  isolated?: boolean;
}

export interface Redecided {
  before: RecordedDecision;
  /** Undefined when the case needs something that the log does not hold. */
  after: Decision | undefined;
  /** Why there is no `after`, as a clause. */
  because?: string;
}

/** A task of a recorded case, and the step that answered it. */
interface Exchange {
  task: Task;
  result: Step;
  ms: number;
}

/** Results that cannot change a judgment, for tasks that the recorded run did not have. A dialog comes after the judgment. */
const NEUTRAL: Partial<Record<Task["type"], ResultEvent>> = {
  ask: { type: "user.replied", choice: "dismissed" },
  hold: { type: "call.reached" },
  mask: { type: "masked" },
  save: { type: "saved" },
  stub: { type: "stubbed", unsaved: [] },
};

export function exchangesOf({ steps }: Decision): Exchange[] {
  return steps.slice(1).flatMap((result, at) => {
    const asking = steps[at] as Step;
    const task = asking.effects.find(isTask);
    return task ? [{ task, result, ms: result.at - asking.at }] : [];
  });
}

/** With no provider to ask at that moment, any other question would have gone unasked too. */
function isUnaskable({ event }: Step): boolean {
  return event.type === "failed" && (event.cause === "no-provider" || event.cause === "residency");
}

function covers({ task, result }: Exchange, wanted: Task): boolean {
  if (task.type === "classify" && wanted.type === "classify")
    return isUnaskable(result) || wanted.questions.every((id) => task.questions.includes(id));
  if (task.type === "ask" && wanted.type === "ask") return task.finding.row === wanted.finding.row;
  return isDeepStrictEqual(task, wanted);
}

/** The recorded result, with the answers to these questions only. */
function narrowed(event: EventOf<"answered" | "failed">, { questions }: EffectOf<"classify">): ResultEvent {
  const pieces = event.pieces?.map((answers) => {
    const asked = Object.entries(answers).filter(([id]) => questions.includes(id));
    return Object.fromEntries(asked);
  });
  return pieces ? { ...event, pieces } : event;
}

/** A dialog that the recorded run did not have got no reply. */
function withoutReply(decision: Decision): Decision {
  if (!("choice" in decision.verdict)) return decision;
  const { choice: _, ...verdict } = decision.verdict;
  return { ...decision, verdict };
}

/** Decides the cases of one run again, in the order in which they closed, on today's machines. */
export class Redecider {
  readonly #whatIf: WhatIf;
  readonly #changes = new WeakMap<Config, PolicyChange>();
  /** By module: the latest case at which the run left the recorded one. */
  readonly #diverged = new Map<string, Decision>();
  #engine: Engine | undefined;

  constructor(whatIf: WhatIf = {}) {
    this.#whatIf = whatIf;
  }

  #changeOf(logged: Config): PolicyChange {
    const change = this.#changes.get(logged) ?? new PolicyChange(logged, this.#whatIf.overrides ?? {});
    this.#changes.set(logged, change);
    return change;
  }

  async decide(before: RecordedDecision): Promise<Redecided> {
    const after = await this.#decide(before, this.#changeOf(before.config)).catch(
      (error: Error) => `today's machines cannot take it (${error.message})`,
    );
    const redecided = typeof after === "string" ? { before, after: undefined, because: after } : { before, after };
    this.note(before, redecided.after);
    return redecided;
  }

  /** Lets later cases learn from this one. For a case that is not decided again, `after` is the case itself. */
  note(before: RecordedDecision, after: Decision | undefined): void {
    if (this.#whatIf.isolated) return;
    const { name, machine, evidence } = deciderOf(before);
    this.#engineUnder(before.config).learn(machine, (after ?? before).opening, after?.verdict);
    if (evidence?.diverges?.(before, after)) this.#diverged.set(name, before);
  }

  #engineUnder(logged: Config): Engine {
    const { config } = this.#changeOf(logged);
    this.#engine ??= new Engine(new Bus(), config);
    if (this.#engine.config !== config) this.#engine.configure(config);
    return this.#engine;
  }

  /** The opening as it would have been, or undefined if that cannot be known. */
  #opening(before: RecordedDecision, { logged, config }: PolicyChange): OpeningEvent | undefined {
    const { name, machine, mode, evidence } = deciderOf(before);
    const earlier = this.#diverged.get(name);
    if (earlier && evidence?.restsOn?.(before, earlier, config)) return undefined;
    let opening: OpeningEvent | undefined = before.opening;
    if (!this.#whatIf.isolated) opening = this.#engineUnder(logged).recall(machine, opening);
    if (!opening || mode(config) === mode(logged)) return opening;
    const switched = { ...opening, live: mode(config) === "live" };
    return evidence?.switched?.(switched) ?? switched;
  }

  async #decide(before: RecordedDecision, change: PolicyChange): Promise<Decision | string> {
    const { machine, mode } = deciderOf(before);
    if (mode(change.config) === "off" && mode(change.logged) !== "off") return switchedOff(before);
    const opening = this.#opening(before, change);
    const key = change.factsKey(before);
    let because = key && `${key} acts on content, which the log does not hold`;
    if (!opening) because ??= "it depends on an earlier decision that is undetermined or changed";

    // A machine that lives for the session hears an undetermined case too, since it may remember some of it.
    const unused = new Set(exchangesOf(before));
    let unreplied = false;
    const engine = this.#engineUnder(before.config);
    const after = await engine.decide(machine, opening ?? before.opening, async (task) => {
      const recorded = [...unused].find((each) => covers(each, task));
      if (recorded) unused.delete(recorded);
      unreplied ||= task.type === "ask" && !recorded;
      const event = because ?? (await this.#resultOf(task, recorded, before, change));
      if (typeof event === "string") because = event;
      // The config may have changed while the task was under way.
      this.#engineUnder(before.configs?.[recorded?.result.seq ?? 0] ?? before.config);
      return { event: typeof event === "string" ? failed("aborted") : event };
    });
    const decided = unreplied ? withoutReply(after) : after;
    return because ?? { ...decided, id: before.id };
  }

  async #resultOf(
    task: Task,
    recorded: Exchange | undefined,
    before: RecordedDecision,
    change: PolicyChange,
  ): Promise<ResultEvent | string> {
    const event = recorded?.result.event as ResultEvent | undefined;
    if (task.type !== "classify" && task.type !== "weigh")
      return event ?? NEUTRAL[task.type] ?? `it needs a ${task.type} that was never made`;
    if (task.type === "classify" && this.#whatIf.reask) return this.#whatIf.reask(task, before);
    if (!recorded || !event) return "it needs an answer that was never recorded";
    if (!before.config.telemetry.logProbabilities && event.type !== "failed")
      return "telemetry.logProbabilities was off";
    const timedOut = "cause" in event && (event.cause === "deadline" || event.cause === "busy");
    const key = change.answerKey(before, recorded.ms, timedOut);
    if (key) return `it needs an answer under another ${key}`;
    return task.type === "classify" ? narrowed(event as EventOf<"answered" | "failed">, task) : event;
  }
}

/** Decides every recorded case again on today's machines, answering their effects from the log. */
export async function* redecide(recording: Recording, whatIf: WhatIf = {}): AsyncGenerator<Redecided> {
  const cases = new Cases(recording.config, recording.where);
  const redecider = new Redecider(whatIf);
  for await (const step of recording.steps) {
    whatIf.onStep?.();
    const before = cases.add(step);
    if (before) yield await redecider.decide(before);
  }
}
