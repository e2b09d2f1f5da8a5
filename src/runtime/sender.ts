import { type Failure, isFailure, type Reply } from "../classifier/provider.ts";
import { askSystemOne, type Endpoint, systemOneUrl } from "../classifier/systemone.ts";
import { Transport } from "../classifier/transport.ts";
import type { Answers, Questions } from "../events/answers.ts";
import type { Bus } from "../events/bus.ts";
import type { Cause } from "../events/causes.ts";
import type { Usage } from "../events/events.ts";
import type { RequestKind } from "../events/modules.ts";
import type { Config } from "../policy/config.ts";
import type { Notes } from "../store/notes.ts";
import type { Health } from "./health.ts";
import type { Secrets } from "./secrets.ts";

export interface Shipment {
  kind: RequestKind;
  config: Config;
  endpoint: Endpoint;
  bodies: string[];
  questions: Questions;
  deadline: number;
  /** Its reason is the cause: a deadline or an abort. */
  signal: AbortSignal;
  /** Receives each piece's answers as they come. */
  arrived: Answers[];
}

export interface Delivered {
  pieces: Answers[];
  model: string;
  attempts: number;
  usage: Usage;
}

export function costOf({ inputTokens, outputTokens }: Usage, { budget }: Config): number {
  return (inputTokens * budget.inputPricePerMTok + outputTokens * budget.outputPricePerMTok) / 1e6;
}

/** Sends admitted requests to the provider, concurrently, and accounts for them. */
export class Sender {
  readonly transport: Transport = new Transport();
  readonly #bus: Bus;
  readonly #health: Health;
  readonly #notes: Notes;
  readonly #secrets: Secrets;

  constructor(bus: Bus, health: Health, notes: Notes, secrets: Secrets) {
    this.#bus = bus;
    this.#health = health;
    this.#notes = notes;
    this.#secrets = secrets;
  }

  async send(shipment: Shipment): Promise<Delivered | Failure> {
    const { kind, config, endpoint, bodies, questions, deadline, signal, arrived } = shipment;
    const outcomes = await Promise.all(
      bodies.map(async (body) => {
        const outcome = await askSystemOne(this.transport, endpoint, { body, questions, signal, deadline });
        if (isFailure(outcome))
          return signal.aborted ? { cause: signal.reason as Cause, attempts: outcome.attempts } : outcome;
        arrived.push(outcome.answers);
        this.#bus.publish("billed", { ...outcome.usage, model: outcome.model, costUsd: costOf(outcome.usage, config) });
        return outcome;
      }),
    );
    const replies = outcomes.filter((outcome) => !isFailure(outcome)) as Reply[];
    const failure = outcomes.find((outcome) => isFailure(outcome)) as Failure | undefined;
    const sum = (field: keyof Usage): number => replies.reduce((total, reply) => total + reply.usage[field], 0);
    const usage = { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
    const model = replies[0]?.model;
    const fault = failure && { cause: failure.cause, ...(failure.detail && { detail: failure.detail }) };
    this.#health.end({
      kind,
      requests: bodies.length,
      answered: replies.length,
      usage,
      ...(model && { model }),
      ...fault,
    });
    if (model) this.#noteModel(config, model);
    const attempts = Math.max(...outcomes.map((outcome) => outcome.attempts));
    return fault ?? { pieces: replies.map((reply) => reply.answers), model: model as string, attempts, usage };
  }

  #noteModel({ baseUrl, model: asked }: Config, model: string): void {
    const before = this.#notes.swap(`model-${this.#secrets.hash(systemOneUrl(baseUrl))}`, model);
    if (before === undefined || before === model) return;
    const text = `${model} now answers for ${asked}, where ${before} did before. Thresholds may fit it differently: set "model" to pin a version.`;
    this.#bus.publish("notice", { level: "info", text });
  }
}
