import { hash } from "node:crypto";

const ROUTES = ["/api/v1/orders", "/api/v1/users", "/api/v1/auth/refresh", "/api/v1/search", "/healthz"];
const AGENTS = ["Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/131.0.0.0 Safari/537.36", "okhttp/4.12.0"];
const START = Date.UTC(2026, 0, 1);

/** What the nth record has beyond the usual: a body as JSON in a string, a warning, a stack trace, a user's address or a secret. */
function detailOf(n: number, hex: string): object {
  const bearer = Buffer.from(hex, "hex").toString("base64url");
  if (n % 499 === 0) return { headers: { authorization: `Bearer ${bearer}` } };
  if (n % 211 === 0) return { level: "warn", msg: "will ignore an unknown field in the following request" };
  if (n % 97 === 0) {
    const stack = `Error: connect ECONNREFUSED\n    at connect (/srv/app/db.js:${n % 200}:11)\n    at run (/srv/app/job.js:8:3)`;
    return { level: "error", msg: "request failed", err: { type: "Error", stack } };
  }
  if (n % 20 === 0) return { user: { id: n % 5000, email: `user${n % 300}@shop.test` } };
  if (n % 10 === 0)
    return { body: JSON.stringify({ items: [{ sku: `A-${n % 900}`, quantity: 2 }], note: "ring twice" }) };
  if (n % 7 === 0) return { cache: { key: `orders:${n % 5000}`, hit: n % 2 === 0 } };
  return {};
}

function recordOf(n: number): object {
  const hex = hash("sha256", String(n));
  return {
    time: new Date(START + 37 * n).toISOString(),
    level: "info",
    msg: "request completed",
    service: "checkout",
    requestId: hex.slice(0, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    traceId: hex.slice(32),
    method: n % 3 ? "GET" : "POST",
    url: `https://shop.test${ROUTES[n % ROUTES.length]}?page=${n % 40}`,
    ip: `10.0.${n % 250}.${n % 199}`,
    userAgent: AGENTS[n % AGENTS.length],
    status: 200,
    durationMs: n % 350,
    ...detailOf(n, hex),
  };
}

/** A made-up web service's log, one JSON object to a line. Logs of different seeds share no line. */
export function jsonLog(chars: number, seed: number): string {
  let log = "";
  for (let n = seed * 1_000_000; log.length < chars; n++) log += `${JSON.stringify(recordOf(n))}\n`;
  return log;
}
