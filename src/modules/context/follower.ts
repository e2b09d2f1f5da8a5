import { LRUCache } from "lru-cache";
import type { Topics } from "../../events/bus.ts";
import { modeOf, pruneModeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SESSION } from "../../runtime/actors.ts";
import type { AssistantEntry, SessionEntry } from "../../store/session-entries.ts";
import type { History } from "../result/savings.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { Branch } from "./branch.ts";
import type { Upcoming } from "./meter.ts";
import { chargeMiss, PastMisses } from "./misses.ts";
import { context, type Stub } from "./module.ts";
import { boundReasoning } from "./survey.ts";
import { Tally } from "./tally.ts";

/** Follows the session's context, takes each request to the machine, and counts what pruning saves and what it misses. */
export class ContextFollower {
  readonly tally: Tally = new Tally();
  /** What the classifier has cost in this run, in dollars, for all modules. */
  classifierUsd = 0;
  /** What the model had in its last request. Undefined until that is known for sure, and nothing is then pointed to. */
  history: History | undefined;
  readonly #services: Services;
  /** A trim can be known before its entry is, or after. */
  readonly #trims = new LRUCache<string, Topics["trimmed"]>({ max: LIMITS.queuedCases });
  readonly #pastMisses = new PastMisses();
  #branch: Branch;
  #upcoming: Upcoming = { at: 0 };

  readonly handlers: Handlers = {
    "context.replaced": ({ entries, upcoming }) => this.restart(entries, upcoming),
    "context.grown": ({ entries }) => this.follow(entries),
    "request.due": async ({ upcoming }, signal) => {
      const stubs = await this.beforeRequest(upcoming, signal);
      return stubs.length > 0 ? { type: "edit-context", stubs } : undefined;
    },
  };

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
    this.history = undefined;
    this.#later(() => {
      this.#branch = new Branch(this.#services.host.place);
      this.#branch.meter.expect(upcoming, this.#branch.size);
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

  /** The edits that this request and all later ones get. Unless context pruning is live, it waits for no case. */
  async beforeRequest(upcoming: Upcoming, signal?: AbortSignal): Promise<Stub[]> {
    const { engine, conversation, scheduler } = this.#services;
    this.#upcoming = upcoming;
    this.history = undefined;
    // Live trimming needs the branch as it is now, and that would queue behind the last request's batch.
    if (pruneModeOf(engine.config, "trim") === "live") scheduler.abortShadow(context.machine);
    if (context.mode(engine.config) === "off")
      this.#later(() => this.#branch.meter.expect(upcoming, this.#branch.size));
    const branch = (): Branch => {
      this.#applyTrims();
      return this.#branch;
    };
    const expansions = upcoming.lostEntries ? await this.#expand(upcoming) : [];
    const due = { branch, upcoming, pastMisses: this.#pastMisses, request: conversation.request };
    const noteHistory = (): void =>
      this.#later(() => {
        const { items, turn } = branch();
        const latest = items.slice(-LIMITS.repeatSourceEntries);
        if (this.#upcoming === upcoming) this.history = { items: latest, turn, pastMisses: this.#pastMisses };
      });
    // Live trimming must not depend on how long a batch in shadow takes, and must know of a live one.
    const isLive = context.mode(engine.config) === "live";
    if (!isLive) noteHistory();
    const stubs = (await scheduler.submit(context, due, { signal })) ?? [];
    if (isLive) noteHistory();
    return [...expansions, ...stubs];
  }

  /** Gives their lines back to the results whose sources have left. What took those has already cost the cache. */
  async #expand(upcoming: Upcoming): Promise<Stub[]> {
    await new Promise<void>((caughtUp) => this.#later(caughtUp));
    const branch = this.#branch;
    const bound = boundReasoning(branch, upcoming);
    const items = branch.items.filter(
      (item) => item.expansion !== undefined && !bound.some(({ turn }) => turn > item.turn),
    );
    if (items.length > 0) this.#services.engine.dispatch(SESSION, { type: "pointers.expanded", outputs: items.length });
    return items.map((item) => {
      const text = item.expansion as string;
      branch.expand(item, text);
      return { entryId: item.id, text };
    });
  }

  #later(work: () => unknown): void {
    this.#services.scheduler.later(work, context.machine);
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
    const misses = reply.completed
      ? reply.calls.map((call) => chargeMiss(call, branch, this.#pastMisses, host.place))
      : [];
    for (const event of [priced, ...misses].filter((each) => each !== undefined)) {
      this.tally.add(event);
      engine.dispatch(SESSION, event);
    }
  }
}
