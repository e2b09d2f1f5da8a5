import * as v from "valibot";
import type { Answers, Questions } from "../events/answers.ts";
import { type Failure, isFailure } from "../events/causes.ts";
import { type EventOf, failed } from "../events/events.ts";
import type { RequestKind, Use } from "../events/modules.ts";
import type { Host } from "../host/host.ts";
import type { Workers } from "../host/workers.ts";
import { isRefusal } from "../machines/heard.ts";
import { LOG_SCHEMAS } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { QUESTIONS_VERSION } from "../policy/questions.ts";
import { maySendFrom } from "../policy/residency.ts";
import { type TimeLimit, within } from "../runtime/deadline.ts";
import type { Performed } from "../runtime/module.ts";
import { cachedReply, cacheReply } from "../store/answer-cache.ts";
import type { State, Subject } from "../workers/batch.ts";
import { stringsOf } from "../workers/strings.ts";
import { type Bill, sumOf } from "./budget.ts";
import { type Chain, type Link, systemOneUrl } from "./chain.ts";
import type { Health } from "./health.ts";
import { MemoryCache } from "./memory-cache.ts";
import { costOf, deliver, type SenderParts } from "./sender.ts";
import { type Purpose, serves, USE_OF_KIND } from "./uses.ts";

export interface Ask extends Subject {
  /** A `tool` request is not charged here: its call holds the tools' budget for all its requests at once. */
  kind: RequestKind;
  /** Whether somebody waits for the answer. Work in shadow has its own memory, breaker, threads and connections. */
  live: boolean;
  questions: Questions;
  /** All that the answers depend on. It is the state, unless it is given. */
  identity?: unknown;
  /** Keep the answers on disk too. */
  persist?: boolean;
  /** Left out, they follow from `kind`. A provider is asked only if it serves them all. */
  purposes?: readonly Purpose[];
  /** These providers of the chain, in place of all of it. */
  via?: readonly Link[];
}

type Answered = EventOf<"answered">;

/** What asking needs of the run. */
interface Parts extends SenderParts {
  host: Host;
  config: Config;
  workers: Workers;
  health: Health;
  chain: Chain;
}

/** An ask under way. What has happened to it so far still counts if it runs out of time. */
interface PendingRequest {
  ask: Ask;
  config: Config;
  arrived: Answers[];
  hash?: string;
  bodies?: string[];
  paid?: Pick<Bill, "usage" | "costUsd">;
  /** The present provider has had less than half of its turn, because the request waited in a queue of ours. */
  delayed?: boolean;
}

const AnsweredSchema = LOG_SCHEMAS.event("answered") as v.GenericSchema<unknown, Answered>;
const FREE = { attempts: 0, usage: { inputTokens: 0, outputTokens: 0 }, costUsd: 0 };

const statesIn = (bodies: string[]): State[] => bodies.map((body) => JSON.parse(body).state);

export function maxStateChars({ redaction }: Config): number {
  return Math.min(redaction.maxStateChars, redaction.maxStateTokens * LIMITS.charsPerToken);
}

/** When a provider's turn ends. Its own timeout holds, unless that would leave nothing for those that follow. */
function endOfTurn({ timeoutMs = Number.POSITIVE_INFINITY }: Link, followers: number, deadline: number): number {
  const now = performance.now();
  return now + timeoutMs < deadline ? now + timeoutMs : now + (deadline - now) / (followers + 1);
}

/** Time in our own queue is no outage of the provider's. */
function blamed(failure: Failure, delayed = false): Failure {
  return failure.cause === "deadline" && delayed ? { cause: "busy" } : failure;
}

/** About the most that the input of a request can cost. */
function mostUsd({ state, questions }: Ask, { prices }: Link, mostChars: number): number {
  const stateChars = stringsOf(state).reduce((total, text) => total + text.length, 0);
  const chars = Math.min(stateChars, mostChars) + JSON.stringify(questions).length;
  return costOf({ inputTokens: chars / LIMITS.charsPerToken, outputTokens: 0 }, { budget: prices });
}

function purposesOf({ kind, live, questions, state }: Ask): Purpose[] {
  const tool = typeof state.tool === "string" ? state.tool : undefined;
  return kind === "probe" ? [] : [{ use: USE_OF_KIND[kind], live, questions: Object.keys(questions), tool }];
}

