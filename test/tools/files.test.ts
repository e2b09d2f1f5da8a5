import { generateKeyPairSync } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runTool } from "../../src/tools/index.ts";
import { rig } from "../support/runtime.ts";

const questions = { q: { type: "noul", instructions: "Is it so?" } };
const lines = (count: number, from = 1) => Array.from({ length: count }, (_, at) => `line ${from + at}\n`).join("");

async function tools(files: Record<string, unknown>, layer = {}) {
  const world = await rig();
  world.write(files);
  const { runtime } = world.start(layer);
  const use = (tool, input) =>
    runTool(runtime, tool, input, { toolCallId: "c", run: async () => "There is no shell." });
  const asked = async (...paths: string[]) => {
    const { data } = await use("jev_ask", { paths, recursive: true, questions });
    return { files: data.files?.map(({ path }) => path), skipped: data.skipped?.map(({ path }) => path) };
  };
  return { ...world, runtime, use, asked };
}

test("a private key that crosses a window's border leaves in neither window", async () => {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  const { use, standIn } = await tools({ "a.txt": lines(110) + key + lines(300) });
  await use("read_relevant", { path: "a.txt", goal: "x" });
  expect(standIn.requests).toHaveLength(4);
  for (const line of String(key).split("\n").slice(1, -3)) expect(standIn.seen()).not.toContain(line);
});

test.each([
  ["LF", (text: string) => text],
  ["a BOM and CRLF", (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["no last line break", (text: string) => text.trimEnd()],
])("windows cover each line once, and ranges are exact, with %s", async (_, saved) => {
  const { use, standIn } = await tools({ "a.txt": saved(lines(9000)) });
  standIn.answers = ({ excerpt }) => ({ relevant: /^line (1|4444|9000)\r?$/m.test(excerpt) ? 0.9 : 0.1 });
  const { data, lines: shown } = await use("read_relevant", { path: "a.txt", goal: "x" });
  const firstRound = standIn.requests.slice(0, 48).flatMap(({ state }) => state.excerpt.match(/\d+/g).map(Number));
  expect(firstRound.sort((a, b) => a - b)).toEqual(Array.from({ length: 9000 }, (_, at) => at + 1));
  expect(data.ranges.map(({ start, end }) => [start, end])).toEqual([
    [1, 12],
    [4443, 4454],
    [8993, 9000],
  ]);
  for (const line of shown.filter((each) => /^\d/.test(each))) expect(line).toMatch(/^(\d+)\tline \1$/);
});

test("paths follow Git's ignore rules, globs and exclusions", async () => {
  const { asked, cwd, git } = await tools({
    ".gitignore": "out/\r\n*.gen.ts\r\n",
    ".git/info/exclude": "mine.ts\n",
    "src/.gitignore": "local.ts\n",
    ...Object.fromEntries(
      ["mine.ts", "out/a.ts", "src/local.ts", "src/[id].ts", "src/é b.ts", "src/kept.gen.ts"].map((name) => [
        name,
        name,
      ]),
    ),
  });
  git("add", "--force", "src/kept.gen.ts");
  expect(await asked("**/*.ts")).toEqual({
    files: ["src/[id].ts", "src/kept.gen.ts", "src/é b.ts"],
    skipped: ["out/", "mine.ts", "src/local.ts"],
  });
  expect((await asked("src/[id].ts", "@./src/[id].ts", join(cwd, "src/é b.ts"), "out/a.ts")).files).toEqual([
    "src/[id].ts",
    "src/é b.ts",
  ]);
  expect((await asked("**/*.ts", "!**/*.gen.ts", "!out/")).files).toEqual(["src/[id].ts", "src/é b.ts"]);
  rmSync(join(cwd, ".git"), { recursive: true });
  expect((await asked("out", "mine.ts", "src/*.gen.ts")).skipped).toEqual(["out/", "src/kept.gen.ts"]);
});

test("find_code gives the best five from 0.7", async () => {
  const { use, standIn } = await tools(
    Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`f${100 + n}.ts`, `${n}`])),
  );
  standIn.answers = ({ excerpt }) => ({ implements: [0.69, 0.7, 0.8, 0.75, 0.9, 0.85, 0.95][Number(excerpt)] ?? 0 });
  const { data, headline } = await use("find_code", { goal: "x" });
  expect(headline).toMatch(/^found: 6 at 0\.7 or more, in 101 files/);
  expect(data.matches.map(({ probability }) => probability)).toEqual([0.95, 0.9, 0.85, 0.8, 0.75]);
  expect(standIn.mostAtOnce).toBeLessThanOrEqual(6);
});

test("concurrent calls cannot overrun the tools' budget, and it leaves the modules' alone", async () => {
  const { use, standIn, runtime } = await tools(
    { a: "1", b: "2" },
    { tools: { budget: { maxRequestsPerSession: 3 } } },
  );
  const outcomes = await Promise.all(
    ["x", "y"].map((state) => use("jev_ask", { state, paths: ["a", "b"], questions })),
  );
  expect(outcomes.map(({ data }) => data.cause).sort()).toEqual(["budget", undefined]);
  expect([standIn.requests.length, runtime.health.budgets.modules.spent.requests]).toEqual([2, 0]);
});

test("jev_verify says so when there is no repository", async () => {
  const { use, cwd } = await tools({ a: "1" });
  rmSync(join(cwd, ".git"), { recursive: true });
  expect(await use("jev_verify", { claims: ["x"] })).toMatchObject({
    isError: true,
    headline: expect.stringContaining("no working diff"),
  });
});
