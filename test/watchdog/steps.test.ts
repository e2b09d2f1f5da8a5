import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { StepReader } from "../../src/modules/watchdog/steps.ts";
import { writeFiles } from "../support/sandbox.ts";

const home = mkdtempSync(join(tmpdir(), "pi-jev-"));
afterAll(() => rmSync(home, { recursive: true }));
writeFiles(home, {
  "app/package.json": { scripts: { test: "vitest" } },
  "app/a.js": "",
  "app/out.log": "",
  "bare/package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } },
});

function step(tool: string, input: object, output = "", isError = false, project = "app") {
  const cwd = join(home, project);
  const place = { cwd, root: cwd, home, agentDir: join(home, ".pi") };
  return new StepReader(place, JSON.stringify).read({ call: { toolCallId: "1", tool, input }, output, isError }, "");
}
const bash = (command: string, output = "", isError = false) => step("bash", { command }, output, isError);

test.each([
  ["npm test", false, (n) => `ok\n# duration_ms 4${n}.5\nDone in ${n}s`],
  ["npm run nope", true, (n) => `npm error log: _logs/2026-01-01T10_00_0${n}_12${n}Z-debug-0.log`],
  ["cat out.log", false, (n) => `x\n[Showing lines 5-9 of 9. Full output: /tmp/pi-bash-${n}.log]`],
  ["cat out.log", false, (n) => `[pi-jev trimmed this output. All 600 lines are in /outputs/${n}.txt]\nx`],
])("two runs of `%s` that differ only by chance have the same result", (command, isError, output) => {
  expect(bash(command, output(1), isError).result).toBe(bash(command, output(2), isError).result);
});

test("a clock that is being watched is a changing result", () => {
  expect(bash("date", "10:00:01").result).not.toBe(bash("date", "10:00:02").result);
});

test.each([
  ["npm test | tail", "Tests  2 failed | 3 passed", false],
  ["node --test 2>&1 | tail", "# pass 1\n# fail 1", false],
  ["go test ./... || true", "FAIL\tapp\t0.1s", false],
  ["npx tsc | head", "a.ts(1,1): error TS2304: Cannot find name", false],
  ["npm test | tail", " ✓ returns a 404 error\n# fail 0", true],
  ["npm test", "handles 3 errors", true],
])("`%s` that prints %j is ok: %s", (command, output, ok) => expect(bash(command, output).ok).toBe(ok));

test("a shell's change to source is an edit, and its logs and removals are not", () => {
  expect(bash("sed -i s/a/b/ a.js")).toMatchObject({ roles: ["edit"], checkable: true, read: [] });
  expect(["ls > out.log", "rm gone.js"].flatMap((command) => bash(command).roles)).toEqual([]);
});

test("showing a file reads it back, and staging it does not", () => {
  const { wrote } = step("write", { path: "a.js" });
  for (const command of ["cat a.js", "ls && head -5 './a.js'", "grep -n x a.js"])
    expect(bash(command).read).toEqual(wrote);
  expect(bash("git add a.js").read).toEqual([]);
});

test("there is nothing to run for a file outside the project, or in a package with no check", () => {
  expect(step("write", { path: "../note.js" }).checkable).toBe(false);
  expect(step("write", { path: "a.js" }, "", false, "bare").checkable).toBe(false);
});
