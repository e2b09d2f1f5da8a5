import { setTimeout as sleep } from "node:timers/promises";
import type { Failure } from "../events/causes.ts";
import type { HostResponse } from "../host/host.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Link } from "./chain.ts";
import type { Request } from "./provider.ts";
import { failureOf, retryAfterMs } from "./statuses.ts";
import type { Transport } from "./transport.ts";

export type Exchanged = { json: unknown } | Failure;

interface Attempt {
  outcome: Exchanged;
  /** Set when trying again can help. */
  waitMs?: number;
}

/** What a kept-alive socket gives when the server has closed it meanwhile. */
const STALE_SOCKET = new Set(["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"]);

async function attempt(send: () => Promise<HostResponse>, { questions }: Request, before: number): Promise<Attempt> {
  try {
    const { status, headers, json } = await send();
    if (status === 200) return { outcome: json === undefined ? { cause: "malformed", detail: "not JSON" } : { json } };
    const outcome = failureOf(status, json, questions);
    const mayPass = outcome.cause === "outage" && (status === 408 || status === 429 || status >= 500);
    if (!mayPass) return { outcome };
    return { outcome, waitMs: retryAfterMs(headers) ?? LIMITS.retryBackoffMs * 2 ** before };
  } catch (error) {
    // Only the code is kept: a message can quote a header or a proxy's password.
    const code = String((error as NodeJS.ErrnoException | undefined)?.code ?? "network error");
    return {
      outcome: { cause: "outage", detail: code },
      waitMs: before === 0 && STALE_SOCKET.has(code) ? 0 : undefined,
    };
  }
}

/** One exchange, with its retries inside the one deadline. Gives the JSON of a 200, and never rejects. */
export async function exchange(send: () => Promise<HostResponse>, request: Request): Promise<Exchanged> {
  for (let attempts = 1; ; attempts++) {
    request.onAttempt(attempts);
    const { outcome, waitMs } = await attempt(send, request, attempts - 1);
    const again = waitMs !== undefined && attempts <= LIMITS.retries && performance.now() + waitMs < request.deadline;
    if (again) await sleep(waitMs, undefined, { signal: request.signal }).catch(() => {});
    if (!again || request.signal.aborted) return outcome;
  }
}

/** Posts the request's body. */
export async function post(transport: Transport, url: string, link: Link, request: Request): Promise<Exchanged> {
  if (link.key !== undefined && !/^[\x21-\x7e]+$/.test(link.key))
    return { cause: "bad-key", detail: "it has characters that no key has" };
  return exchange(() => transport.post(url, link, request.body, request.signal), request);
}
