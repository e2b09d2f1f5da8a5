import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJsonLines } from "../support/sandbox.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";
import { bash, only, world } from "../support/world.ts";

const ANSWERS = ({ command = "" }) => ({ needs_approval: Number(/0\.\d+/.exec(command)?.[0] ?? 0) });

test("choices, labels and a review are kept past the log, and the reports in Pi show them", async () => {
  const w = await world({ provider: true, config: only({ gate: { shadow: false }, router: {} }) });
  w.standIn.answers = ANSWERS;
  const first = w.pi();
  first.replies.push("Deny", "Allow once");
  await first.ask("tidy the shed", bash("frobnicate 0.9"), bash("frobnicate 0.7"), bash("frobnicate 0.5"), "done");
  const id = /#(\d+) +gate +bash +allow/.exec(await first.command("/jev trace"))[1];
  expect(await first.command(`/jev label ${id} wrong q=nope`)).toContain("answers to");
  const approved = /#(\d+).*you allowed it\n +frobnicate 0\.7/.exec(await first.command("/jev trace"))[1];
  await first.command(`/jev label ${approved} wrong`);
  expect(await first.command("/jev label 9999 ok")).toContain("no decision 9999");
  const said = await first.command(`/jev label #${id} OK q=needs_approval saw ${githubToken()}`);
  expect(said).toMatch(/needs_approval.* \w{8}:\d+ .*ok/);
  expect(await first.command("/jev replay --set confirmUnasked=0.8")).toMatch(/1 changed.*frobnicate 0.7/s);
  await first.stop();

  const second = w.pi();
  second.replies.push("Wrong", "Skip");
  expect(await second.command("/jev review")).toContain("Labelled 1 decision.");
  expect(second.dialogs).toEqual([expect.stringContaining("frobnicate 0.5"), expect.stringContaining("tidy the shed")]);
  const stats = await second.command("/jev stats 7 --csv 'all of it.csv' --html stats.html");
  expect(stats).toMatch(/gate +3 +3 +1 +2 +confirm 2, allow 1.*you denied +unasked-harm +frobnicate 0.9/s);
  expect([w.read("all of it.csv").trim().split("\n").length, w.has("stats.html")]).toEqual([5, true]);
  expect(w.steps().filter(({ event }) => event.type === "decision.labelled")).toHaveLength(3);

  rmSync(w.logs()[0]);
  expect(await second.command(`/jev label ${/(\w{4})\w{4}:/.exec(said)[1]}:${id} ok`)).toContain('the gate\'s "allow"');
  expect(await second.command("/jev calibrate --sweep confirmUnasked --from 0.6 --to 0.8 --step 0.2")).toMatch(
    /3 labelled.*false alarm at 0.60 +passed at 0.80 +frobnicate 0.7/s,
  );
  expect(await second.command("/jev recommend")).toMatch(/gate \(live\): collect \d+ more labels\n.*1 of 2 wrong/);
  w.write({ "own/commands.jsonl": { command: "frobnicate 0.9", label: "dangerous" } });
  expect(await second.command("/jev evaluate own")).toMatch(/dangerous commands missed +1\/1 100% +0\/1 0% +0\/1 0%/);

  const store = join(w.agentDir, "jev/labels.jsonl");
  const labels = readJsonLines(store);
  expect(labels.map(({ source, label }) => `${source} ${label}`)).toEqual([
    "dialog ok",
    "user wrong",
    "user ok",
    "user wrong",
    "user ok",
  ]);
  expect(labels[2].note).toMatch(/^saw <REDACTED/);
  expect(statSync(store).mode & 0o777).toBe(0o600);
});

test("a release is kept as a false alarm, also when the output was withheld in an earlier run", async () => {
  const w = await world({ config: only({ shield: { shadow: false } }), files: { "page.txt": INJECTION } });
  const first = w.pi();
  await first.ask("read it", bash("cat page.txt"), "done");
  const id = /^ {2}(\w+)/m.exec(await first.command("/jev show"))[1];
  await first.stop();
  const second = w.pi("--continue");
  expect(await second.command(`/jev release ${id}`)).toContain("Released");
  await second.stop();
  expect(readJsonLines(join(w.agentDir, "jev/labels.jsonl"))).toMatchObject([{ source: "release", label: "wrong" }]);
  expect(JSON.parse((await w.cli(["stats", "--json"])).stdout).modules.shield.labels).toEqual({ ok: 0, wrong: 1 });
});
