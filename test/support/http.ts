import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/** A server on a free loopback port, whose handler gets the whole body. */
export async function serve(handle: (request: IncomingMessage, body: Buffer, response: ServerResponse) => unknown) {
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    buffer(request)
      .then((body) => handle(request, body, response))
      .catch((error) => response.destroy(error));
  });
  let connections = 0;
  server.on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    server,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    connections: () => connections,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
