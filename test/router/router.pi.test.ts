import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJsonLines, writeFiles } from "../support/sandbox.ts";
import { bash, call, only, world } from "../support/world.ts";

const BY_PROMPT = ({ prompt = "" }) => {
  if (prompt.startsWith("Design")) return { task_type: "architecture", reasoning_needed: 2 };
  if (prompt.startsWith("What")) return { task_type: "question", reasoning_needed: 0, needs_write_tools: 0.05 };
  return { task_type: "feature", is_underspecified: prompt.startsWith("Improve") ? 0.9 : 0, target_skill: "deploying" };
};

async function routed(modules: object = { router: { shadow: false } }) {
  const w = await world({ config: only(modules, { tools: { enabled: false } }), provider: true });
  w.standIn.answers = BY_PROMPT;
  const last = () => w.model.requests.at(-1);
  return {
    ...w,
    last,
    tools: () => last().tools.map((tool) => tool.function.name),
    models: () => w.model.requests.map(({ model }) => model),
  };
}

test("first prompts go to a cheap and a strong model, and the read-only loadout ends with its prompt", async () => {
  const w = await routed();
  const pi = w.pi();
  await pi.ask("What is this?", bash("ls"));
  expect([w.models(), w.tools()]).toEqual([
    ["small", "small"],
    ["read", "bash"],
  ]);
  await pi.ask("Improve it.");
  expect(w.tools()).toEqual(["read", "bash", "edit", "write"]);
  const notes = readJsonLines(w.sessionFiles()[0]).filter(({ customType }) => customType === "jev-router");
  expect([w.verdicts("router").map(({ clarify }) => clarify), notes.length]).toEqual([[false, true], 1]);
  expect(JSON.stringify(w.last().messages)).toContain(notes[0].content);

  await pi.send("new_session");
  await pi.ask("Design a cache.");
  expect(w.last()).toMatchObject({ model: "large", reasoning_effort: "high" });

  await pi.ask("What else?");
  await pi.stop();
  await w.pi("-c").ask("Add a flag.");
  expect([w.last().model, w.tools()]).toEqual(["medium", ["read", "bash", "edit", "write"]]);
  const changes = w.steps().filter(({ event }) => /^(narrow|restore)-tools$/.test(event.action));
  expect(changes.slice(0, 2).map(({ event }) => event)).toMatchObject([
    { action: "narrow-tools", by: "router" },
    { action: "restore-tools", by: "router" },
  ]);
});

test("in a long warm context it does not step down, and does step up", async () => {
  const w = await routed();
  const pi = w.pi();
  await pi.ask(`Add this table: ${"row of data ".repeat(20_000)}`);
  await pi.ask("What is in it?");
  expect(w.last()).toMatchObject({ model: "medium", reasoning_effort: "low" });
  expect(w.tools()).toContain("edit");
  await pi.ask("Design an index for it.");
  w.standIn.fault = 500;
  await pi.ask("What now?");
  expect(w.models()).toEqual(["medium", "medium", "large", "large"]);
  expect(w.verdicts("router").map(({ row }) => row)).toEqual([
    "feature",
    "warm-cache",
    "architecture+hard",
    "unjudged",
  ]);
});

test("promoting selects jev/auto, demoting passes through, and the user's pick wins", async () => {
  const w = await routed({ router: {} });
  const pi = w.pi("--thinking", "minimal");
  const selected = async () => (await pi.send("get_state")).model.id;
  await pi.ask("Design a cache.");
  await pi.command("/jev live router");
  expect(await selected()).toBe("auto");
  await pi.ask("Design a queue.");
  await pi.command("/jev shadow router");
  await pi.ask("Design a heap.");
  expect(w.last()).toMatchObject({ model: "medium", reasoning_effort: "minimal" });

  await pi.command("/jev live router");
  await pi.send("set_model", { provider: "scripted", modelId: "small" });
  await pi.ask("Design a tree.");
  await pi.stop();
  await w.pi("-c").ask("Design a list.");
  expect(w.models()).toEqual(["medium", "large", "medium", "small", "small"]);
});

test("--model wins over a live router, also when its session is resumed", async () => {
  const w = await routed();
  const pi = w.pi("--model", "scripted/small");
  await pi.ask("Design a cache.");
  await pi.stop();
  await w.pi("-c").ask("Design a queue.");
  expect([w.models(), w.verdicts("router")[0].row]).toEqual([["small", "small"], "user-model"]);
});