function covers({ pieces }: Answered, { questions, split }: Ask): boolean {
  const fits = (answers: Answers) => Object.entries(questions).every(([id, { type }]) => answers[id]?.type === type);
  return pieces.length === (split?.ranges.length ?? 1) && pieces.every(fits);
}

/** The one way to the providers: residency, and then for each in turn its caches, breaker, budget, redaction and the network. */
export class Asker {
  /** False when the latest look found no provider at all. It is for a caller that cannot wait for a new look. */
  mayAnswer = true;
  #last: { kind: RequestKind; bodies: string[] } | undefined;
  readonly #parts: Parts;
  readonly #cacheFolder: string;
  readonly #liveMemory = new MemoryCache<Answered | Failure>();
  readonly #shadowMemory = new MemoryCache<Answered | Failure>();

  constructor(parts: Parts, cacheFolder: string) {
    this.#parts = parts;
    this.#cacheFolder = cacheFolder;
  }

  /** The redacted states of the latest requests that were sent. */
  get lastSent(): { kind: RequestKind; states: State[] } | undefined {
    return this.#last && { kind: this.#last.kind, states: statesIn(this.#last.bodies) };
  }

  /** The providers that are set up, have their keys and serve these purposes, in order. Opens no socket. */
  async providers(...purposes: Purpose[]): Promise<Link[]> {
    const usable = await this.#parts.chain.usable(this.#parts.config);
    this.mayAnswer = usable.length > 0;
    return usable.filter((link) => purposes.every((purpose) => serves(link, purpose)));
  }

  /** Whether a provider serves this use, and anything may be sent to it. */
  async canAsk(use: Use): Promise<boolean> {
    const { config, host } = this.#parts;
    return maySendFrom(config, host.place) && (await this.providers({ use })).length > 0;
  }

  /** Gives `answered` or `failed`, by the deadline and at once on abort. */
  async ask(ask: Ask, limit: TimeLimit): Promise<Performed> {
    const { config, host } = this.#parts;
    if (!maySendFrom(config, host.place)) return { event: failed("residency") };
    const pending: PendingRequest = { ask, config, arrived: [] };
    const outcome = await this.#askInTurn(pending, limit);

    const { logStateHash, logStateContent } = config.telemetry;
    const { arrived, hash, bodies, paid } = pending;
    const sent = {
      ...(logStateHash && hash && { stateHash: hash }),
      ...(logStateContent && bodies && { states: statesIn(bodies) }),
    };
    const event = isFailure(outcome)
      ? {
          ...failed(outcome.cause, outcome.detail),
          ...(arrived.length > 0 && { pieces: [...arrived] }),
          ...(paid?.costUsd && paid),
        }
      : outcome;
    return Object.keys(sent).length > 0 ? { event, sent } : { event };
  }

  async #askInTurn(pending: PendingRequest, limit: TimeLimit): Promise<Answered | Failure> {
    const { health } = this.#parts;
    const { via, purposes = purposesOf(pending.ask) } = pending.ask;
    const stopped = (cause: Failure["cause"]): Failure => blamed({ cause }, pending.delayed);
    const links = via ?? (await within<Link[] | Failure>(limit, () => this.providers(...purposes), stopped));
    if (isFailure(links)) return links;

