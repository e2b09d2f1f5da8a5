import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { failureClassOf, reportsFailure } from "../../src/workers/failures.ts";
import { survey } from "../../src/workers/scan.ts";
import { diagnosticsIn } from "../../src/workers/trim/diagnostics.ts";
import { trim } from "../../src/workers/trim/trim.ts";
import { makeSandbox } from "../support/sandbox.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";
import { SPEC } from "../support/shapes.ts";

const ENDS = { headLines: 2, tailLines: 2 };
const log = (count: number, changes: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, at) => `${changes[at + 1] ?? `step ${at + 1}`}\n`);
const trimmed = (text: string, more = {}) =>
  trim({ text, keep: [], masks: [], path: "/saved", spec: SPEC, ...ENDS, ...more });

/** Each line of ours is cut down to its figures. */
const outline = (text: string) => text.replace(/^\[.*\]$/gm, (line) => `[${line.match(/\d+(?:-\d+)?|\/saved/g)}]`);

function fileOf(text: string) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  sandbox.write({ "full.log": text });
  return join(sandbox.cwd, "full.log");
}

/** As Pi's bash tool delivers a long output. */
function cutByPi(lines: string[], kept: number) {
  const fullOutputPath = fileOf(lines.join(""));
  const note = `\n[Showing the last lines. Full output: ${fullOutputPath}]\n\nCommand exited with code 2`;
  return { text: lines.slice(-kept).join("") + note, fullOutputPath };
}

test("the pointer comes first, and then the head, each failure with its trace, and the tail", () => {
  const trace = Object.fromEntries([51, 52, 53, 54, 55].map((line) => [line, `    at f${line}`]));
  const lines = log(100, { 50: "TypeError: x is undefined", ...trace });
  const { text, full } = trimmed(lines.join(""));
  expect(outline(text)).toBe(
    ["[100,/saved]\n", ...lines.slice(0, 2), "[3-46]\n", ...lines.slice(46, 56), "[57-98]\n", ...lines.slice(98)].join(
      "",
    ),
  );
  expect(full).toBe(lines.join(""));
});

test("repeats and progress collapse even in a relevant block", () => {
  const progress = Array.from({ length: 30 }, (_, at) => `Receiving objects: ${at}% (${at}/100)\n`);
  const text = ["start\n", ...Array(40).fill("error: retrying\n"), "middle\n", ...progress, "end\n"].join("");
  const kept = trimmed(text, { keep: [[0, text.length]] }).text;
  expect(outline(kept).split("\n").slice(1, -1)).toEqual([
    "start",
    "error: retrying",
    "[3-40]",
    "error: retrying",
    "middle",
    progress[0].trim(),
    "[44-71]",
    progress[29].trim(),
    "end",
  ]);
});

test("kept lines are verbatim, and each gap names the lines that it stands for", () => {
  const line = fc.constantFrom("ok", "", "  indented\r", "error: x", "50% [====>  ]", "naïve 😀", "a");
  const accounted = (lines: string[], from: number) => {
    const text = lines.map((each) => `${each}\n`).join("");
    const kept = trimmed(text, { keep: [[from, from + 30]] })
      .text.split("\n")
      .slice(1, -1);
    const rebuilt = kept.flatMap((each) => {
      const [, first, last = first] = /^\[(\d+)(?:-(\d+))?\]$/.exec(outline(each)) ?? [];
      return first ? lines.slice(Number(first) - 1, Number(last)) : [each];
    });
    expect(rebuilt).toEqual(lines);
  };
  return fc.assert(fc.property(fc.array(line, { maxLength: 80, size: "max" }), fc.nat(300), accounted), { seed: 5 });
});

test("a failure that Pi cut comes back redacted, with the real head and how the command ended", () => {
  const { text, fullOutputPath } = cutByPi(log(500, { 100: `error: bad token ${githubToken()}` }), 200);
  const start = text.indexOf("step 400");
  const result = trimmed(text, { fullOutputPath, keep: [[start, start + 1]] });
  expect(result.recoveredLines).toBe(1);
  expect(result.text).toMatch(
    /\nstep 1\n.*\nerror: bad token <REDACTED:github.*\]\nstep 400\n\[.*exited with code 2$/s,
  );
  expect(result.text + result.full).not.toContain(githubToken());
});

test("a cut through the middle, as of an MCP result, is mended too", () => {
  const lines = log(500, { 250: "FATAL: out of disk" });
  const fullOutputPath = fileOf(lines.join(""));
  const text = `Warning: truncated\n${lines.slice(0, 50).join("")}…cut…\n${lines.slice(-50).join("")}\n[Full output: ${fullOutputPath}]`;
  const start = text.indexOf("step 30\n");
  expect(trimmed(text, { fullOutputPath, keep: [[start, start + 1]] }).text).toMatch(
    /\nstep 30\n.*FATAL: out of disk/s,
  );
});

