import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { completions } from "../../pi/commands/index.ts";
import { unsupported } from "../../pi/versions.ts";
import { bash, world } from "../support/world.ts";

test("/jev prints its status to stdout under pi -p", async () => {
  const w = await world({ config: { preset: "guard", modules: { prune: { enabled: false } } }, provider: true });
  const { code, stdout } = await w.print(["/jev", "/jev auth"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/router +shadow\n +gate +live\n +shield +live\n +prune +off\n +watchdog +shadow/);
  expect(stdout).toMatch(/TYPESAFE_API_KEY[\s\S]*0 of 2,000 requests/);
  expect(stdout).not.toContain(w.standIn.key);
});

test("a change lasts for the session, through a reload and a resume, and is saved only on request", async () => {
  const config = '{\n  // Mine.\n  "preset": "observe",\n  "modules": { "gate": { "shadow": true } }\n}\n';
  const w = await world({ config });
  const saved = () => readFileSync(join(w.agentDir, "jev.json"), "utf8");
  w.write({
    "reload.ts": 'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });',
  });
  const pi = w.pi("-e", "reload.ts");
  expect(await pi.command("/jev live gate")).toMatch(/gate live[\s\S]*session/);
  expect(pi.status).toBe("jev live: gate");
  await pi.command("/jev off watchdog");
  await pi.ask("Look.", bash("ls"));
  await pi.command("/again");
  pi.replies.push("Deny");
  await pi.ask("Tidy.", bash("git reset --hard"));
  expect(pi.dialogs).toHaveLength(1);
  await pi.stop();
  expect([saved(), w.logs().length]).toEqual([config, 2]);

  const resumed = w.pi("-c");
  expect(await resumed.command("/jev")).toMatch(/gate +live[\s\S]*watchdog +off/);
  await resumed.send("new_session");
  expect(await resumed.command("/jev")).toMatch(/gate +shadow[\s\S]*watchdog +shadow/);
  await resumed.command("/jev preset guard --save");
  expect(saved()).toContain("// Mine.");
  expect((await w.print("/jev")).stdout).toMatch(/preset guard[\s\S]*gate +live/);
});

test("a resumed session keeps its budget", async () => {
  const w = await world({ config: { preset: "observe", budget: { maxRequestsPerSession: 50 } }, provider: true });
  const pi = w.pi();
  await pi.ask("Frobnicate the widgets.", bash("frobnicate"));
  await expect.poll(() => pi.command("/jev"), { timeout: 30_000 }).toContain("3 of 50 requests");
  await pi.stop();
  expect(await w.pi("-c").command("/jev")).toContain("3 of 50 requests");
});

test("/jev off stops all judging and sending, and /jev on brings it back", async () => {
  const w = await world({ config: { preset: "guard" }, provider: true });
  const pi = w.pi();
  await pi.command("/jev off");
  await pi.ask("Tidy.", bash("git reset --hard"));
  expect([pi.status, pi.dialogs, w.standIn.requests]).toEqual(["jev off", [], []]);
  await pi.command("/jev on");
  pi.replies.push("Deny");
  await pi.ask("Tidy.", bash("git reset --hard"));
  expect(pi.dialogs).toHaveLength(1);
  expect(await pi.command("/jev replay")).toMatch(/0 divergences/);
  expect(await pi.command("/jev shadwo")).toContain("/jev shadow");
  expect(await pi.command("/jev shadow gate up")).toMatch(/on, off.*Usage/);
  expect(await pi.command("/jev trace many")).toContain("expected a number");
});

test("with everything in shadow the model is sent what it is sent without pi-jev", async () => {
  const w = await world({ provider: true, config: { preset: "observe", tools: { enabled: false } } });
  w.standIn.answers = {
    needs_approval: 0.9,
    has_injection: 0.99,
    relevance: 0,
    task_type: "question",
    needs_write_tools: 0,
    is_underspecified: 0.99,
    false_done: 0.99,
  };
  const session = async (until?: () => void) => {
    const pi = w.pi();
    await pi.ask(
      "Do it.",
      bash("frobnicate 2>/dev/null; seq -f 'row %g of the table' 400"),
      ...Array(4).fill(bash("false")),
      "All done.",
    );
    await until?.();
    await pi.stop();
    return JSON.stringify(w.model.requests.splice(0)).replace(/call_\d+/g, "call");
  };
  const flagged = () =>
    ["router", "gate", "shield", "prune", "watchdog"].map((module) => w.verdicts(module).map(({ outcome }) => outcome));
  const outcomes = ["route", "confirm", "withhold", "trim", "advise"].map((outcome) =>
    expect.arrayContaining([outcome]),
  );
  const watched = await session(() => expect.poll(flagged, { timeout: 30_000 }).toEqual(outcomes));
  w.env.PI_JEV_OFF = "1";
  expect(watched).toBe(await session());
});

test("the first run says what is enforced, what goes where, and how to choose guard, once", async () => {
  const w = await world({ provider: true, config: { preset: "observe" } });
  const { stderr } = await w.print("Hello.");
  expect(stderr).toMatch(/nothing.*enforced[\s\S]*prompts[\s\S]*preset guard/);
  expect(stderr).toContain(new URL(w.standIn.url).host);
  expect((await w.print("Hello.")).stderr).toBe("");
});

test("the trace widget shows the latest decisions when it is asked for", async () => {
  const w = await world({ config: { preset: "guard" }, env: { PI_JEV_TRACE_WIDGET: "1" } });
  const pi = w.pi();
  await pi.ask("Look.", bash("ls"));
  expect(pi.ui("setWidget").at(-1).widgetLines.join("\n")).toMatch(/gate +bash +allow/);
});

test("completion carries the whole argument string", () => {
  expect(completions("shadow g").map(({ value }) => value)).toEqual(["shadow gate"]);
  expect(completions("preset ").map(({ label }) => label)).toEqual(["observe", "guard", "full", "strict"]);
  expect(completions("tr").map(({ value }) => value)).toEqual(["trace"]);
  expect(completions("nothing ")).toBeNull();
});

test("a whole word gets no completion, so that Enter runs what was typed", () => {
  expect(completions("help al").map(({ label }) => label)).toEqual(["all", "allow"]);
  expect(completions("help all")).toBeNull();
});

test("an old Pi or Node gets a clear message", () => {
  expect(unsupported("1.5.9", { node: "24.0.0" })).toMatch(/Pi 1\.6.*Pi 1\.5\.9/);
  expect(unsupported("0.99.0", { node: "24.0.0" })).toContain("needs Pi 1.6");
  expect(unsupported("1.10.0", { node: "22.9.0" })).toContain("needs Node 22.19 or later");
  expect(unsupported("1.6.0", { node: "22.19.0" })).toBeUndefined();
});

test("under a provider chain, /jev auth names each provider's own key and not the default one", async () => {
  const w = await world({ env: { OWN_KEY: "a-key-of-its-own" } });
  w.configure({ providers: [{ name: "own", baseUrl: w.standIn.url, apiKeyEnv: "OWN_KEY" }] });
  const { stdout } = await w.print("/jev auth");
  expect(stdout).toContain("key from $OWN_KEY");
  expect(stdout).not.toMatch(/TYPESAFE_API_KEY|login typesafe/);
});
