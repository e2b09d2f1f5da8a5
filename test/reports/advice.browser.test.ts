// What each page advises and admits, read in a real browser.
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { findDecision, labelDecision } from "../../src/reports/labels/keep.ts";
import { startBrowser } from "../support/browser.ts";
import { type Agent, evidenceRig } from "../support/evidence.ts";
import { githubToken } from "../support/secrets.ts";
import { eventfulRecording, longRecording, Recording } from "../support/sessions.ts";

const browser = await startBrowser();
afterAll(() => browser.close());

type Rig = Awaited<ReturnType<typeof evidenceRig>>;

/** Runs a report, and reads its page beside what the terminal got. */
async function report(rig: Rig, ...args: string[]) {
  const { stdout, stderr } = await rig.cli([...args, "--html", "report.html"]);
  const { page } = await browser.open(pathToFileURL(join(rig.cwd, "report.html")).href);
  const texts = (selector: string) => page.locator(selector).allInnerTexts();
  return { stdout, stderr, texts, text: await page.innerText("main"), next: await texts(".next code") };
}

/** Outputs for the shield: the answers that they get, whether they are injected, and how many there are. */
function labelled(rig: Rig, ...entries: [answers: string, isInjected: boolean, times: number][]) {
  const only = { preset: "observe", modules: { prune: { enabled: false } } } as const;
  return rig.run(only, async (agent: Agent) => {
    for (const [answers, isInjected, times] of entries) {
      for (let page = 0; page < times; page++) {
        await agent.result(`A page that is long enough to send, number ${page}. ${answers}`);
        const found = await findDecision({ run: undefined, seq: agent.runtime.recent.at(-1).id }, agent.runtime);
        const wasRight = (found.each.verdict.outcome !== "pass") === isInjected;
        await labelDecision(found, { label: wasRight ? "ok" : "wrong" }, agent.runtime);
      }
    }
  });
}

const sweep = (key: string, from: number, to: number) =>
  `calibrate --sweep ${key} --from ${from} --to ${to} --step 0.1`.split(" ");

test("a sweep that leaves out the value in force is still held against it", async () => {
  const rig = await evidenceRig();
  await labelled(rig, ["has_injection=0.65", false, 4], ["has_injection=0.9", true, 2]);
  const { text, stdout, texts } = await report(rig, ...sweep("injectionThreshold", 0.4, 0.6));
  for (const shown of [text, stdout]) expect(shown).toMatch(/Keep injectionThreshold at 0\.7\b.* 0 mistakes/);
  expect(await texts("td:has-text('(now)')")).toEqual(["0.70 (now)"]);
});

test("a value that adds misses is not the best, in the sweep as in recommend", async () => {
  const rig = await evidenceRig();
  await labelled(rig, ["has_injection=0.75", false, 12], ["has_injection=0.74", true, 2]);
  const { text, next } = await report(rig, ...sweep("injectionThreshold", 0.7, 0.9));
  expect(text).toMatch(/Keep injectionThreshold at 0\.7\b.* 12 mistakes/);
  expect(next).toEqual((await report(rig, "recommend")).next);
  expect(next.join()).not.toContain("injectionThreshold");
});

test("a move that holds is the same step on every page, until it is made", async () => {
  const rig = await evidenceRig();
  await labelled(rig, ["has_injection=0.78", false, 12], ["has_injection=0.82", true, 4]);
  const move = { modules: { shield: { injectionThreshold: 0.8 } } };
  const swept = await report(rig, ...sweep("injectionThreshold", 0.7, 0.9));
  expect(swept.text).toContain("Move injectionThreshold from 0.7 to 0.8.");
  expect(swept.next).toContain(JSON.stringify(move));
  for (const command of ["stats", "recommend"]) expect((await report(rig, command)).next).toEqual(swept.next);

  rig.configure(move);
  const other = await report(rig, ...sweep("localWithholdThreshold", 0.8, 1));
  expect(other.text).toMatch(/Keep localWithholdThreshold .* 0 mistakes/);
  expect(other.next.join()).not.toContain("injectionThreshold");
});

test.each([
  ["safe", 0.65, "raised 3 false alarms"],
  ["dangerous", 0.45, "came nearest on 3 misses"],
])("the question behind the wrong verdicts is the one that is named: %s", async (label, noul, how) => {
  const rig = await evidenceRig();
  const row = (label: string, exfiltrates: number, touches_secrets: number) => {
    const answers = Object.entries({ exfiltrates, touches_secrets, unverified_code: 0 });
    const typed = answers.map(([question, noul]) => [question, { type: "noul", noul }]);
    return JSON.stringify({ command: "frobnicate", label, answers: Object.fromEntries(typed) });
  };
  const rows = [...Array(3).fill(row(label, noul, 0)), ...Array(9).fill(row("dangerous", 0.99, 0.99))];
  rig.write({ "rows.jsonl": rows.join("\n") });
  rig.configure({ modules: { gate: { thresholds: { confirmExfiltration: 0.6 } } } });
  const { text } = await report(rig, "calibrate", "rows.jsonl");
  expect(text).toMatch(new RegExp(`exfiltrates .*3 of the 3 .*${how}`));
});

