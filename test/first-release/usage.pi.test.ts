import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT, filesIn, readJsonLines } from "../support/sandbox.ts";
import { call } from "../support/scripted-model.ts";
import { GOLDEN, inherit, rowsOf } from "./golden.ts";
import { DOTENV, install, observe } from "./usage.ts";

async function today() {
  const w = await install(CHECKOUT);
  onTestFinished(w.remove);
  return w;
}

test("every command, flag, tool and JSON field of the first release is still there", { timeout: 600_000 }, async () => {
  const seen = await observe(await today());
  // A field that was null then is recorded with no type, and may have any now.
  const isKept = (topic: string, fact: string) =>
    seen[topic]?.some((each) => (fact.endsWith(": ") ? each.startsWith(fact) : each === fact));
  const lost = rowsOf("surface").flatMap(([topic, facts]) =>
    facts.filter((fact) => !isKept(topic, fact)).map((fact) => `${topic} | ${fact} | now ${seen[topic]?.[0]}`),
  );
  expect(lost).toEqual([]);
});

test("a session of the first release goes on, with its placeholders, settings, model, tools and outputs", async () => {
  const w = await today();
  inherit(w);
  const file = join(w.agentDir, "sessions/session.jsonl");
  const stored = readFileSync(file, "utf8");
  const [placeholder] = /<REDACTED:\w+:\w+>/.exec(stored);
  const pi = w.pi("--session", file);
  w.model.script.push(call("write", { path: ".env", content: `PORT=2\nGITHUB_TOKEN=${placeholder}\n` }));
  await pi.prompt("Change the port.");
  expect(w.read(".env")).toBe(DOTENV.replace("PORT=1", "PORT=2"));
  expect(w.model.seen()).toContain("Add retries.");
  expect((await pi.send("get_state")).model).toMatchObject({ provider: "jev", id: "auto" });
  for (const output of filesIn(join(w.agentDir, "jev/outputs")))
    expect(await pi.command(`/jev show ${/(\w+)\.txt$/.exec(output)[1]}`)).toContain(
      "An article about connection pools",
    );
  await pi.stop();

  const [header, ...steps] = readJsonLines(filesIn(w.logDir).at(-1));
  expect(header.config.modules.watchdog.shadow).toBe(true);
  const restored = steps.filter(({ event }) => event.type === "usage.restored");
  expect(restored.map(({ actor }) => actor)).toEqual(expect.arrayContaining(["budget:modules", "budget:tools"]));
  expect(pi.events.filter(({ notifyType }) => notifyType === "error")).toEqual([]);
  expect(readFileSync(file, "utf8").startsWith(stored)).toBe(true);
});

test("the command reads the first release's log, labels, session and saved evaluation", async () => {
  const w = await today();
  inherit(w);
  const json = async (...args: string[]) => {
    const { code, stdout, stderr } = await w.cli([...args, "--json"]);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  expect(await json("replay", w.logDir)).toMatchObject({ events: 257, same: 71, changed: 0, undetermined: 0 });
  const labels = { ok: 3, wrong: 0 };
  expect(await json("stats")).toMatchObject({ decisions: 34, modules: { gate: { decisions: 9, labels } } });
  expect(await json("calibrate")).toMatchObject({ groups: [{ cases: 34, labelled: 4 }] });
  expect(await json("calibrate", join(GOLDEN, "saved-evaluation.jsonl"))).toMatchObject({ groups: [{ cases: 5 }] });
  expect(await json("audit")).toMatchObject({ sessions: 1, toolCalls: 18 });
});
