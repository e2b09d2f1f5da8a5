import { expect, onTestFinished, test } from "vitest";
import { runCommand } from "../support/processes.ts";
import { makeSandbox } from "../support/sandbox.ts";

function checker(gate = {}) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  sandbox.configure({ modules: { gate } });
  return (args: string[], input?: string) => runCommand(["check", ...args], sandbox, input);
}

const answers = (stdout: string) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("it explains a command part by part, as text, and warns of a rule that does not exist", async () => {
  const { code, stdout, stderr } = await checker({ disabledRules: ["git.reset-hart"] })([
    "echo '\x1b[2J' && git reset --hard",
  ]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^confirm: .+\(git\.reset-hard\)\n.*git stash\n/);
  expect(stdout).toMatch(/allow +echo \\e\[2J\n +confirm +git reset --hard/);
  expect(stderr).toMatch(/"git\.reset-hart".*"git\.reset-hard"/);
});

test("it answers each JSON line, in a folder that does not exist, with the user's rules", async () => {
  const check = checker({ customRules: [{ id: "mine", outcome: "confirm", pattern: "mytool" }] });
  const input = ["rm -rf /srv/shop/dist", "rm -rf ~", "mytool", "other"].map((command) => JSON.stringify({ command }));
  const { code, stdout } = await check(["--stdin", "--json", "--cwd", "/srv/shop"], `\ufeff${input.join("\r\n\r\n")}`);
  expect(code).toBe(0);
  expect(answers(stdout)).toEqual(
    [
      ["allow", "routine"],
      ["block", "files.wipe"],
      ["confirm", "mine"],
      ["unknown", "unknown"],
    ].map(([outcome, rule]) => ({ outcome, rule, reason: expect.any(String) })),
  );
});

test("a bad line is named and loses no other, and bad usage exits 2", async () => {
  const check = checker();
  const { code, stdout, stderr } = await check(["--stdin", "--json"], 'null\n{"command":"ls"}\n');
  expect([code, ...answers(stdout).map(({ rule }) => rule)]).toEqual([2, "bad-input", "routine"]);
  expect(stderr).toMatch(/line 1 .*JSON/);
  expect(await check([])).toMatchObject({ code: 2, stderr: expect.stringContaining("either a command") });
});
