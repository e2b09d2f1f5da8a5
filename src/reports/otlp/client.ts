// The only code that loads OpenTelemetry. Its provider is private: nothing global is registered or changed.
import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { detectResources, envDetector, type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import { LoggerProvider, type ReadableLogRecord } from "@opentelemetry/sdk-logs";
import type { Environment } from "../../policy/environment.ts";
import { isLoopback } from "../../policy/providers.ts";
import type { DecisionRecord } from "./record.ts";

/** What came of one request. */
export interface Delivery {
  /** How many of the records the receiver took. */
  taken: number;
  /** Why not all, in our own words. Never the receiver's, which could be anything. */
  failure?: string;
  /** The receiver did not turn them down, so they can be sent again. */
  mayRetry?: true;
}

export interface Client {
  /** One request at a time, with the library's retries. Never rejects. */
  send(records: readonly DecisionRecord[]): Promise<Delivery>;
  /** Ends every connection, so that none holds the process open. */
  close(): void;
}

const PATH = "/v1/logs";
const SUCCESS = 0;

/** A variable's form for logs wins over its general one. */
function setting(env: Environment, name: string): string | undefined {
  return env[`OTEL_EXPORTER_OTLP_LOGS_${name}`]?.trim() || env[`OTEL_EXPORTER_OTLP_${name}`]?.trim() || undefined;
}

/** The library reads these itself only where it also makes the connections, which could then not be ended. */
function tlsFiles(env: Environment): Record<"ca" | "cert" | "key", Buffer | undefined> {
  const read = (name: string): Buffer | undefined => {
    const file = setting(env, name);
    return file === undefined ? undefined : readFileSync(file);
  };
  return { ca: read("CERTIFICATE"), cert: read("CLIENT_CERTIFICATE"), key: read("CLIENT_KEY") };
}

function resourceOf(version: string): Resource {
  const own = { "service.name": "pi-jev", "service.version": version, "host.name": hostname() };
  return resourceFromAttributes(own).merge(detectResources({ detectors: [envDetector] }));
}

function failed(error: (Error & { code?: unknown }) | undefined): Delivery {
  const code = error?.code;
  if (typeof code === "number") return { taken: 0, failure: `it answered ${code}` };
  const failure = typeof code === "string" ? `it cannot be reached (${code})` : "it is busy or too slow";
  return { taken: 0, failure, mayRetry: true };
}

interface Reply {
  partialSuccess?: { rejectedLogRecords?: number | string };
}

/** The library calls a partial success a success, and shows the reply only to this private handler. A test pins it. */
function onReply(exporter: object, handleResponse: (reply: Reply | null) => void): void {
  Object.assign((exporter as { _delegate: object })._delegate, { _responseHandler: { handleResponse } });
}

/** A reply that rejects no record is only a warning. */
function deliveryIn(reply: Reply | null, records: number): Delivery {
  const rejected = Math.min(Math.trunc(Number(reply?.partialSuccess?.rejectedLogRecords)), records);
  if (!(rejected > 0)) return { taken: records };
  return { taken: records - rejected, failure: `it rejected ${rejected} of ${records}` };
}

const originOf = (url: string | undefined): string | undefined => URL.parse(url?.trim() ?? "")?.origin;

/** The variables with headers that were set for another receiver, such as the key of the user's own vendor. */
function foreignHeaders(endpoint: string, env: Environment): string[] {
  const addressed = Object.keys(env).filter(
    (name) => /^OTEL_EXPORTER_OTLP_(\w+_)?ENDPOINT$/.test(name) && env[name]?.trim(),
  );
  const isOurs = (url: string | undefined): boolean => originOf(url) === originOf(endpoint);
  const general = env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim();
  const ofLogs = setting(env, "ENDPOINT");
  const isGeneralOurs = general ? isOurs(general) : addressed.every((name) => isOurs(env[name]));
  return [
    ...(isGeneralOurs ? [] : ["OTEL_EXPORTER_OTLP_HEADERS"]),
    ...(!ofLogs || isOurs(ofLogs) ? [] : ["OTEL_EXPORTER_OTLP_LOGS_HEADERS"]),
  ];
}

/** The library reads the headers from `process.env` as it is constructed, and no option takes one away. */
function withoutVariables<T>(names: readonly string[], construct: () => T): T {
  const hidden = Object.entries(process.env).filter(([name]) => names.includes(name));
  for (const [name] of hidden) delete process.env[name];
  try {
    return construct();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}

/** Headers and compression come from the standard variables. The address never does. */
export async function connect(endpoint: string, env: Environment, timeoutMillis: number): Promise<Client> {
  const { OTLPLogExporter } =
    setting(env, "PROTOCOL") === "http/json"
      ? await import("@opentelemetry/exporter-logs-otlp-http")
      : await import("@opentelemetry/exporter-logs-otlp-proto");
  const base = endpoint.replace(/\/+$/, "");
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  // An agent hands its options on to each socket.
  const direct = isLoopback(endpoint) && { proxyEnv: undefined };
  const httpAgentOptions = { keepAlive: true, signal: closing.signal, ...tlsFiles(env), ...direct };
  const options = { url: base.endsWith(PATH) ? base : base + PATH, timeoutMillis, httpAgentOptions };
  const exporter = withoutVariables(foreignHeaders(endpoint, env), () => new OTLPLogExporter(options));

  const { version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));
  const batch: ReadableLogRecord[] = [];
  const done = async (): Promise<void> => {};
  const collector = {
    onEmit: (record: ReadableLogRecord) => void batch.push(record),
    forceFlush: done,
    shutdown: done,
  };
  const provider = new LoggerProvider({ resource: resourceOf(version), processors: [collector] });
  const logger = provider.getLogger("pi-jev", version);
  return {
    send(records) {
      for (const record of records) logger.emit({ ...record, timestamp: new Date(record.timestamp) });
      let delivery: Delivery = { taken: records.length };
      onReply(exporter, (reply) => {
        delivery = deliveryIn(reply, records.length);
      });
      return new Promise((resolve) => {
        exporter.export(batch.splice(0), ({ code, error }) => {
          resolve(code === SUCCESS ? delivery : failed(error));
        });
      });
    },
    close: () => closing.abort(),
  };
}
