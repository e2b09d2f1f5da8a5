// Takes a session's decisions to an OTLP receiver, behind a queue that no hook ever waits for.
import { counted } from "../../events/text.ts";
import type { Environment } from "../../policy/environment.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Client, Delivery } from "./client.ts";
import type { DecisionRecord } from "./record.ts";

/** Whether one of the two standard switches says off. */
export function isSwitchedOff(env: Environment): boolean {
  const read = (name: string): string | undefined => env[name]?.trim().toLowerCase();
  return read("OTEL_SDK_DISABLED") === "true" || read("OTEL_LOGS_EXPORTER") === "none";
}

export class Exporter {
  readonly host: string;
  sent = 0;
  dropped = 0;
  readonly #endpoint: string;
  readonly #env: Environment;
  readonly #warn: (text: string) => void;
  /** Oldest first. A record leaves it once the receiver has taken or refused it. */
  readonly #queue: DecisionRecord[] = [];
  #client: Promise<Client> | undefined;
  #sending: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #failure: string | undefined;
  #hasWarned = false;
  #isClosed = false;

  constructor(endpoint: string, env: Environment, warn: (text: string) => void) {
    this.host = new URL(endpoint).host;
    this.#endpoint = endpoint;
    this.#env = env;
    this.#warn = warn;
  }

  get status(): string {
    const trouble = this.#failure ? `. The last request failed: ${this.#failure}` : "";
    return `${this.host}: ${this.sent} sent, ${this.#queue.length} waiting, ${this.dropped} dropped${trouble}`;
  }

  add(record: DecisionRecord): void {
    if (this.#queue.length >= LIMITS.otlpQueue) this.dropped++;
    else this.#queue.push({ ...record, attributes: { ...record.attributes, "pi_jev.dropped": this.dropped } });
    this.#schedule(LIMITS.otlpDelayMs);
  }

  /** Loads the library, and opens no socket. */
  async warm(): Promise<void> {
    await this.#connected().catch(() => {});
  }

  /** Sends until the queue is empty or a request fails. Never rejects. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#sending ??= this.#sendAll().then(() => {
      this.#sending = undefined;
      this.#schedule(this.#failure ? LIMITS.otlpRestMs : LIMITS.otlpDelayMs);
    });
    return this.#sending;
  }

  /** Gives what is left a moment, and says how many decisions never arrived. */
  async close(): Promise<void> {
    const { promise: late, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, LIMITS.otlpDrainMs);
    await Promise.race([this.flush(), late]);
    this.#isClosed = true;
    clearTimeout(timer);
    clearTimeout(this.#timer);
    this.dropped += this.#queue.splice(0).length;
    this.#client?.then((client) => client.close()).catch(() => {});
    if (this.dropped > 0)
      this.#warn(`${counted(this.dropped, "decision")} did not reach ${this.host}. pi-jev export --otlp sends a log.`);
  }

  #connected(): Promise<Client> {
    this.#client ??= import("./client.ts").then(({ connect }) =>
      connect(this.#endpoint, this.#env, LIMITS.otlpTimeoutMs),
    );
    return this.#client;
  }

  #schedule(delayMs: number): void {
    if (this.#timer || this.#sending || this.#isClosed || this.#queue.length === 0) return;
    this.#timer = setTimeout(() => void this.flush(), delayMs).unref();
  }

  async #sendAll(): Promise<void> {
    while (this.#queue.length > 0) {
      const batch = this.#queue.slice(0, LIMITS.otlpBatch);
      const { taken, failure, mayRetry } = await this.#connected()
        .then((client) => client.send(batch))
        .catch((error): Delivery => ({ taken: 0, failure: `the exporter cannot start (${error.message})` }));
      if (this.#isClosed) return;
      this.#failure = failure;
      this.sent += taken;
      if (!mayRetry) this.dropped += this.#queue.splice(0, batch.length).length - taken;
      if (failure && !this.#hasWarned) {
        this.#warn(`decisions are not reaching ${this.host}, because ${failure}. /jev shows the count.`);
        this.#hasWarned = true;
      }
      // A receiver that took a part is working, so the next batch need not wait.
      if (taken === 0) return;
    }
  }
}
