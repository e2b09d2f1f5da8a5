import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { LIMITS } from "../policy/limits.ts";

/** A request that gets an error status and this message. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export type Reply =
  | { json: unknown }
  /** `frames` is the one origin that the page may embed. */
  | { body: string | Buffer; type: string; frames?: string }
  /** Sent as server-sent events, no faster than the page reads them. */
  | { stream: AsyncIterable<unknown> };

/** `path` is what follows the token. `signal` aborts when the page has gone. */
export type Handler = (path: string, query: URLSearchParams, signal: AbortSignal) => Promise<Reply>;

const LOOPBACK = "127.0.0.1";
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": POLICY,
  "cross-origin-resource-policy": "same-origin",
  // The token is in every URL.
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** Throws `HttpError` unless the request comes from our own page, or from someone who was given its URL. */
function admit({ method, headers, url = "" }: IncomingMessage, token: string): URL {
  // Any port will do, since a tunnel may change it. A name that another site controls will not.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? ""))
    throw new HttpError(403, "This viewer answers only as 127.0.0.1 or localhost.");
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`)
    throw new HttpError(403, "This viewer answers no other site.");
  const parsed = URL.parse(`http://${LOOPBACK}${url}`);
  const given = Buffer.from(parsed?.pathname.split("/")[1] ?? "");
  if (!parsed || given.length !== token.length || !timingSafeEqual(given, Buffer.from(token)))
    throw new HttpError(403, "Open the whole URL that pi-jev printed. Its token is missing or out of date.");
  if (method !== "GET" && method !== "HEAD") throw new HttpError(405, "This viewer only reads.");
  return parsed;
}

async function send(response: ServerResponse, reply: Reply, signal: AbortSignal): Promise<void> {
  if ("json" in reply) return send(response, { body: JSON.stringify(reply.json), type: "application/json" }, signal);
  if ("body" in reply) {
    if (reply.frames) response.setHeader("content-security-policy", `${POLICY}; frame-src ${reply.frames}`);
    response.setHeader("content-type", `${reply.type}; charset=utf-8`).end(reply.body);
    return;
  }
  response.setHeader("content-type", "text/event-stream").flushHeaders();
  for await (const message of reply.stream)
    if (!response.write(`data: ${JSON.stringify(message)}\n\n`)) await once(response, "drain", { signal });
  response.end();
}

function explain(error: NodeJS.ErrnoException, port: number): Error {
  const why = { EADDRINUSE: "is in use", EACCES: "needs privileges" }[error.code ?? ""];
  return why ? new Error(`port ${port} ${why}. Choose another with --port, or leave it out for a free one.`) : error;
}

/** Listens on loopback until `stop` aborts. The URL ends in a slash, so that relative links keep its token. */
export async function serve(
  port: number,
  handle: Handler,
  stop: AbortSignal,
): Promise<{ url: string; server: Server }> {
  const token = randomBytes(16).toString("hex");
  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    response.setHeaders(new Headers(HEADERS));
    try {
      const { pathname, searchParams, search } = admit(request, token);
      if (pathname === `/${token}`) return response.writeHead(308, { location: `${pathname}/${search}` }).end();
      const reply = await handle(pathname.slice(token.length + 2), searchParams, gone.signal);
      await send(response, reply, gone.signal);
    } catch (error) {
      if (response.headersSent) return response.destroy();
      const status = error instanceof HttpError ? error.status : 500;
      response.writeHead(status, { "content-type": "text/plain; charset=utf-8" });
      response.end((error as Error).message);
    }
  });
  server.maxConnections = LIMITS.viewerConnections;
  server.listen({ port, host: LOOPBACK, signal: stop });
  await once(server, "listening", { signal: stop }).catch((error) => {
    throw explain(error, port);
  });
  // Unheard, a later error would end Pi.
  server.on("error", () => {});
  stop.addEventListener("abort", () => server.closeAllConnections());
  return { url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}/`, server };
}
