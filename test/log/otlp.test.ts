import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { Exporter } from "../../src/reports/otlp/exporter.ts";
import { serve } from "../support/http.ts";
import { AS_JSON, receiver } from "../support/receiver.ts";

function exporterTo(url: string, records: number, env = AS_JSON) {
  const warnings: string[] = [];
  const exporter = new Exporter(url, env, (text) => warnings.push(text));
  const record = { eventName: "pi_jev.decision", timestamp: 1, severityNumber: 9, severityText: "INFO", body: "" };
  const add = (n: number) => exporter.add({ ...record, attributes: { n } });
  for (let n = 0; n < records; n++) add(n);
  return { exporter, warnings, add };
}

test("after a 429 the queue keeps its bound, and what it holds arrives later in order, with the count of the rest", async () => {
  const server = await receiver(429);
  const { exporter, warnings, add } = exporterTo(server.url, LIMITS.otlpQueue + 5);
  await exporter.flush();
  expect(exporter.status).toContain(`0 sent, ${LIMITS.otlpQueue} waiting, 5 dropped`);
  expect([server.requests.length, warnings]).toEqual([1, [expect.stringContaining("busy")]]);

  server.answer = 200;
  await exporter.flush();
  add(-1);
  await exporter.close();
  expect(server.records.map(({ n }) => Number(n))).toEqual([...Array(LIMITS.otlpQueue).keys(), -1]);
  expect(Number(server.records.at(-1)["pi_jev.dropped"])).toBe(5);
});

test("what a receiver refuses is counted, and not sent again", async () => {
  const server = await receiver(401);
  const { exporter, warnings } = exporterTo(server.url, 3);
  await exporter.flush();
  await exporter.close();
  expect([server.requests.length, exporter.dropped]).toEqual([1, 3]);
  expect(warnings).toEqual([expect.stringContaining("answered 401"), expect.stringContaining("3 decisions did not")]);
});

test("closing counts what a silent receiver never took, and ends the connection", async () => {
  const server = await receiver("never");
  const { exporter } = exporterTo(server.url, 3);
  await exporter.warm();
  expect(server.connections()).toBe(0);
  await exporter.close();
  expect([exporter.sent, exporter.dropped]).toEqual([0, 3]);
  await expect.poll(() => new Promise((resolve) => server.server.getConnections((_, open) => resolve(open)))).toBe(0);
});

test("a receiver that is down is named, and nothing is lost while the session lasts", async () => {
  const server = await receiver();
  server.close();
  const { exporter } = exporterTo(server.url, 2);
  await exporter.flush();
  expect(exporter.status).toMatch(/2 waiting, 0 dropped.*ECONNREFUSED/);
  await exporter.close();
  expect(exporter.dropped).toBe(2);
});

const partly = (rejectedLogRecords: unknown) => JSON.stringify({ partialSuccess: { rejectedLogRecords } });

test.each([
  ["http/json", partly("2"), 2],
  ["http/json", partly(99), 5],
  ["http/json", partly(-1), 0],
  ["http/json", JSON.stringify({ partialSuccess: { errorMessage: "a warning" } }), 0],
  ["http/protobuf", Buffer.from([0x0a, 0x02, 0x08, 0x02]), 2],
])("what a partial success rejects is dropped, and not sent again (%s, %#)", async (protocol, reply, rejected) => {
  let requests = 0;
  const server = await serve((_request, _body, response) => {
    requests++;
    response.end(reply);
  });
  onTestFinished(server.close);
  const { exporter } = exporterTo(server.url, 5, { OTEL_EXPORTER_OTLP_PROTOCOL: protocol });
  await exporter.flush();
  await exporter.close();
  expect([requests, exporter.sent, exporter.dropped]).toEqual([1, 5 - rejected, rejected]);
});
