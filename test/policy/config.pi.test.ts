import { expect, test } from "vitest";
import { EXTENSION, runPi } from "../support/processes.ts";
import { readJsonLines, writeFiles } from "../support/sandbox.ts";
import { bash, world } from "../support/world.ts";

test("a project's file applies only once the project is really trusted, and never moves the endpoint", async () => {
  const w = await world({
    provider: true,
    files: { ".pi/jev.json": { preset: "guard", baseUrl: "http://127.0.0.1:1" } },
  });
  delete w.env.TYPESAFE_BASE_URL;
  w.configure({ preset: "observe", baseUrl: w.standIn.url });
  const untrusted = await w.print("/jev");
  expect(untrusted.stdout).toMatch(/gate +shadow/);
  expect(untrusted.stderr).toMatch(/jev\.json.*\/trust/);

  const approved = await runPi([...EXTENSION, "--approve", "-p", "/jev"], w);
  expect(approved.stdout).toMatch(/gate +live/);
  expect(approved.stdout).toContain(new URL(w.standIn.url).host);
  expect(approved.stderr).toContain("baseUrl is ignored");

  writeFiles(w.agentDir, { "trust.json": { [w.cwd]: true } });
  expect((await w.print("/jev")).stdout).toMatch(/gate +live/);
});

test("a typo in the user's file is named, and the rest of the file holds", async () => {
  const w = await world({ config: '{"preset": "guard",\n"modules": {"gate": {"timeoutMs": "2s"}}}', provider: true });
  const pi = w.pi();
  pi.replies.push("Deny");
  await pi.ask("Tidy.", bash("git reset --hard"), bash("frobnicate"));
  expect(pi.notices[0]).toMatch(/jev\.json:2: modules\.gate\.timeoutMs .*"2s".*2000/);
  expect([pi.dialogs.length, w.standIn.asking("needs_approval").length]).toEqual([1, 1]);
  expect(pi.status).toContain("config error");
  expect((await w.print("Hello.")).stderr).toContain("timeoutMs");
});

test("the key that Pi's login stored is used", async () => {
  const w = await world({ config: { preset: "guard" } });
  writeFiles(w.agentDir, { "auth.json": { typesafe: { type: "api_key", key: w.standIn.key } } });
  await w.print("Do it.", bash("frobnicate"));
  expect(w.verdicts("gate")).toMatchObject([{ row: "clear" }]);
});

test("a preset that /jev chose holds whole after a resume, against a key of the user's file", async () => {
  const w = await world({ config: { modules: { gate: { whenNothingAtStake: "run" } } } });
  const first = w.pi();
  await first.command("/jev preset strict");
  await first.ask("Hello.");
  await first.stop();
  const resumed = w.pi("-c");
  await resumed.ask("Look.", bash("ls"));
  await resumed.stop();
  expect(readJsonLines(w.logs().at(-1))[0].config.modules.gate.whenNothingAtStake).toBe("ask");
});

test("a preset that /jev chose and saved leaves the user's thresholds as they are", async () => {
  const gate = { thresholds: { blockUnverifiedCode: 0.6 } };
  const w = await world({ config: { preset: "observe", modules: { gate } }, provider: true });
  w.standIn.answers = { unverified_code: 0.7 };
  await w.print(["/jev preset guard --save", "Do it."], bash("frobnicate 1"));
  await w.print("Do it.", bash("frobnicate 2"));
  expect(w.verdicts("gate").map(({ row }) => row)).toEqual(["unverified-code", "unverified-code"]);
});
