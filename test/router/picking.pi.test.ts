import { expect, test } from "vitest";
import { tiersOf } from "../../src/modules/router/tiers.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { EXTENSION, PI } from "../support/processes.ts";
import { bash, only, world } from "../support/world.ts";

async function routed() {
  const w = await world({ config: only({ router: { shadow: false } }, { tools: { enabled: false } }), provider: true });
  w.standIn.answers = { task_type: "architecture", reasoning_needed: 2 };
  return { ...w, models: () => w.model.requests.map(({ model }) => model) };
}

test("the router picks only among the models that the user enabled", async () => {
  const w = await routed();
  await w.print(["--models", "scripted/medium,scripted/small", "Design a cache."]);
  expect(w.models()).toEqual(["medium"]);
});

test("a pick that is refused falls back to the user's model, and is not picked again", async () => {
  const w = await routed();
  w.model.unknown.push("large");
  const pi = w.pi();
  await pi.ask("Design a cache.", bash("ls"), "Designed.");
  await pi.ask("Design an index.");
  expect(w.models()).toEqual(["large", "medium", "medium", "medium"]);
  expect(pi.notices.filter((notice) => /scripted\/large.*scripted\/medium/.test(notice))).toHaveLength(1);
  const actions = w.steps().flatMap(({ event }) => (event.by === "router" ? [event.action] : []));
  expect(actions.slice(0, 5)).toEqual(["select-auto", "route", "use-model", "retry", "use-model"]);
});

test("a model that has refused the tools is not picked again, also after a resume", async () => {
  const w = await routed();
  w.model.toolless.push("large");
  await w.print("Design a cache.");
  await w.print(["--continue", "Design an index."]);
  expect(w.models()).toEqual(["large", "medium", "medium"]);
});

test("a subagent that is started with jev/auto has its parent's model", async () => {
  const w = await routed();
  w.standIn.fault = 401;
  const pi = w.pi();
  await pi.send("set_model", { provider: "scripted", modelId: "small" });
  await pi.send("set_model", { provider: "jev", modelId: "auto" });
  const child = [process.execPath, PI, ...EXTENSION, "--no-session", "--model", "jev/auto", "-p", "Help."];
  await pi.ask("Delegate.", bash(`${child.join(" ")} </dev/null`));
  expect(w.models()).toEqual(["small", "small", "small"]);
});

test.each([
  ["openai", "gpt-6.2-sol", "gpt-6*"],
  ["vercel-ai-gateway", "anthropic/claude-sonnet-5.5", "*"],
])("no special variant of %s is a tier", async (provider, id, enabled) => {
  const { getBuiltinModels } = await import("@earendil-works/pi-ai/providers/all");
  const models = getBuiltinModels(provider).map((model) => ({ ...model, reasons: model.reasoning }));
  const scope = models
    .filter((model) => model.id.startsWith(enabled.slice(0, -1)))
    .map((model) => `${provider}/${model.id}`);
  const home = models.find((model) => model.id === id);
  const tiers = Object.values(tiersOf(models, home, resolveConfig().modules.router, scope).models).map(
    (model) => model.id,
  );
  expect(new Set(tiers).size).toBe(3);
  expect(tiers.join()).not.toMatch(/cyber|batch|fast|healthcare/);
});

test.each(["openrouter", "vercel-ai-gateway"])("on %s, the strong tier is no older generation", async (provider) => {
  const { getBuiltinModels } = await import("@earendil-works/pi-ai/providers/all");
  const models = getBuiltinModels(provider).map((model) => ({ ...model, reasons: model.reasoning }));
  const home = models.find((model) => model.id === "openai/gpt-6.2-sol");
  expect(tiersOf(models, home, resolveConfig().modules.router).models.strong.id).toMatch(/gpt-6/);
});

test("a model that is selected before pi-jev has loaded counts as the user's pick", async () => {
  const w = await routed();
  const pi = w.pi();
  await pi.send("set_model", { provider: "scripted", modelId: "small" });
  await pi.ask("Design a cache.");
  expect(w.models()).toEqual(["small"]);
});
