import pLimit from "p-limit";
import { LIMITS } from "../policy/limits.ts";

/**
 * The requests to one provider. A provider may serve them one at a time, and one that has left cannot be overtaken.
 * So shadow sends nothing while a live request is out, and keeps few in flight where a live one may follow.
 */
export class Lanes {
  readonly #live = pLimit(LIMITS.connections);
  readonly #shadow = pLimit(LIMITS.connections);
  readonly #liveUnderWay = new Set<Promise<unknown>>();

  live<T>(send: () => Promise<T>): Promise<T> {
    const sent = this.#live(send).finally(() => this.#liveUnderWay.delete(sent));
    this.#liveUnderWay.add(sent);
    return sent;
  }

  shadow<T>(send: () => Promise<T>, liveMayFollow: boolean): Promise<T> {
    this.#shadow.concurrency = liveMayFollow ? LIMITS.yieldingConnections : LIMITS.connections;
    return this.#shadow(async () => {
      while (this.#liveUnderWay.size > 0) await Promise.allSettled(this.#liveUnderWay);
      return send();
    });
  }
}
