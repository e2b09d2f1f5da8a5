import type { Dispatcher } from "undici";
import type { HostResponse } from "../host/host.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Link } from "./chain.ts";
import { Lanes } from "./lanes.ts";

interface Connection {
  request: typeof import("undici").request;
  proxied?: Dispatcher;
  direct?: Dispatcher;
}

async function connect(): Promise<Connection> {
  const { Agent, EnvHttpProxyAgent, request } = await import("undici");
  // Bun replaces undici with a stub in which only `request` works.
  if (process.versions.bun) return { request };
  const options = {
    // The default of 4 s would cost most hooks a new TLS handshake.
    keepAliveTimeout: LIMITS.keepAliveMs,
    maxResponseSize: LIMITS.responseBytes,
    allowH2: false,
  };
  const [proxied, direct] = [new EnvHttpProxyAgent({ ...options, proxyTunnel: true }), new Agent(options)];
  for (const dispatcher of [proxied, direct]) (dispatcher as NodeJS.EventEmitter).on("error", () => {});
  return { request, proxied, direct };
}

function jsonIn(body: { json(): Promise<unknown> }): Promise<unknown> {
  return body.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
  });
}

/** Private, warm connections that honour the proxy variables and follow no redirect. undici loads on first use. */
export class Transport {
  #connection: Promise<Connection> | undefined;
  readonly #lanes = new Map<string, Lanes>();

  lanesOf({ name }: Link): Lanes {
    const lanes = this.#lanes.get(name) ?? new Lanes();
    this.#lanes.set(name, lanes);
    return lanes;
  }

  /** Loads undici ahead of the first request. Opens no socket. */
  warm(): Promise<Connection> {
    this.#connection ??= connect();
    return this.#connection;
  }

  /** Rejects on a network error or an abort. */
  async post(url: string, { key, local }: Link, body: string, signal: AbortSignal): Promise<HostResponse> {
    const headers = key === undefined ? {} : { authorization: `Bearer ${key}` };
    const { request, proxied, direct } = await this.warm();
    const sent = {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json", ...headers },
      body,
      signal,
    };
    if (local && !direct) {
      // Only Bun's own `fetch` can be told to leave the proxy out.
      const response = await fetch(url, { ...sent, redirect: "manual", proxy: false } as RequestInit);
      return { status: response.status, headers: Object.fromEntries(response.headers), json: await jsonIn(response) };
    }
    const response = await request(url, { ...sent, dispatcher: local ? direct : proxied });
    return { status: response.statusCode, headers: response.headers, json: await jsonIn(response.body) };
  }

  async close(): Promise<void> {
    await this.#connection
      ?.then(({ proxied, direct }) => Promise.all([proxied?.destroy(), direct?.destroy()]))
      .catch(() => {});
  }
}
