import { cpSync, existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXTENSION, PI, run, runPi } from "../support/processes.ts";
import { CHECKOUT, filesIn, readJsonLines, writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { bash, call, world } from "../support/world.ts";

const guard = { preset: "guard" };
const noticesIn = (stderr: string, about: RegExp) => stderr.split("\n").filter((line) => about.test(line));

test("kill -9 in mid-session loses no event that had an effect, and the log replays", async () => {
  const w = await world({ config: guard, provider: true });
  const pi = w.pi();
  w.standIn.answers = async ({ command }) => {
    if (command === "frobnicate 4") pi.child.kill("SIGKILL");
    if (command === "frobnicate 4") await pi.exited;
    return {};
  };
  await expect(pi.ask("Do it.", ...[1, 2, 3, 4].map((n) => bash(`frobnicate ${n}`)))).rejects.toThrow("exited early");
  const gate = w.steps().filter(({ actor }) => actor.startsWith("gate"));
  expect(gate.map(({ state }) => state).join()).toBe(`${"classifying,holding,allowed,".repeat(3)}classifying`);
  expect(JSON.parse((await w.cli(["replay", w.logDir, "--json"])).stdout)).toMatchObject({
    divergences: 0,
    errors: [],
  });
});

test("a log folder that cannot be made gives one notice, and the gate goes on", async () => {
  const w = await world({ config: guard });
  writeFiles(w.agentDir, { jev: "a file where the folder should be" });
  const { stdout, stderr } = await w.print("Do it.", bash("ls"), bash("git reset --hard"), "Finished.");
  expect([stdout, noticesIn(stderr, /cannot be written/).length]).toEqual(["Finished.\n", 1]);
  expect(w.model.results()[1]).toContain("pi-jev stopped");
});

test("a disk that fills up gives one notice, and what was logged replays", async () => {
  // A full disk sends no signal, so the one that comes with the limit is ignored.
  const w = await world({
    config: guard,
    files: { "deaf.ts": 'export default () => void process.on("SIGXFSZ", () => {});' },
  });
  w.model.script.push(
    ...Array.from({ length: 30 }, (_, n) => bash(`echo ${n}`)),
    bash("git reset --hard"),
    "Finished.",
  );
  // The limit on a file's size stands in for a full disk. Pi must not write its cache of compiled code under it.
  const limited = [
    "-c",
    'ulimit -f 40; exec "$@"',
    "sh",
    process.execPath,
    PI,
    ...EXTENSION,
    "-e",
    "deaf.ts",
    "--no-session",
    "-p",
    "Do it.",
  ];
  const { stdout, stderr } = await run("sh", limited, {
    cwd: w.cwd,
    env: { ...w.env, JITI_FS_CACHE: "false", NODE_DISABLE_COMPILE_CACHE: "1" },
  });
  expect([stdout, noticesIn(stderr, /cannot be written/).length]).toEqual(["Finished.\n", 1]);
  expect(w.model.results().at(-1)).toContain("pi-jev stopped");
});

test("damaged files of ours are as good as none", async () => {
  const w = await world({ config: guard, provider: true });
  await w.print("Do it.", bash("frobnicate"));
  const damaged = ["cache", "notes"].flatMap((name) => filesIn(join(w.agentDir, "jev", name)));
  expect(damaged.length).toBeGreaterThan(1);
  for (const file of damaged) writeFileSync(file, Buffer.from([0xff, 0, 0x7b]));
  expect((await w.print("Do it.", bash("frobnicate"), "Finished.")).stdout).toBe("Finished.\n");
  expect(w.verdicts("gate").map(({ row }) => row)).toEqual(["clear", "clear"]);
});

test("a worker that cannot start sends nothing, withholds what it cannot mask, and says so once", async () => {
  const w = await world({ config: guard, provider: true, files: { "ci.yml": `token: ${githubToken()}` } });
  const copy = join(w.root, "copy");
  for (const name of ["pi", "src", "loader.mjs", "package.json"])
    cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
  symlinkSync(join(CHECKOUT, "node_modules"), join(copy, "node_modules"));
  writeFiles(copy, { "src/workers/entry.mjs": "throw new Error('broken');" });

  w.model.script.push(call("read", { path: "ci.yml" }), bash("git reset --hard"), "Finished.");
  const { stdout, stderr } = await runPi(["-e", join(copy, "pi/index.ts"), "-p", "Do it."], w);
  expect([stdout, noticesIn(stderr, /worker/).length]).toEqual(["Finished.\n", 1]);
  expect(w.model.results()).toEqual([expect.stringContaining("withheld"), expect.stringContaining("git.reset-hard")]);
  expect(w.standIn.requests).toEqual([]);
  expect(w.model.seen()).not.toContain(githubToken());
});

test("two Pi processes at once keep separate logs under one key", async () => {
  const w = await world({ config: guard, provider: true, files: { "ci.yml": `token: ${githubToken()}` } });
  const reply = ({ messages }) =>
    messages.at(-1).role === "user" ? [call("read", { path: "ci.yml" }), bash("frobnicate")] : "Finished.";
  w.model.script.push(...Array(4).fill(reply));
  const runs = await Promise.all([w.print("Do it."), w.print("Do it.")]);
  expect(runs.map(({ stdout }) => stdout)).toEqual(["Finished.\n", "Finished.\n"]);
  expect(new Set(w.logs().map((file) => readJsonLines(file)[0].session.id)).size).toBe(2);
  expect(new Set(w.model.seen().match(/<REDACTED:[^>]*>/g)).size).toBe(1);
});

test("fifty reloads leave no thread, file or socket behind", { timeout: 600_000 }, async () => {
  const probe = `export default (pi) => {
    pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
    pi.registerCommand("workers", { handler: (_, ctx) => ctx.ui.notify(String(process.report.getReport().workers.length)) });
  };`;
  const w = await world({ config: guard, provider: true, files: { "probe.ts": probe } });
  const pi = w.pi("-e", "probe.ts");
  const descriptors = `/proc/${pi.child.pid}/fd`;
  const open = () => (existsSync(descriptors) ? readdirSync(descriptors).length : 0);
  await pi.ask("Do it.", bash("frobnicate"));
  const before = open();
  for (let n = 0; n < 50; n++) {
    await pi.command("/again");
    if (n % 5 === 4) await pi.ask(`Do it ${n}.`, bash("frobnicate"));
  }
  expect(w.verdicts("gate").map(({ row }) => row)).toEqual(Array(11).fill("clear"));
  expect(Number(await pi.command("/workers"))).toBeLessThanOrEqual(2);
  expect(open()).toBeLessThan(before + 10);
  expect(pi.stderr).not.toMatch(/MaxListeners/);
});
