import { onTestFinished } from "vitest";
import { sendJson, serve } from "./http.ts";

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** Takes OTLP over HTTP as JSON. `answer` is the status that it gives, and "never" leaves a request open. */
export async function startReceiver(answer: number | "never" = 200) {
  const state = { answer, requests: [], records: [] };
  const server = await serve(({ url, headers }, body, response) => {
    state.requests.push({ url, headers, body: body.toString() });
    if (state.answer === "never") return;
    if (state.answer !== 200) return sendJson(response, state.answer, {}, { "retry-after": "60" });
    for (const { resource, scopeLogs } of JSON.parse(body.toString()).resourceLogs)
      for (const record of scopeLogs[0].logRecords)
        state.records.push({ ...attributesOf(resource), ...attributesOf(record), event: record.eventName });
    sendJson(response, 200, {});
  });
  return Object.assign(state, server);
}

/** The same, until the test ends. */
export async function receiver(answer?: number | "never") {
  const started = await startReceiver(answer);
  onTestFinished(started.close);
  return started;
}

export const AS_JSON = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
