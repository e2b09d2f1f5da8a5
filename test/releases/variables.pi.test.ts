// The documented variables that set no key.
import { expect, test } from "vitest";
import { AS_JSON, receiver } from "../support/receiver.ts";
import { filesIn } from "../support/sandbox.ts";
import { bash, world } from "../support/world.ts";
import { goldenOf } from "./golden.ts";

async function exported(env: Record<string, string>) {
  const collector = await receiver();
  const w = await world({ config: { telemetry: { otlp: { endpoint: collector.url } } }, env: { ...AS_JSON, ...env } });
  await w.print("Go.", bash("frobnicate"));
  return collector.records;
}

test("OpenTelemetry's variables name the resource, and stop the export", async () => {
  expect(await exported({ OTEL_SERVICE_NAME: "agents", OTEL_RESOURCE_ATTRIBUTES: "team=web" })).toContainEqual(
    expect.objectContaining({ "service.name": "agents", team: "web", "pi_jev.unjudged": expect.any(String) }),
  );
  expect(await exported({ OTEL_LOGS_EXPORTER: "none" })).toEqual([]);
});

test("the audit finds the sessions in PI_CODING_AGENT_SESSION_DIR", async () => {
  const folder = goldenOf("2026-12-26", "agent/sessions");
  const w = await world({ env: { PI_CODING_AGENT_SESSION_DIR: folder } });
  expect(JSON.parse((await w.cli(["audit", "--json"])).stdout)).toMatchObject({ sessions: filesIn(folder).length });
});

test("a subagent that starts with jev/auto uses the model in PI_JEV_PARENT_MODEL", async () => {
  const w = await world({ env: { PI_JEV_PARENT_MODEL: "scripted/large" } });
  await w.pi("--model", "jev/auto").ask("Go.");
  expect(w.model.requests.map(({ model }) => model)).toEqual(["large"]);
});
