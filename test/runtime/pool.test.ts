import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { Pool } from "../../src/workers/pool.ts";
import { makeSandbox } from "../support/sandbox.ts";

function poolOf(source: string) {
  const sandbox = makeSandbox();
  sandbox.write({ "worker.mjs": source });
  const pool = new Pool(pathToFileURL(`${sandbox.cwd}/worker.mjs`).href);
  onTestFinished(() => pool.close().then(sandbox.remove));
  return (input: string, ms = 30_000) => pool.run("redact", input, AbortSignal.timeout(ms));
}

const WORKER = `export default ({ input }) => {
  while (input === "spin");
  if (input === "exit") process.exit(1);
  return input;
};`;

test("tasks past their deadline are killed, and the pool recovers", async () => {
  const run = poolOf(WORKER);
  await run("warm");
  const spinning = await Promise.allSettled([run("spin", 300), run("spin", 300), run("spin", 300)]);
  expect(spinning.map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected"]);
  expect(await run("after")).toBe("after");
});

test("a slow task does not hold up the next", async () => {
  const run = poolOf(WORKER);
  const spinning = run("spin").catch(() => "killed");
  expect(await Promise.race([spinning, run("next")])).toBe("next");
});

test("a task past the queue's limit is refused", async () => {
  const run = poolOf(WORKER);
  const results = await Promise.allSettled(Array.from({ length: LIMITS.poolQueue + 1 }, () => run("quick")));
  expect(results.filter(({ status }) => status === "rejected")).toEqual([results.at(-1)]);
});

test("a worker that dies fails its task only", async () => {
  const run = poolOf(WORKER);
  await expect(run("exit")).rejects.toThrow();
  expect(await run("after")).toBe("after");
});

test("a worker that cannot start fails each task and leaves none waiting", async () => {
  const run = poolOf("throw new Error('broken');");
  for (let n = 0; n < 3; n++) await expect(run("any")).rejects.not.toMatchObject({ name: "AbortError" });
});
