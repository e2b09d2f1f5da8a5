import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runOfLog } from "../../src/inspector/sources.ts";
import { Viewer } from "../../src/inspector/viewer.ts";
import { addModule } from "../../src/modules/index.ts";
import { traceLines } from "../../src/reports/decisions.ts";
import { replayLogs } from "../../src/reports/replay.ts";
import { gatherStats } from "../../src/reports/stats/tally.ts";
import { statusLines } from "../../src/reports/status.ts";
import { run } from "../support/processes.ts";
import { rig } from "../support/runtime.ts";
import { CHECKOUT, makeSandbox } from "../support/sandbox.ts";
import { hush } from "../support/toy-module.ts";

addModule(hush);

test("a module from outside src runs, logs, replays, and shows in status, trace, stats and viewer", async () => {
  const { runtime } = (await rig()).start();
  expect(await runtime.scheduler.submit(hush, "STOP THAT")).toBe("stop that");
  expect(await runtime.scheduler.submit(hush, "Go on")).toBe("Go on");
  const { file } = runtime.log;
  runtime.log.close();

  expect(await replayLogs([file])).toMatchObject({ events: 4, diverged: [], errors: [] });
  expect((await statusLines(runtime)).join("\n")).toMatch(/hush +live/);
  expect(traceLines(runtime.recent)[0]).toMatch(/hush +text +lower +capitals/);
  const { modules } = await gatherStats({ paths: [file] }, runtime);
  expect(modules.hush).toMatchObject({ decisions: 2, outcomes: { lower: 1, leave: 1 } });

  const { workers } = runtime;
  const viewer = await Viewer.start({ source: (signal) => runOfLog(file, signal), workers, live: false });
  onTestFinished(() => viewer.close());
  const get = async (path: string) => (await fetch(new URL(`api/${path}`, viewer.url))).json().catch(() => undefined);
  const { modules: listed, charts } = await get("run");
  expect(listed).toContain("hush");
  expect(charts.map(({ name }) => name)).toContain("hush");
  await expect.poll(() => get("decision?id=1")).toMatchObject({ module: "hush", words: "lower" });
});

test("the time that a case takes to open is not taken from its deadline", async () => {
  const { runtime } = (await rig()).start();
  const deadlines: number[] = [];
  const slow = {
    ...hush,
    timeoutMs: () => 1000,
    open(text, terms) {
      deadlines.push(terms.deadline);
      return { ...hush.open(text, terms), conclude: () => deadlines.push(terms.deadline) };
    },
  };
  await runtime.scheduler.submit(slow, "text");
  expect(deadlines.map(Number.isFinite)).toEqual([false, true]);
});

test("the machine hash changes with code that a machine imports from another folder", async () => {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  const { cwd } = sandbox;
  for (const name of ["src", "loader.mjs", "package.json"])
    cpSync(join(CHECKOUT, name), join(cwd, name), { recursive: true });
  symlinkSync(join(CHECKOUT, "node_modules"), join(cwd, "node_modules"));
  const script = 'console.log((await import("./src/runtime/journal.ts")).machinesVersion())';
  const hashAfterEditing = async (name: string) => {
    writeFileSync(join(cwd, name), `${readFileSync(join(cwd, name), "utf8")}// edited\n`);
    return (await run(process.execPath, ["--import", "./loader.mjs", "--input-type=module", "-e", script], sandbox))
      .stdout;
  };
  const first = await hashAfterEditing("src/cli/main.ts");
  expect(first).toMatch(/^[0-9a-f]{12}\n$/);
  expect(await hashAfterEditing("src/reports/status.ts")).toBe(first);
  expect(await hashAfterEditing("src/policy/cost.ts")).not.toBe(first);
});
