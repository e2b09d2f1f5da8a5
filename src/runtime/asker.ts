import * as v from "valibot";
import { MemoryCache } from "../classifier/memory-cache.ts";
import { type Failure, isFailure } from "../classifier/provider.ts";
import { systemOneUrl } from "../classifier/systemone.ts";
import type { Answers, Questions } from "../events/answers.ts";
import { EVENT_SCHEMAS, type EventOf, failed } from "../events/events.ts";
import type { RequestKind } from "../events/modules.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { QUESTIONS_VERSION } from "../policy/questions.ts";
import { maySendFrom } from "../policy/residency.ts";
import type { AnswerCache } from "../store/answer-cache.ts";
import type { State, Subject } from "../workers/batch.ts";
import { type Patience, within } from "./deadline.ts";
import type { Performed } from "./engine.ts";
import type { Health } from "./health.ts";
import type { Sender } from "./sender.ts";
import type { Services } from "./services.ts";

export interface Ask extends Subject {
  kind: RequestKind;
  questions: Questions;
  /** All that the answers depend on. It is the state, unless it is given. */
  identity?: unknown;
  /** Keep the answers on disk too. */
  persist?: boolean;
}

type Answered = EventOf<"answered">;
type Parts = Pick<Services, "host" | "engine" | "secrets" | "workers"> & {
  health: Health;
  sender: Sender;
  disk: AnswerCache;
};

/** What has happened to an ask so far, which still counts if it runs out of time. */
interface Progress {
  arrived: Answers[];
  hash?: string;
  states?: State[];
}

const AnsweredSchema = EVENT_SCHEMAS.get("answered") as v.GenericSchema<unknown, Answered>;
const FREE = { attempts: 0, usage: { inputTokens: 0, outputTokens: 0 } };

export function maxStateChars({ redaction }: Config): number {
  return Math.min(redaction.maxStateChars, redaction.maxStateTokens * LIMITS.charsPerToken);
}

/** The one way to the provider: residency, key, caches, breaker and budget, redaction, and then the network. */
export class Asker {
  /** The redacted states of the latest requests that were sent. */
  lastSent: { kind: RequestKind; states: State[] } | undefined;
  readonly #parts: Parts;
  readonly #memory = new MemoryCache<Answered | Failure>();
  #lastKey: string | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Gives `answered` or `failed`, by the deadline and at once on abort. */
  async ask(ask: Ask, patience: Patience): Promise<Performed> {
    const { config } = this.#parts.engine;
    if (!maySendFrom(config, this.#parts.host.place)) return { event: failed("residency") };
    const progress: Progress = { arrived: [] };
    const answer = (signal: AbortSignal) => this.#answer(ask, config, patience.deadline, signal, progress);
    const outcome = await within(patience, answer, (cause) => ({ cause }));

    const { logStateHash, logStateContent } = config.telemetry;
    const { arrived, hash, states } = progress;
    const sent = { ...(logStateHash && hash && { stateHash: hash }), ...(logStateContent && states && { states }) };
    const event = isFailure(outcome)
      ? { ...failed(outcome.cause, outcome.detail), ...(arrived.length > 0 && { pieces: [...arrived] }) }
      : outcome;
    return Object.keys(sent).length > 0 ? { event, sent } : { event };
  }

  async #answer(
    ask: Ask,
    config: Config,
    deadline: number,
    leave: AbortSignal,
    progress: Progress,
  ): Promise<Answered | Failure> {
    const { secrets, health, disk } = this.#parts;
    const key = await secrets.providerKey(config);
    if (!key) return { cause: "no-provider" };
    if (leave.aborted) return { cause: leave.reason };
    if (key.value !== this.#lastKey) health.renew();
    this.#lastKey = key.value;

    const asked = [systemOneUrl(config.baseUrl), config.model, QUESTIONS_VERSION, config.redaction, ask.questions];
    const hash = secrets.hash([asked, ask.identity ?? ask.state], 32);
    progress.hash = hash;
    const remembered = this.#memory.get(hash) as Answered | undefined;
    if (remembered) return { ...remembered, ...FREE, source: "memory" };
    const stored = v.safeParse(AnsweredSchema, ask.persist && disk.get(hash));
    if (stored.success) return { ...stored.output, ...FREE, source: "disk" };

    const { result, joined } = this.#memory.share(hash, leave, async (signal) => {
      const outcome = await this.#fetch(ask, config, key.value, deadline, signal, progress);
      if (isFailure(outcome)) return outcome;
      this.#memory.set(hash, outcome);
      if (ask.persist) disk.set(hash, outcome);
      return outcome;
    });
    const outcome = await result;
    return joined && !isFailure(outcome) ? { ...outcome, ...FREE, source: "shared" } : outcome;
  }

  async #fetch(
    ask: Ask,
    config: Config,
    key: string,
    deadline: number,
    signal: AbortSignal,
    progress: Progress,
  ): Promise<Answered | Failure> {
    const { health, workers, sender } = this.#parts;
    const { kind, questions, state, clips, split } = ask;
    const requests = split?.ranges.length ?? 1;
    if (requests > LIMITS.pieces) return { cause: "too-large" };
    const refusal = health.admit(kind, requests);
    if (refusal) return { cause: refusal };

    const batched = await workers.run(
      "batch",
      { state, clips, split, questions, model: config.model, maxChars: maxStateChars(config) },
      signal,
    );
    if (isFailure(batched) || batched.output.bodies.length === 0 || signal.aborted) {
      // Nothing was sent, so this says nothing about the provider.
      const failure: Failure = isFailure(batched) ? batched : { cause: signal.aborted ? "aborted" : "too-large" };
      health.end({ kind, requests, answered: 0, usage: FREE.usage, cause: failure.cause });
      return failure;
    }
    const { bodies, states, redacted } = batched.output;
    progress.states = states;
    this.lastSent = { kind, states };
    const endpoint = { baseUrl: config.baseUrl, key };
    const delivered = await sender.send({
      kind,
      config,
      endpoint,
      bodies,
      questions,
      deadline,
      signal,
      arrived: progress.arrived,
    });
    return isFailure(delivered) ? delivered : { type: "answered", ...delivered, source: "provider", redacted };
  }
}
