import { readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { replayLogs } from "../../src/reports/replay.ts";
import { runCommand } from "../support/processes.ts";
import { rig } from "../support/runtime.ts";
import { writeFiles } from "../support/sandbox.ts";

/** A fresh log, in which the gate asks about one call and allows another. */
async function recorded(layer = {}) {
  const r = await rig();
  const { judge, runtime } = r.start({ ...layer, telemetry: { dir: "logs", ...layer.telemetry } });
  r.standIn.answers = ({ command }) => ({ needs_approval: command.endsWith("up") ? 0.93 : 0.01 });
  await judge("frobnicate up");
  await judge("frobnicate down");
  await r.close();
  const { file } = runtime.log;
  const text = readFileSync(file, "utf8");
  const replay = (content: string, ...flags: string[]) => {
    r.write({ "copy.jsonl": content });
    return runCommand(["replay", "copy.jsonl", ...flags], r);
  };
  return { ...r, file, text, lines: text.trimEnd().split("\n"), replay };
}

test("a private log replays, from its folder too, and after an editor has saved it", async () => {
  const r = await recorded();
  expect(statSync(r.file).mode & 0o777).toBe(0o600);
  const { code, stdout } = await runCommand(["replay", "logs", "--json"], r);
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { events: r.lines.length - 1, divergences: 0 }]);
  const resaved = await r.replay(`\uFEFF${r.lines.join("\r\n\r\n")}\r\n`, "--json");
  expect(JSON.parse(resaved.stdout)).toMatchObject({ events: r.lines.length - 1, divergences: 0 });
});

test.each([
  ["an answer", '"noul":0.93', '"noul":0.03'],
  ["a state", '"state":"blocked"', '"state":"allowed"'],
  ["an effect", '"runs":false', '"runs":true'],
])("tampering with %s names the seq and exits 1", async (_, from, to) => {
  const r = await recorded();
  const { seq } = JSON.parse(r.lines.find((line) => line.includes(from)));
  const { code, stdout } = await r.replay(r.text.replace(from, to));
  expect([code, stdout]).toEqual([1, expect.stringContaining(`seq ${seq} `)]);
});

test("a torn last line is accepted, and other damage names its line and exits 2", async () => {
  const r = await recorded();
  expect(await r.replay(r.text.slice(0, -30))).toMatchObject({ code: 0, stderr: expect.stringContaining("cut short") });
  expect(await r.replay(r.lines.with(2, "{oops").join("\n"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("copy.jsonl:3"),
  });
  expect(await r.replay(r.lines.toSpliced(2, 1).join("\n"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("missing"),
  });
  expect(await r.replay('{"type":"session"}\n')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a pi-jev log"),
  });
  expect(await r.replay(r.text.replace('"format":1', '"format":99'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Update pi-jev"),
  });
  expect(await runCommand(["replay", "nowhere"], r)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no such file"),
  });
  expect((await runCommand(["replay", "--bogus"], r)).code).toBe(2);
});

test("a log that an editor has spoiled names the cause, and a dead link stops no other log", async () => {
  const r = await recorded();
  const spoiled = {
    "CR alone": r.text.replaceAll("\n", "\r"),
    "a comment": `# my log\n${r.text}`,
    "one JSON document": JSON.stringify(JSON.parse(r.lines[0]), null, 2),
    "UTF-8": Buffer.from(r.text, "utf16le"),
  };
  const folder = join(r.cwd, "mixed");
  writeFiles(folder, { "whole.jsonl": r.text });
  for (const [at, text] of Object.values(spoiled).entries()) writeFiles(folder, { [`${at}.jsonl`]: text });
  symlinkSync("nowhere", join(folder, "dead.jsonl"));
  expect(await replayLogs([folder])).toMatchObject({
    logs: 1,
    notes: Object.keys(spoiled).map((cause) => expect.stringContaining(cause)),
    errors: [expect.stringMatching(/dead\.jsonl: .*read/)],
  });
});

test("a log of other machines is compared by verdict, and is no damage", async () => {
  const r = await recorded();
  const { code, stdout } = await r.replay(r.text.replace(/"machines":"\w+"/, '"machines":"older"'), "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { otherVersions: 1, same: 2, changed: 0, divergences: 0 }]);
});

test("a log without answers says why it cannot replay", async () => {
  const r = await recorded({ telemetry: { logProbabilities: false } });
  expect(r.text).not.toContain("0.93");
  expect(await r.replay(r.text)).toMatchObject({ code: 2, stderr: expect.stringContaining("logProbabilities") });
});

test("whatever is put into a log, the reader reports and never throws", async () => {
  const r = await recorded();
  const places = [...r.text.matchAll(/(?<=":)(?:"[^"]*"|[\d.]+|true|false|\[\])/g)].filter(
    ({ index }) => index > r.lines[0].length,
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...places),
      fc.oneof(fc.json({ maxDepth: 2 }), fc.string()),
      fc.boolean(),
      async ({ index, 0: old }, value, older) => {
        const text = r.text.slice(0, index) + value + r.text.slice(index + old.length);
        r.write({ "fuzz.jsonl": older ? text.replace(/"machines":"\w+"/, '"machines":"older"') : text });
        const report = await replayLogs([join(r.cwd, "fuzz.jsonl")]);
        expect(report.events + report.errors.length).toBeGreaterThan(0);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
