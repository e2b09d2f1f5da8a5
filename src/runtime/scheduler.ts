import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import type { Task } from "../events/effects.ts";
import type { ResultEvent } from "../events/events.ts";
import type { CaseName } from "../events/vocabulary.ts";
import { type Machine, required } from "../machines/machine.ts";
import type { Mode } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { deadlineIn, within } from "./deadline.ts";
import type { Engine } from "./engine.ts";
import type { Performed, Submittable } from "./module.ts";

export interface Submission {
  /** Aborts a live case. One in shadow goes on until the session ends. */
  signal?: AbortSignal | undefined;
  /** In place of the module's own. */
  mode?: Mode;
}

/** What a machine that lives for the session has waiting. */
interface Queue {
  inTurn: LimitFunction;
  /** Aborts the cases in shadow, which would keep a live one waiting. */
  shadow: AbortController;
}

/** The one way to a verdict. It owns a case's mode, config, deadline and place in the queue, and the work in shadow. */
export class Scheduler<Services> {
  readonly #engine: Engine;
  readonly #services: Services;
  readonly #queues = new Map<string, Queue>();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #ending = new AbortController();
  /** Set while background work is put off. */
  #deferral: PromiseWithResolvers<void> | undefined;

  constructor(engine: Engine, services: Services) {
    this.#engine = engine;
    this.#services = services;
    setMaxListeners(0, this.#ending.signal);
  }

  /** Undefined, and at once, unless the module is live. Rejects only on a fault of our own. */
  async submit<N extends CaseName, I, R>(
    module: Submittable<N, I, R, Services>,
    input: I,
    { signal, mode = module.mode(this.#engine.config) }: Submission = {},
  ): Promise<R | undefined> {
    const result = this.run(module, input, { signal, mode });
    return mode === "live" ? result : undefined;
  }

  /** The same, for a caller that follows a case in shadow too. The result of such a case never rejects. */
  run<N extends CaseName, I, R>(
    module: Submittable<N, I, R, Services>,
    input: I,
    { signal, mode }: Submission & { mode: Mode },
  ): Promise<R | undefined> {
    if (mode === "off") return Promise.resolve(undefined);
    const live = mode === "live";
    const queue = module.machine.lives === "session" ? this.#queueOf(module.machine) : undefined;
    if (queue && live) this.abortShadow(module.machine);
    const ending = queue ? AbortSignal.any([this.#ending.signal, queue.shadow.signal]) : this.#ending.signal;
    const hookReturned = live ? undefined : nextTurn();
    const deferred = live ? undefined : this.#deferred();
    const decide = async (): Promise<R | undefined> => {
      if (hookReturned) await hookReturned;
      // A call's facts cannot wait, since it may change the files that they are read from.
      if (queue && deferred) await deferred;
      return this.#decide(module, input, live, live ? signal : ending, deferred);
    };
    const result = queue ? this.#admit(module.machine, decide) : decide();
    return live ? result : this.watch(result);
  }

  /** Aborts a machine's cases in shadow, for live work that is about to queue behind them. */
  abortShadow(machine: Machine): void {
    const queue = this.#queueOf(machine);
    queue.shadow.abort();
    queue.shadow = new AbortController();
    this.resume();
  }

  /** The user waits for all that this thread does until the next request. So background work starts a little later. */
  defer(): void {
    this.resume();
    this.#deferral = Promise.withResolvers();
  }

  /** Starts what was put off, and puts off nothing more. */
  resume(): void {
    this.#deferral?.resolve();
    this.#deferral = undefined;
  }

  /** Work that no hook waits for. With a machine, it takes its turn with that machine's cases. */
  later(work: () => unknown, machine?: Machine): void {
    const started = Promise.all([nextTurn(), this.#deferred()]);
    const run = (): Promise<unknown> => started.then(work);
    void this.watch(machine ? this.#queueOf(machine).inTurn(run) : run());
  }

  /** Takes over a promise that is under way. Its rejection becomes a notice. */
  watch<T>(work: Promise<T>): Promise<T | undefined> {
    const pending = work
      .catch((error) => void this.#engine.bus.reportFault(error))
      .finally(() => this.#pending.delete(pending));
    this.#pending.add(pending);
    return pending;
  }

  async idle(): Promise<void> {
    this.resume();
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  /** Waits for what is under way, for a while. */
  async settle(ms: number = LIMITS.drainMs): Promise<void> {
    await within<unknown>({ deadline: deadlineIn(ms) }, () => this.idle(), String);
  }

  /** Aborts what does not finish in time, so that its case is logged as unjudged and not left open. */
  async drain(): Promise<void> {
    await this.settle();
    this.#ending.abort();
    await this.settle(2 * LIMITS.taskAfterAbortMs);
  }

  #deferred(): Promise<void> | undefined {
    return this.#deferral && Promise.race([this.#deferral.promise, sleep(LIMITS.deferMs)]);
  }

  #queueOf({ name }: Machine): Queue {
    const queue = this.#queues.get(name) ?? { inTurn: pLimit(1), shadow: new AbortController() };
    this.#queues.set(name, queue);
    return queue;
  }

  /** Queues a case, or rejects it if too many wait. */
  #admit<T>(machine: Machine, run: () => Promise<T>): Promise<T> {
    const queue = this.#queueOf(machine);
    if (queue.inTurn.pendingCount < LIMITS.queuedCases) return queue.inTurn(run);
    return Promise.reject(new Error(`more than ${LIMITS.queuedCases} decisions wait for the ${machine.name}`));
  }

  async #decide<N extends CaseName, I, R>(
    module: Submittable<N, I, R, Services>,
    input: I,
    live: boolean,
    signal?: AbortSignal,
    deferred?: Promise<void>,
  ): Promise<R | undefined> {
    const engine = this.#engine;
    const { config } = engine;
    const terms = { config, live, signal, deadline: Number.POSITIVE_INFINITY };
    const opened = module.open(input, terms, this.#services);
    if (deferred) await deferred;
    const opening = opened && engine.recall(module.machine, opened.opening);
    if (!opened || !opening) return undefined;
    // Only now, since opening the first case can load code, and that is not the provider's time.
    terms.deadline = deadlineIn(module.timeoutMs?.(config) ?? 0);
    const handlers = opened.perform as unknown as Record<string, (task: Task) => Promise<Performed | ResultEvent>>;
    const decision = await engine.decide(module.machine, opening, async (task) => {
      const result = await required(handlers[task.type])(task);
      return "event" in result ? result : { event: result };
    });
    engine.learn(module.machine, opening, decision.verdict);
    engine.bus.publish("decided", decision);
    return opened.conclude(decision);
  }
}