test("only so much comes back, and the rest is counted", () => {
  const { text, fullOutputPath } = cutByPi(
    [...Array.from({ length: 5000 }, (_, at) => `error ${at}\n`), ...log(200)],
    200,
  );
  const result = trimmed(text, { fullOutputPath });
  expect(result.text.length).toBeLessThan(9000);
  expect(outline(result.text).split("\n")[0]).toContain(String(5000 - result.recoveredLines));
});

test("a huge, a missing and an unrelated full-output file all leave a sound result", () => {
  const lines = log(600_000, { 50: "error: early" });
  const { text, fullOutputPath } = cutByPi(lines, 200);
  const huge = trimmed(text, { fullOutputPath });
  expect(huge.text).toMatch(/error: early.*step 600000|error: early.*exited/s);
  expect(huge.full.length).toBeLessThan(4.3e6);
  for (const path of [`${fullOutputPath}.gone`, fileOf("error: other\n")])
    expect(trimmed(text, { fullOutputPath: path }).text).toBe(trimmed(text).text);
});

test("what would come back is screened with the rest", () => {
  const { text, fullOutputPath } = cutByPi(log(500, { 100: `error: ${INJECTION}` }), 200);
  const input = { parts: { texts: [text] }, failedCommand: false, source: { fullOutputPath }, spec: SPEC };
  expect(survey({ ...input, recover: ENDS }).scanned.injection).toEqual(["override"]);
  expect(survey(input).scanned.injection).toEqual([]);
});

test.each([
  ["src/a.ts(3,1): error TS2322: Type 'x' is wrong", true],
  ["\x1b[31mFAIL\x1b[0m test/a.test.ts", true],
  ["error[E0308]: mismatched types", true],
  ["make: *** [all] Stop.", true],
  ["ld: undefined reference to `main'", true],
  ["Tests: 2 failed, 0 errors", true],
  ["Tests: 12 passed, 0 failed", false],
  ["compiled src/error.ts and http-errors@2.0.0", false],
  ["  ✓ reports an error when the file is missing", false],
])("%j reports a failure: %s", (line, wanted) => expect(reportsFailure(line)).toBe(wanted));

test.each([
  ["bash: cargo: command not found", "env_problem"],
  ["read ECONNRESET", "flaky"],
  ['npm error Missing script: "lint"', "config"],
  ["expected 1 to be 2", undefined],
])("%s is of the class %s", (output, wanted) => expect(failureClassOf(output)).toBe(wanted));

test.each([
  ["ld: undefined symbol: main", true],
  ["BUILD_ERROR: no target", true],
  ["  ● cart › adds an item", true],
  ["warning: build failed, waiting for other jobs", true],
  ["a.c:3: warning: cannot inline this call", false],
])("%s reports a failure: %s", (line, wanted) => expect(reportsFailure(line)).toBe(wanted));

test.each([
  "pkg/a.go:41:2: ineffectual assignment to err (ineffassign)",
  "app/views.py:7:1: F821 Undefined name `user`",
  "F401 [*] `os` imported but unused",
  "web:lint: src/a.tsx(3,1): something is off",
  "api-7d9f   0/1   CrashLoopBackOff   6   9m",
  "  # aws_db_instance.main must be replaced",
  "    got 7, want 9",
  "  12:5  warning  'x' is never used  no-unused-vars",
  "w: file:///app/src/A.kt:3:9 Deprecated",
  "/app/My App/A.cs(3,9): warning NU1903: old package",
  "app/(auth)/[id]/über.tsx:3:1 unused",
  "Makefile:12: warning: overriding recipe",
  "[ant:checkstyle] [WARN] /app/A.java:3: Missing doc",
  "PHP Warning:  Undefined variable $a in /app/a.php on line 3",
  "#12 3.21 src/a.c:3:1: warning: unused",
  "build\tRun lint\t2026-01-01T10:00:00.0000000Z src/a.go:3:1: unused",
  "api exited with code 137",
  "api-1   0/1   Pending   0   3m",
  '10.0.0.1 - - "GET /a HTTP/1.1" 502 12',
  '{"level":50,"msg":"boom"}',
  "==1== definitely lost: 40 bytes in 1 blocks",
  "GHSA-abcd-efgh-ijkl",
  "would reformat a.py",
])("the diagnostic %j stays in the middle of a log", (line) => {
  expect(trimmed(log(100, { 50: line }).join("")).text).toContain(
    `]\n${/^ +\d/.test(line) ? "step 49\n" : ""}${line}\n[`,
  );
});

