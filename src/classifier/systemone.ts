import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../policy/limits.ts";
import type { Failure, Outcome, Reply, Request } from "./provider.ts";
import { failureOf, retryAfterMs } from "./statuses.ts";
import type { Transport } from "./transport.ts";
import { validateReply } from "./validate.ts";

export interface Endpoint {
  baseUrl: string;
  key: string;
}

interface Attempt {
  outcome: Reply | Failure;
  /** Set when trying again can help. */
  waitMs?: number;
}

/** What a kept-alive socket gives when the server has closed it meanwhile. */
const STALE_SOCKET = new Set(["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"]);

/** People also write the base with `/v1`, as Pi's catalogue does. */
export function systemOneUrl(baseUrl: string): string {
  return `${baseUrl.replace(/\/+$/, "").replace(/\/v1(\/systemone)?$/, "")}/v1/systemone`;
}

async function attempt(
  transport: Transport,
  { baseUrl, key }: Endpoint,
  request: Request,
  before: number,
): Promise<Attempt> {
  try {
    const authorization = `Bearer ${key}`;
    const { status, headers, json } = await transport.post(
      systemOneUrl(baseUrl),
      { authorization },
      request.body,
      request.signal,
    );
    if (status === 200) {
      return {
        outcome:
          json === undefined ? { cause: "malformed", detail: "not JSON" } : validateReply(json, request.questions),
      };
    }
    const outcome = failureOf(status, json, request.questions);
    if (status !== 429 && status !== 529) return { outcome };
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

/** One request to `POST /v1/systemone`, with its retries inside the one deadline. Never rejects. */
export async function askSystemOne(transport: Transport, endpoint: Endpoint, request: Request): Promise<Outcome> {
  if (!/^[\x21-\x7e]+$/.test(endpoint.key))
    return { cause: "bad-key", detail: "it has characters that no key has", attempts: 0 };
  for (let attempts = 1; ; attempts++) {
    const { outcome, waitMs } = await attempt(transport, endpoint, request, attempts - 1);
    const again = waitMs !== undefined && attempts <= LIMITS.retries && performance.now() + waitMs < request.deadline;
    if (again) await sleep(waitMs, undefined, { signal: request.signal }).catch(() => {});
    if (!again || request.signal.aborted) return { ...outcome, attempts };
  }
}