    const failures: Failure[] = [];
    for (const [at, link] of links.entries()) {
      if (at > 0 && performance.now() >= limit.deadline) break;
      const followers = links.slice(at + 1).filter((next) => health.breakerOf(next, pending.ask.live).ready).length;
      const deadline = endOfTurn(link, followers, limit.deadline);
      const turn = (leave: AbortSignal) => this.#answer(pending, link, deadline, leave);
      const outcome = await within({ ...limit, deadline }, turn, stopped);
      if (!isFailure(outcome) || outcome.cause === "aborted") return outcome;
      failures.push(outcome);
      if (["worker", "slow", "budget"].includes(outcome.cause)) break;
    }
    // Hostile input can bring a refusal about, so another provider's outage must not hide one.
    const refusal = failures.find(({ cause }) => isRefusal(cause));
    const tried = failures.find(({ cause }) => cause !== "paused");
    const failure = refusal ?? tried ?? failures[0] ?? { cause: "no-provider" };
    const each = failures.map(({ cause, detail }, at) => `${links[at]?.name}: ${detail ?? cause}`);
    return each.length > 1 ? { cause: failure.cause, detail: each.join("; ") } : failure;
  }

  async #answer(
    pending: PendingRequest,
    link: Link,
    deadline: number,
    leave: AbortSignal,
  ): Promise<Answered | Failure> {
    const { ask, config } = pending;
    if (leave.aborted) return { cause: leave.reason };
    const asked = [link.kind, link.isChat, systemOneUrl(link), link.model, QUESTIONS_VERSION, config.redaction];
    const hash = this.#parts.secrets.hash([asked, ask.questions, ask.identity ?? ask.state], 32);
    pending.hash = hash;
    const memory = ask.live ? this.#liveMemory : this.#shadowMemory;
    const remembered = memory.done.get(hash) as Answered | undefined;
    if (remembered) return { ...remembered, ...FREE, source: "memory" };
    const stored = v.safeParse(
      AnsweredSchema,
      ask.persist && cachedReply(this.#cacheFolder, hash, LIMITS.diskCacheDays),
    );
    if (stored.success && covers(stored.output, ask)) return { ...stored.output, ...FREE, source: "disk" };

    const joins = memory.isUnderWay(hash);
    const outcome = await memory.share(hash, leave, async (signal) => {
      const outcome = await this.#fetch(pending, link, deadline, signal);
      if (isFailure(outcome)) return outcome;
      memory.done.set(hash, outcome);
      if (ask.persist) cacheReply(this.#cacheFolder, hash, outcome);
      return outcome;
    });
    return joins && !isFailure(outcome) ? { ...outcome, ...FREE, source: "shared" } : outcome;
  }

  async #fetch(
    pending: PendingRequest,
    link: Link,
    deadline: number,
    signal: AbortSignal,
  ): Promise<Answered | Failure> {
    const { health, workers } = this.#parts;
    const { kind, live, questions, state, clips, split } = pending.ask;
    const requests = split?.ranges.length ?? 1;
    if (requests > LIMITS.pieces) return { cause: "too-large" };
    const breaker = health.breakerOf(link, live);
    const refusal = breaker.admit(kind, requests);
    if (refusal) return { cause: refusal };
    const maxChars = maxStateChars(pending.config);
    const usd = mostUsd(pending.ask, link, requests * maxChars);
    const settle = kind === "tool" ? () => {} : health.budgets.modules.hold({ requests, tokens: 0, usd }, live);
    if (!settle) return { cause: "budget" };

    let bill = sumOf([]);
    const halfway = (performance.now() + deadline) / 2;
    pending.delayed = true;
    try {
      const input = { state, clips, split, questions, model: link.model, maxChars };
      const batched = await workers.run("batch", input, { live, signal });
      // Nothing was sent, so these say nothing about the provider.
      if (isFailure(batched)) return batched;
      if (signal.aborted) return { cause: "aborted" };
      const { bodies, redacted } = batched.output;
      if (bodies.length === 0) return { cause: "too-large" };

      pending.bodies = bodies;
      this.#last = { kind, bodies };
      // `pending.delayed` may be about the next provider by the time this one's requests have ended.
      let delayed = true;
      const onSent = (): void => {
        delayed = performance.now() > halfway;
        pending.delayed = delayed;
      };
      const { arrived } = pending;
      const outgoing = { kind, live, link, bodies, questions, deadline, signal, arrived, onSent };
      const delivery = await deliver(this.#parts, outgoing);
      const { pieces, model, attempts } = delivery;
      const fault = delivery.fault && blamed(delivery.fault, delayed);
      bill = delivery.bill;
      const { usage, costUsd } = bill;
      pending.paid = { usage, costUsd };
      breaker.end({ kind, requests, ...bill, ...(model && { model }), ...fault });
      const from = { provider: link.name, model: model as string, source: "provider" as const };
      return fault ?? { type: "answered", pieces, ...from, attempts, usage, costUsd, redacted };
    } finally {
      settle(bill);
    }
  }
}