test.each([
  "2026/01/02 10:00:01 server.go:88: request served",
  "listening on example.com:8080",
  " ✓ test/a.test.ts:12 adds (3 ms)",
  "api-7d9f   1/1   Running   0   9m",
])("%j is no diagnostic", (line) => {
  expect(diagnosticsIn([line])).toEqual([]);
});

test.each([
  [(n) => `src/part${n}/${"abcdefg"[n % 7].repeat(1 + (n % 23))}.ts`, "deleting backups/orders.sql"],
  [(n) => `npm notice ${n}.1kB dist/${"m".repeat(1 + (n % 150))}.js`, "npm notice 212B .env.production"],
  [(n) => ` ~  aws:s3:Bucket bucket-${n} update [diff: ~tags]`, " -  aws:rds:Instance main delete"],
  [(n) => `2026-01-02 10:00:${n} INFO sync copied item ${n}`, "2026-01-02 10:00:07 INFO sync dropped table users"],
])("a line of rare shape stays among its like: %#", (usual, rare) => {
  const lines = Array.from({ length: 300 }, (_, n) => `${n === 150 ? rare : usual(n)}\n`);
  const { text } = trimmed(lines.join(""));
  expect(text).toContain(rare);
  expect(text.split("\n").length).toBeLessThan(20);
});

test.each([
  (n) => ` file${n}.ts |   ${n % 100}.5 |   80 |   100 | 12-14`,
  (n) => `src/module${n}.py      120     12    ${n % 100}%`,
  (n) => `ok  \tapp/pkg${n}\t0.1s\tcoverage: ${n % 100}.0% of statements`,
])("a coverage table keeps its rows: %#", (row) => {
  const table = Array.from({ length: 200 }, (_, n) => `${row(n)}\n`).join("");
  const { text } = trimmed([...log(200), table, ...log(9)].join(""));
  expect([text.includes(table), text.includes("step 100\n")]).toEqual([true, false]);
});

const JEST =
  "  ● A › adds\n\n    expect(received).toEqual(expected)\n\n    - Expected\n    + Received\n\n    -   a: 1,\n    +   a: 2,\n\n    > 4 | expect(a)\n\n      at a.test.js:4:3";

test.each([
  ["Jest's diff", JEST],
  ["the same under a task's name", JEST.replace(/^/gm, "web:test: ")],
  [
    "PHPUnit's diff",
    "Failed asserting that two arrays are equal.\n--- Expected\n+++ Actual\n@@ @@\n Array (\n-    0 => 1\n+    0 => 2\n )",
  ],
  [
    "pytest's source and output",
    "____ test_a ____\n\n    def test_a():\n        a = 1\n        b = 2\n        c = 3\n>       assert a == 2\nE       assert 1 == 2\n---- Captured stdout call ----\n1\n2\n3\n4",
  ],
  [
    "Go's stack",
    "panic: index out of range\n\ngoroutine 1 [running]:\nmain.f(...)\n\t/app/a.go:4\nmain.g()\n\t/app/a.go:9\nmain.main()\n\t/app/a.go:12",
  ],
  [
    "Rust's code frame",
    "warning: unused variable\n --> src/lib.rs:4:9\n  |\n4 |     let x = 1;\n  |         ^ help: prefix it",
  ],
])("%s stays whole", (_, report) => expect(trimmed(log(100, { 50: report }).join("")).text).toContain(report));

test("the tests that pass after a failure are not its detail", () => {
  const passes = Array.from({ length: 20 }, (_, at) => `  ✓ case ${at}\n`).join("");
  expect(trimmed(log(100, { 50: `  ✗ adds\n\n${passes}` }).join("")).text).not.toContain("case 9");
});

test("only so many diagnostics stay, and the rest are counted", () => {
  const lines = Array.from({ length: 500 }, (_, at) => `src/a.go:${at}:1: exported name has no comment\n`);
  expect(outline(trimmed(lines.join("")).text).split("\n")[0]).toContain("298");
});

test("colours and redrawn progress go, and the saved text has them", () => {
  const lines = log(100, { 1: "\x1b[32mgreen\x1b[0m\r", 2: "1 of 3\r2 of 3\r3 of 3", 100: "error: no disk\rretrying" });
  const { text, full } = trimmed(lines.join(""));
  expect(text).toMatch(/\]\ngreen\r\n3 of 3\n.*\nerror: no disk retrying\n$/s);
  expect(full).toBe(lines.join(""));
});

test("a secret that colours had split is masked once they are gone", () => {
  const token = githubToken();
  const lines = log(100, { 1: `${token.slice(0, 4)}\x1b[1m${token.slice(4)}` });
  expect(trimmed(lines.join(""), { masks: ["credentials"] }).text).not.toContain(token.slice(4));
});
