import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Topics } from "../../events/bus.ts";
import { findEffect } from "../../events/effects.ts";
import type { EventOf } from "../../events/events.ts";
import { mayGo, total } from "../../machines/context/table.ts";
import { modeOf, pruneModeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { AssistantEntry, SessionEntry } from "../../store/session-entries.ts";
import { SESSION } from "../../runtime/actors.ts";
import type { Services } from "../services.ts";
import { Batch } from "./batch.ts";
import { Branch } from "./branch.ts";
import type { Upcoming } from "./meter.ts";
import { chargeMiss } from "./misses.ts";
import { boundReasoning, survey } from "./survey.ts";
import { Tally } from "./tally.ts";

/** What the model gets in place of the output in one entry of the session. */
export interface Stub {
  entryId: string;
  text: string;
}

/** Follows the session's context, takes each request to the machine, and counts what pruning saves and what it misses. */
export class ContextRunner {
  readonly tally: Tally = new Tally();
  /** What the classifier has cost in this run, in dollars, for all modules. */
  classifierUsd = 0;
  readonly #services: Services;
  /** A trim can be known before its entry is, or after. */
  readonly #trims = new LRUCache<string, Topics["trimmed"]>({ max: LIMITS.queuedCases });
  #branch: Branch;
  #upcoming: Upcoming = { at: 0 };
  readonly #inOrder = pLimit(1);

  constructor(services: Services) {
    this.#services = services;
    this.#branch = new Branch(services.host.place);
    services.bus.on("trimmed", (trim) => this.#trims.set(trim.toolCallId, trim));
    services.bus.on("billed", ({ costUsd }) => {
      this.classifierUsd += costUsd;
    });
  }

  /** Why old context is not being pruned, where the model's reasoning is the cause. */
  get heldBack(): string | undefined {
    const { config } = this.#services.engine;
    const [bound] = boundReasoning(this.#branch, this.#upcoming);
    if (!bound || pruneModeOf(config, "context") === "off") return undefined;
    if (bound.binding === "refuses")
      return `not pruned: ${bound.model} binds its thinking to the history, and this provider refuses a request after an edit`;
    if (config.modules.prune.context.dropReasoning) return undefined;
    return `not pruned until a compaction or a change of model: an edit would drop the thinking of ${bound.model}. modules.prune.context.dropReasoning allows that`;
  }

  /** Starts again from a branch's entries, after a resume or a move in the tree. Its past is not counted. */
  restart(entries: () => Iterable<SessionEntry>, upcoming: Upcoming = this.#upcoming): void {
    this.#upcoming = upcoming;
    this.#later(() => {
      this.#branch = new Branch(this.#services.host.place);
      for (const entry of entries()) {
        if (entry.kind === "assistant") this.#branch.meter.price(entry, this.#branch.size);
        this.#branch.add(entry);
      }
    });
  }

  /** Takes the entries that follow those already given. */
  follow(entries: () => Iterable<SessionEntry>): void {
    this.#later(() => {
      for (const entry of entries()) {
        if (entry.kind === "assistant") this.#count(entry);
        this.#branch.add(entry);
      }
    });
  }

  /** Marks this point of the branch. The function that it returns goes back there. */
  mark(): () => void {
    let marked: Branch;
    this.#later(() => {
      marked = this.#branch.fork();
    });
    return () =>
      this.#later(() => {
        this.#branch = marked.fork();
      });
  }

  /** The stubs that this request and all later ones get. None, and at once, unless context pruning is live. */
  async beforeRequest(upcoming: Upcoming, signal?: AbortSignal): Promise<Stub[]> {
    const { engine, conversation, background } = this.#services;
    const mode = pruneModeOf(engine.config, "context");
    const { request } = conversation;
    this.#upcoming = upcoming;
    if (mode === "live") {
      background.cutShort("context");
      return this.#inOrder(() => this.#decide(upcoming, request, true, signal));
    }
    if (mode === "shadow") this.#later((ending) => this.#decide(upcoming, request, false, ending));
    else this.#later(() => this.#branch.meter.expect(upcoming));
    return [];
  }

  /** Keeps its place in the order, and starts only once the hook has returned. */
  #later(work: (ending: AbortSignal) => unknown): void {
    const { promise: started, resolve: start } = Promise.withResolvers<AbortSignal>();
    const done = this.#inOrder(() => started.then(work));
    this.#services.background.run((ending) => {
      start(ending);
      return done;
    }, "context");
  }

  #applyTrims(): void {
    for (const trim of [...this.#trims.values()]) if (this.#branch.trim(trim)) this.#trims.delete(trim.toolCallId);
  }

  #count(reply: AssistantEntry): void {
    const { engine, host } = this.#services;
    const branch = this.#branch;
    this.#applyTrims();
    const priced = branch.meter.price(reply, branch.size);
    if (modeOf(engine.config, "prune") === "off") return;
    const misses = reply.completed ? reply.calls.map((call) => chargeMiss(call, branch, host.place)) : [];
    for (const event of [priced, ...misses].filter((each) => each !== undefined)) {
      this.tally.add(event);
      engine.dispatch(SESSION, event);
    }
  }

  async #decide(upcoming: Upcoming, request: string, live: boolean, signal?: AbortSignal): Promise<Stub[]> {
    const { engine } = this.#services;
    const branch = this.#branch;
    const { meter } = branch;
    this.#applyTrims();
    meter.expect(upcoming);
    if (live) branch.forgetShadowCuts();
    const free = survey(branch, boundReasoning(branch, upcoming)).filter((output) =>
      mayGo(output, engine.config.modules.prune.context),
    );
    if (free.length === 0) return [];
    const outputs = free.sort((a, b) => b.tokens - a.tokens).slice(0, LIMITS.batchOutputs);
    const opening: EventOf<"request.due"> = {
      type: "request.due",
      live,
      contextTokens: meter.contextTokens(branch.size),
      freeableTokens: total(outputs, "tokens"),
      turnsSinceBatch: branch.lastBatchTurn === undefined ? undefined : branch.turn - branch.lastBatchTurn,
      ...meter.cacheAt(upcoming),
      writeRatio: Number((meter.rates.write / meter.rates.read).toFixed(2)),
    };
    const batch = new Batch(this.#services, { items: branch.items, outputs, request, live, signal });
    const { verdict, steps } = await engine.decide("context", opening, async (task) => ({
      event: await batch.perform(task),
    }));
    const spared = steps.flatMap(({ effects }) => findEffect(effects, "spare")?.outputs ?? []);
    for (const item of batch.itemsOf(spared)) item.sparedFor = branch.requests;
    if (verdict.outcome === "keep") return [];
    for (const [item, text] of batch.stubs) branch.stub(item, text, live);
    return [...batch.stubs].map(([{ id }, text]) => ({ entryId: id, text }));
  }
}