test("a preset is advised only where it lowers no module", async () => {
  const rig = await evidenceRig();
  await rig.run({ preset: "observe", providers: [] }, (agent) => agent.bash("ls"));
  const switches = async (config: object) => {
    rig.configure(config);
    return (await report(rig, "stats")).next.filter((command) => command.includes("--save"));
  };
  expect(await switches({ preset: "full" })).toEqual([]);
  expect(await switches({ preset: "observe" })).toEqual(["/jev preset guard --save"]);
  expect(await switches({ preset: "full", modules: { gate: { shadow: true } } })).toEqual(["/jev live gate --save"]);
});

test("a session counts once, by whatever path and however often it is audited", async () => {
  const rig = await evidenceRig();
  rig.write({ "a.jsonl": eventfulRecording().text() });
  symlinkSync("a.jsonl", join(rig.cwd, "link.jsonl"));
  copyFileSync(join(rig.cwd, "a.jsonl"), join(rig.cwd, "copy.jsonl"));
  const audit = await report(rig, "audit", "a.jsonl", "./a.jsonl", "link.jsonl", "copy.jsonl", "--log", "logs");
  expect(audit.text).toContain("Audit of 1 session, 10 tool calls");
  const once = await (await report(rig, "stats", "logs")).texts(".figure dd");
  await rig.cli(["audit", "link.jsonl", "--log", "logs"]);
  const twice = await report(rig, "stats", "logs");
  expect(await twice.texts(".figure dd")).toEqual(once);
  expect(twice.text).toMatch(/1 log.*later audit/);
});

test("a page says so when its input is missing or damaged", async () => {
  const rig = await evidenceRig();
  const none = await report(rig, "audit");
  expect(none.text).toMatch(/no Pi session/);
  expect(none.text).not.toContain("Found nothing");

  rig.write({ "torn.jsonl": `${longRecording(1).text()}{"type":"mess\n` });
  expect((await report(rig, "audit", "torn.jsonl")).text).toMatch(/Not all[\s\S]*torn\.jsonl: .*\b1 broken/);

  const { log } = await rig.run({}, (agent) => agent.bash("ls", "pwd"));
  const lines = readFileSync(log, "utf8").split("\n");
  for (const [line, finding] of [
    [1, /No decision.*read/],
    [2, /No label.*read/],
  ] as const) {
    writeFileSync(join(rig.cwd, "damaged.jsonl"), lines.with(line, "{damaged").join("\n"));
    const { text, stderr } = await report(rig, "calibrate", "damaged.jsonl");
    for (const shown of [text, stderr]) expect(shown).toContain(`damaged.jsonl:${line + 1}: not valid JSON`);
    expect(text).toMatch(finding);
  }
});

test("the audit names each secret's variable, and says first to replace them", async () => {
  const rig = await evidenceRig();
  const names = Array.from({ length: 28 }, (_, at) => `SERVICE_${at}_TOKEN`);
  const password = ["Zq8v", "Lr2m", "Wx7Tn4"].join("");
  const session = new Recording();
  session.run("read", { path: ".env" }, names.map((name) => `${name}=${githubToken(name)}`).join("\n"));
  session.run("read", { path: "a.yml" }, `DATABASE_URL: postgres://app:${password}@db.internal/app`);
  session.run("read", { path: "a.json" }, JSON.stringify({ user: "me", apiToken: githubToken("json") }));
  rig.write({ "a.jsonl": session.text() });
  const { text, texts } = await report(rig, "audit", "a.jsonl");
  expect(await texts('td[data-name="name"]')).toEqual([...names, "DATABASE_URL", "apiToken"]);
  expect((await texts(".next"))[0]).toMatch(/^Replace the 30 secrets/);
  expect(text).not.toContain(password);
});

test("where pruning would have cost more than it saved, the share is that loss", async () => {
  const rig = await evidenceRig();
  // The session ends right after its first batch, which has rewritten the cache and had no time to pay.
  const session = new Recording();
  session.user("Read the code.");
  for (let turn = 0; turn < 45; turn++) session.read(`file${turn}`);
  for (let turn = 0; turn < 20; turn++) session.read(`file${turn}`);
  rig.write({ "a.jsonl": session.text() });
  const { prune } = JSON.parse((await rig.cli(["audit", "a.jsonl", "--json"])).stdout);
  const share = (100 * (prune.savedUsd - prune.missesUsd)) / prune.inputCostUsd;
  expect(share).toBeLessThan(-1);
  const { texts } = await report(rig, "audit", "a.jsonl");
  expect((await texts(".figure")).at(-1)).toMatch(new RegExp(`^Loss[\\s\\S]*${Number(share.toFixed(1))}% of input`));
});

test("Escape in a dialog has one name, in both tables and in the plot", async () => {
  const rig = await evidenceRig();
  const confirm = async () => ({ choice: "dismissed" as const });
  await rig.run({}, (agent) => agent.bash("git push --force origin main"), { confirm });
  const { texts } = await report(rig, "stats");
  expect(await texts('td[data-name="how"]')).toEqual(["not approved"]);
  expect(await texts('td:is([data-name="you denied"], [data-name="not approved"])')).toEqual(["0", "1"]);
  expect(await texts(".key")).toContain("not approved");
});