test("a model is not given more images than it takes", async () => {
  const w = await routed();
  const catalogue = JSON.parse(readFileSync(join(w.agentDir, "models.json"), "utf8"));
  const [small, medium] = catalogue.providers.scripted.models;
  Object.assign(small, { input: ["text", "image"], inputLimits: { images: { maxPerRequest: 1 } } });
  medium.input = ["text", "image"];
  writeFiles(w.agentDir, { "models.json": catalogue });
  const pi = w.pi();
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  for (const message of ["What is shown?", "What is this one?"]) {
    const from = pi.events.length;
    await pi.send("prompt", { message, images: [{ type: "image", mimeType: "image/png", data }] });
    await pi.next(({ type }) => type === "agent_settled", from);
  }
  expect(w.models()).toEqual(["small", "medium"]);
});

test("a prompt's own size and images count when a model is chosen", async () => {
  const w = await routed();
  const catalogue = JSON.parse(readFileSync(join(w.agentDir, "models.json"), "utf8"));
  const [small, , large] = catalogue.providers.scripted.models;
  small.contextWindow = 64_000;
  large.input = ["text", "image"];
  writeFiles(w.agentDir, { "models.json": catalogue });
  const pi = w.pi();
  await pi.ask(`What is this? ${"word ".repeat(44_000)}`);
  const from = pi.events.length;
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  await pi.send("prompt", { message: "What is shown?", images: [{ type: "image", mimeType: "image/png", data }] });
  await pi.next(({ type }) => type === "agent_settled", from);
  expect(w.models()).toEqual(["medium", "large"]);
});

test("as Pi's default, jev/auto passes through to the standard tier, and with no other model it says what to do", async () => {
  const w = await routed({ router: {} });
  writeFiles(w.agentDir, { "settings.json": { defaultProvider: "jev", defaultModel: "auto" } });
  await w.print("Design a cache.");
  expect(w.models()).toEqual(["medium"]);
  writeFiles(w.agentDir, { "models.json": { providers: {} } });
  expect((await w.print("Hello.")).stderr).toContain("/login");
});

test("a follow-up is routed too, and a loop earns a stronger model", async () => {
  const w = await routed({ router: { shadow: false }, watchdog: { shadow: false } });
  const pi = w.pi();
  await pi.ask("What is missing?", ...Array(4).fill(bash("cat nowhere")), async () => {
    await pi.send("follow_up", { message: "Design a replacement." });
    return "It is gone.";
  });
  expect(w.models()).toEqual(["small", "small", "small", "medium", "medium", "large"]);
});

test("a skill is suggested by name, and a tier that is not installed is reported once", async () => {
  const w = await routed({
    router: { shadow: false, skillSuggestion: true, skillsDirs: ["skills"], tiers: { strong: { model: "gone" } } },
  });
  w.write({ "skills/deploying/SKILL.md": "---\nname: deploying\ndescription: How we ship.\n---\nSteps." });
  const pi = w.pi();
  await pi.ask("Ship it.");
  await pi.ask("Ship it again.");
  expect(JSON.stringify(w.last().messages)).toMatch(/\[pi-jev:[^\]]*deploying/);
  expect(pi.notices.filter((notice) => /strong.*gone/.test(notice))).toHaveLength(1);
});

test("a screenshot that the agent reads goes to a model that sees, and a long output to one that holds it", async () => {
  const w = await routed();
  const catalogue = JSON.parse(readFileSync(join(w.agentDir, "models.json"), "utf8"));
  const [small, , large] = catalogue.providers.scripted.models;
  small.contextWindow = 28_000;
  large.input = ["text", "image"];
  writeFiles(w.agentDir, { "models.json": catalogue });
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  writeFileSync(join(w.cwd, "shot.png"), Buffer.from(data, "base64"));
  w.write({ "a.txt": "some words here\n".repeat(1900) });
  const pi = w.pi();
  await pi.ask("What is on the page?", call("read", { path: "shot.png" }), bash("ls"), "A dot.");
  expect(w.models()).toEqual(["small", "large", "large"]);
  expect(JSON.stringify(w.last().messages)).toContain("data:image/png");
  expect(JSON.stringify(w.last().messages)).not.toContain("omitted");

  await pi.send("new_session");
  await pi.ask("What is in it?", bash("cat a.txt"), bash("tac a.txt"), "Words.");
  expect(w.models().slice(3)).toEqual(["small", "small", "medium"]);
});

test("a preset that selects jev/auto says so", async () => {
  const pi = (await routed({ router: {} })).pi();
  expect(await pi.command("/jev preset full")).toMatch(/jev\/auto.*medium/);
  expect(await pi.command("/jev preset full")).not.toContain("jev/auto");
});
