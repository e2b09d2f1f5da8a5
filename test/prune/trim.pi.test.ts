import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { adviceLine } from "../../src/modules/shield/wording.ts";
import { savedCopyNamedIn } from "../support/sandbox.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";
import { bash, call, only, world } from "../support/world.ts";

const LIVE = { shadow: false };
const ERROR = "src/billing/tax.ts(41,7): error TS2322: Type 'string' is not assignable to type 'number'.";

/** 80 bytes a line. */
const buildLog = (lines: number, changes: Record<number, string>) =>
  Array.from(
    { length: lines },
    (_, at) => `${changes[at] ?? `compiling module ${at} `.padEnd(79, "of the project ")}\n`,
  ).join("");

test("one error in the middle of 1,500 lines reaches the model, with no provider", async () => {
  const log = buildLog(1500, { 749: `using ${githubToken()}`, 750: ERROR });
  const w = await world({ config: only({ prune: LIVE }), files: { "build.log": log } });
  const saved = () => savedCopyNamedIn(w.model.results()[0]);
  await w.print(
    "Build it",
    bash("cat build.log; exit 2"),
    call("read", { path: "build.log", limit: 400 }),
    () => bash(`head -300 ${saved()}`),
    bash("no-such-program --version"),
  );
  const [trimmed, read, again, advised] = w.model.results();
  expect(log.length).toBeGreaterThan(119_000);
  expect(trimmed.length).toBeLessThan(log.length / 5);
  expect(trimmed).toMatch(/^\[pi-jev[^\n]*\]\ncompiling module 0 .*Command exited with code 2/s);
  expect(trimmed).toContain(`\n${ERROR}\n`);
  expect(trimmed).not.toContain(githubToken());
  expect(readFileSync(saved(), "utf8").replace(/<REDACTED:\S+>/, githubToken())).toContain(log);
  expect(read).toContain(log.slice(0, 399 * 80));
  expect(again).toBe(log.slice(0, 300 * 80));
  expect(advised).toContain("command not found");
  expect(advised.split("\n").at(-1)).toBe(adviceLine("env_problem"));
  expect(w.standIn.requests).toEqual([]);
});

test("shield and prune share each piece's request, and a relevant piece stays whole", async () => {
  const wanted = "the tax table has 12 rows";
  const w = await world({
    provider: true,
    config: only({ shield: LIVE, prune: LIVE }),
    files: { "build.log": buildLog(600, { 300: wanted }), "bad.log": buildLog(1500, { 700: `error: ${INJECTION}` }) },
  });
  w.standIn.answers = ({ tool_output }) => ({ relevance: tool_output.includes(wanted) ? 2 : 0, failure_type: "flaky" });
  const pi = w.pi();
  await pi.ask("How many rows?", bash("cat build.log; exit 1"));
  const [trimmed] = w.model.results();
  expect(trimmed).toMatch(new RegExp(`module 250 .*${wanted}.*module 350 `, "s"));
  expect(trimmed.split("\n").at(-1)).toBe(adviceLine("flaky"));
  expect(trimmed).not.toMatch(/module (?:100|500) /);
  const asked = ["failure_type", "has_injection", "has_personal_data", "has_secret", "relevance"];
  expect(w.standIn.requests.map(({ questions }) => Object.keys(questions))).toEqual(
    Array(w.standIn.requests.length).fill(asked),
  );
  expect(w.standIn.requests.length).toBeGreaterThan(2);
  for (let line = 0; line < 600; line += 7) expect(w.standIn.seen()).toContain(`module ${line} `);

  await pi.ask("And this one?", bash("cat bad.log"));
  expect(w.verdicts("shield").at(-1).outcome).toBe("withhold");
  expect(w.model.results()[1]).not.toContain("compiling module");
});

test("trimming has a shadow setting of its own, under which it cannot sway a live shield", async () => {
  const files = { "bad.log": buildLog(1500, { 700: `error: ${INJECTION}` }) };
  const w = await world({ config: only({ shield: LIVE, prune: { ...LIVE, trim: { shadow: true } } }), files });
  await w.print("Build it", bash("cat bad.log"));
  expect(w.model.results()[0]).toMatch(/^compiling module 8\d\d .*\[Showing lines/s);
  expect(w.verdicts("prune")).toMatchObject([{ outcome: "trim", live: false }]);
});

test("of an output too large to save whole, the agent is still told where the whole is", async () => {
  const w = await world({ config: only({ prune: { shadow: false } }) });
  await w.print("Count.", bash("seq -f 'line %06g of a log that is long enough to matter' 150000"));
  const whole = readFileSync(/\/\S*pi-bash-\w+\.log/.exec(w.model.results()[0].split("\n")[0])[0], "utf8");
  expect(whole).toContain("line 075000 of");
});

test("a dry run and a rules file reach the model whole", async () => {
  const log = buildLog(300, {});
  const w = await world({
    config: only({ prune: LIVE }),
    files: { "sync.sh": "cat build.log", "build.log": log, "docs/AGENTS.md": log },
  });
  await w.print(
    "Look.",
    bash("sh sync.sh --dry-run"),
    bash("cat docs/AGENTS.md"),
    bash("cat docs/AGENTS.md"),
    bash("sh sync.sh"),
  );
  expect(w.model.results().map((result) => result.includes(log.trim()))).toEqual([true, true, true, false]);
});
