import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TOOLS } from "../../src/events/modules.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { bash, call, only, world } from "../support/world.ts";

const noul = (instructions = "Is it so?") => ({ q: { type: "noul", instructions } });
const filler = (count: number, marks: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, at) => `${marks[at + 1] ?? `const value${at + 1} = ${at + 1};`}\n`).join("");
/** Yes to every question about a state that holds the word. */
const yesTo = (word: string) => (state, questions) =>
  Object.fromEntries(Object.keys(questions).map((id) => [id, JSON.stringify(state).includes(word) ? 0.9 : 0.1]));

async function start(files = {}, config = {}, modules = {}, ...args: string[]) {
  const w = await world({ provider: true, files, config: only(modules, config) });
  const pi = w.pi(...args);
  /** What the model reads after one call. */
  const use = async (tool: string, input: unknown) => {
    await pi.ask("Go on.", call(tool, input));
    return w.model.results().at(-1);
  };
  return { w, pi, use };
}

const offered = (w) =>
  w.model.requests
    .at(-1)
    .tools.map((tool) => tool.function.name)
    .filter((name) => TOOLS.includes(name));
const systemOf = (w) =>
  JSON.stringify(w.model.requests.at(-1).messages.filter(({ role }) => /system|developer/.test(role)));

test("jev_ask judges files and a command's output, and only the answers reach the model", async () => {
  const token = githubToken();
  const { w, pi, use } = await start({
    ".gitignore": "*.log\n",
    "src/a.ts": `// walrus ${token}\n`,
    "src/b.ts": "// narwhal needle\n",
    "src/long.txt": filler(5000),
    "src/deep/c.ts": "// pangolin\n",
    "src/x.log": "aardvark\n",
    "src/logo.png": Buffer.from([137, 0, 1]),
    "src/huge.txt": "x".repeat(1024 * 1024 + 1),
    "src/.env": "A=capybara\n",
  });
  writeFiles(w.home, { "outside.txt": "ocelot" });
  symlinkSync(join(w.home, "outside.txt"), join(w.cwd, "src/link.txt"));
  w.standIn.answers = yesTo("needle");

  const text = await use("jev_ask", {
    paths: ["src"],
    questions: noul("Does `file.content` call `eval`?"),
    rank_by: "q",
  });
  expect(text).toMatch(/src\/b\.ts +q: 0\.9\nsrc\/a\.ts +q: 0\.1\nsrc\/long\.txt \(file\.truncated\)/);
  for (const line of [
    "x.log: ignored",
    "logo.png: binary",
    "huge.txt: over 1 MB",
    ".env: a credential",
    "link.txt: outside",
    "deep/: a folder",
  ])
    expect(text).toContain(line);
  expect(text).toMatch(/3 requests, \d+ tokens.*masked: 1 credentials/);
  expect(w.standIn.requests.map(({ state }) => [state.file.path, state.file.truncated]).sort()).toEqual([
    ["src/a.ts", false],
    ["src/b.ts", false],
    ["src/long.txt", true],
  ]);
  expect(w.standIn.seen()).not.toMatch(new RegExp(`${token}|pangolin|aardvark|capybara|ocelot`));
  expect(
    pi.events.some((event) => event.type === "tool_execution_update" && JSON.stringify(event).includes("of 3 judged")),
  ).toBe(true);

  expect(await use("jev_ask", { paths: ["src/**/*.ts"], questions: noul("Does `file.content` call `eval`?") })).toMatch(
    /deep\/c\.ts[\s\S]*1 request, 2 cached/,
  );
  expect(await use("jev_ask", { command: "cat src/b.ts", questions: noul("Is `command_output.output` odd?") })).toMatch(
    /q: 0\.9\n.*exited.* 0/,
  );
  expect(w.standIn.requests.at(-1).state.command_output.output).toBe("// narwhal needle\n");

  w.standIn.answers = { team: "billing", anger: [0, 0.5, 0.5] };
  const questions = {
    ...noul("Is `ticket.body` urgent?"),
    team: { type: "choice", instructions: "Who?", criteria: { sales: null, billing: "Invoices" } },
    anger: { type: "score", instructions: "How angry?", criteria: ["calm", "cross", "furious"] },
  };
  expect(await use("jev_ask", { state: { ticket: { body: "Help" } }, questions, model: "jev-1.13.0" })).toMatch(
    /q: 0\.02\nteam: billing .*\nanger: 1\.5 \(confidence 0\.25.*\n\[jev-1\.13\.0: 1 request/,
  );

  expect(w.standIn.seen()).toMatch(/walrus[\s\S]*pangolin/);
  expect(w.model.seen()).not.toMatch(/walrus|narwhal|pangolin|value17/);
  expect(readFileSync(w.logs()[0], "utf8")).not.toMatch(/walrus|narwhal|src\/a|billing/);
  expect(await pi.command("/jev")).toMatch(
    /usage +0 of 2,000 requests[\s\S]*tools +6 of 2,000 requests[\s\S]*jev_ask +used 4, missed 0/,
  );
  const results = pi.events.filter((event) => event.type === "message_end" && event.message.role === "toolResult");
  expect(results[0].message.usage.input).toBeGreaterThan(1000);
});

test("a model's harmless slips in the arguments are taken as it meant them", async () => {
  const { w, pi } = await start({ "src/a.ts": "a", "src/b.md": "b", "c.ts": "c" });
  await pi.ask(
    "Go on.",
    call("jev_ask", { state: '{"a":{"b":1}}', paths: [], questions: JSON.stringify(noul("Is `a.b` set?")) }),
    call("jev_triage", { goal: "x", glob: "**/*.ts" }),
    call("jev_triage", { goal: "x", path: "src", glob: "*.ts" }),
    call("jev_triage", { goal: "x", path: "src", pattern: "." }),
    call("jev_triage", { goal: "x", path: "", glob: "**/*.ts" }),
  );
  expect(w.model.results().map((result) => /^1 answer|of \d/.exec(result)?.[0])).toEqual([
    "1 answer",
    "of 2",
    "of 1",
    "of 2",
    "of 2",
  ]);
});

test("each bad call is refused with its cause, before anything is sent or run", async () => {
  const many = Object.fromEntries(Array.from({ length: 256 }, (_, n) => [`many/${n}.txt`, "x"]));
  const files = {
    ...many,
    "a.ts": "a",
    ".env": "A=1",
    "keys/id_rsa": "k",
    "slow.txt": `${"a".repeat(50)}!`,
    "logo.png": Buffer.from([0]),
  };
  const { w, pi } = await start(files, { tools: { budget: { maxRequestsPerSession: 5 } } });
  writeFiles(w.home, { "outside.txt": "x" });
  symlinkSync(join(w.home, "outside.txt"), join(w.cwd, "out.txt"));
  symlinkSync(".env", join(w.cwd, "innocent.txt"));
  const ask = (input) => call("jev_ask", { state: { a: { b: 1 } }, questions: noul(), ...input });
  const question = (q) => ask({ questions: { q: { instructions: "Which?", ...q } } });
  const cases = [
    [ask({ questions: {} }), "at least one question"],
    [question({ type: "bool" }), "needs a type"],
    [question({ type: "noul", instructions: " " }), "needs instructions"],
    [question({ type: "noul", criteria: { true: "yes" } }), "needs criteria"],
    [question({ type: "choice", options: ["a", "b"] }), 'unknown field "options"'],
    [question({ type: "choice", criteria: { only: "one" } }), "2 to 255 option"],
    [question({ type: "score", criteria: { 0: "low", 1: "high" } }), "a list of 2 to 10"],
    [question({ type: "choice", criteria: { [githubToken()]: "a", other: "b" } }), "holds a secret"],
    [ask({ state: "x".repeat(60_001) }), "60,001 characters"],
    [ask({ state: { n: [JSON.rawJSON("1e999")] } }), "state.n.0"],
    [ask({ state: {} }), "nothing to judge"],
    [ask({ questions: noul("Is `a.c` set?") }), "names `a.c`"],
    [ask({ questions: noul("Is `ticket` set?") }), "names `ticket`"],
    [ask({ questions: noul("Is `file.content` set?") }), "names `file.content`"],
    [ask({ paths: ["a.ts"], questions: noul("Is `file.body` set?") }), "names `file.body`"],
    [ask({ paths: ["a.ts"], state: { file: "x" } }), 'the field "file"'],
    [ask({ paths: ["a.ts"], rank_by: "other" }), "rank_by must be"],
    [ask({ model: "gpt-9" }), "is not set up"],
    [ask({ paths: ["../outside.txt"] }), "outside the repository"],
    [ask({ paths: ["../*.txt"] }), "outside the repository"],
    [ask({ paths: ["out.txt"] }), "outside the repository"],
    [ask({ paths: ["a.ts", ".env"] }), "credential or .env"],
    [ask({ paths: ["innocent.txt"] }), "credential or .env"],
    [ask({ paths: ["keys/id_rsa"] }), "credential or .env"],
    [ask({ paths: [".git/config"] }), "credential or .env"],
    [ask({ paths: ["gone.ts"] }), "does not exist"],
    [ask({ paths: ["*.rs"] }), "no file"],
    [ask({ paths: ["many"] }), "more than 255 files"],
    [ask({ paths: ["many/1?.txt"] }), "10 requests"],
    [ask({ command: "touch ran" }), "read-only"],
    [ask({ command: "echo x > ran" }), "read-only"],
    [ask({ command: "cat .env" }), "was not run"],
    [call("read_relevant", { path: ".env", goal: "keys" }), "credential or .env"],
    [call("read_relevant", { path: "logo.png", goal: "x" }), "logo.png: binary"],
    [call("read_relevant", { path: "keys", goal: "x" }), "no file"],
    [call("find_code", { path: "..", goal: "x" }), "outside the repository"],
    [call("find_code", { goal: " " }), "goal is empty"],
    [call("find_code", { goal: "x" }), "tools' budget"],
    [call("jev_triage", { goal: "x" }), "give paths, a pattern"],
    [call("jev_triage", { goal: "x", pattern: "(" }), "not valid"],
    [call("jev_triage", { goal: "x", pattern: "^(a+)+$", paths: ["slow.txt"] }), "took over"],
    [call("jev_verify", { claims: [] }), "there must be one"],
    [call("jev_gate", { action: "" }), "action is empty"],
  ] as const;
  await pi.ask(
    "Go on.",
    cases.map(([each]) => each),
  );
  const results = w.model.results();
  for (const [at, [, cause]] of cases.entries()) {
    expect.soft(results[at]).toContain(cause);
    expect.soft(results[at]).toMatch(/^Refused/);
  }
  expect(pi.events.filter(({ type, isError }) => type === "tool_execution_end" && isError)).toHaveLength(cases.length);
  expect([w.standIn.connections(), w.has("ran")]).toEqual([0, false]);
});

test("read_relevant, find_code and jev_triage give real line ranges, and misses are counted", async () => {
  const others = Object.fromEntries(
    Array.from({ length: 24 }, (_, n) => [`lib/m${n}.ts`, `export const shared = ${n};\n`]),
  );
  const big = filler(1000, { 480: "retry(needle);" });
  const { w, pi, use } = await start({
    ...others,
    "lib/m7.ts": "export const shared = needle;\n",
    "src/big.ts": big.replaceAll("\n", "\r\n"),
    "src/short.ts": filler(119),
  });
  w.standIn.answers = yesTo("needle");

  expect(await use("read_relevant", { path: "src/short.ts", goal: "retries" })).toMatch(
    /all 119 lines[\s\S]*\n119\tconst value119/,
  );
  expect(w.standIn.requests).toEqual([]);
  const text = await use("read_relevant", { path: "src/big.ts", goal: "retries" });
  expect(text).toContain("30 of 1000 lines\nLines 451-480 (0.9):\n");
  expect(text.match(/^\d+\t.*/gm)).toEqual(
    big
      .split("\n")
      .map((line, at) => `${at + 1}\t${line}`)
      .slice(450, 480),
  );

  expect(await use("find_code", { goal: "retries", path: "src" })).toMatch(
    /^found.*\nsrc\/big\.ts:441-480 \(0\.9\)\n\[/,
  );
  expect(await use("find_code", { goal: "retries", path: "src/short.ts" })).toMatch(/^no_match/);
  w.standIn.fault = ({ path }) => (path === "lib/m7.ts" ? "HTML 403" : undefined);
  expect(await use("find_code", { goal: "retries", path: "lib" })).toMatch(
    /^incomplete: 0[\s\S]*m7\.ts: the provider refused/,
  );
  expect(await use("jev_triage", { goal: "doubt", paths: ["lib"] })).toMatch(
    /kept 1 of 24.*\nlib\/m7\.ts \(kept unjudged/,
  );
  w.standIn.fault = undefined;
  w.write({ "src/blob.bin": Buffer.from([0]) });
  expect(await use("find_code", { goal: "retries", path: "src/{short.ts,blob.bin}" })).toMatch(/^incomplete/);

  await pi.ask(
    "Search.",
    bash("grep -rn shared lib"),
    call("jev_triage", { goal: "retries", pattern: "shared =" }),
    call("read", { path: "lib/m3.ts" }),
  );
  const [search, triaged] = w.model.results().slice(-3);
  expect(search).toMatch(/\[pi-jev: 24 hits\. jev_triage[^\n]*$/);
  expect(triaged).toMatch(/^kept 1 of 24 files\nlib\/m7\.ts:1 \(0\.9\)\n/);
  await pi.ask(
    "Again.",
    bash("grep -rn shared lib"),
    bash("grep -rn needle lib"),
    call("read", { path: "src/big.ts" }),
    call("write", { path: "new.ts", content: "x" }),
  );
  expect(w.model.results().at(-3)).not.toContain("pi-jev");
  const counts =
    /read_relevant +used 2, missed 1\n.*find_code +used 4, missed 0\n.*jev_triage +used 2, missed 2, of which 1 dropped file.*\n.*jev_verify +used 0, missed 1/;
  const status = await pi.command("/jev");
  expect(status).toMatch(counts);
  await pi.stop();
  const resumed = await w.pi("-c").command("/jev");
  expect(resumed).toMatch(counts);
  expect(resumed).toContain(/tools +\d+ of .*/.exec(status)[0]);
});

test("jev_verify reads the working diff with its new files, and never refutes on a part of it", async () => {
  const { w, use } = await start({ "a.ts": "old\n", ".env": "A=1\n" });
  const claims = ["It adds narwhal", "It adds walrus", "It adds ocelot", "It is hard to say"];
  w.standIn.answers = ({ diff }, questions) =>
    Object.fromEntries(
      Object.keys(questions).map((id, at) => [
        id,
        at === 3 ? 0.5 : diff.includes(`+${claims[at].slice(8)}`) ? 0.7 : 0.3,
      ]),
    );
  const verdicts = async () => (await use("jev_verify", { claims })).match(/^\w+(?= \()/gm);
  expect(await verdicts()).toEqual(["unclear", "unclear", "unclear", "unclear"]);
  w.git("add", ".");
  w.git("commit", "-m", "Start");
  expect(await use("jev_verify", { claims })).toContain("no uncommitted changes");
  w.write({ "a.ts": "narwhal\n", "new/b.ts": "walrus\n" });
  expect(await verdicts()).toEqual(["supported", "supported", "refuted", "unclear"]);
  w.write({ "big.ts": filler(9000) });
  expect(await verdicts()).toEqual(["supported", "supported", "unclear", "unclear"]);
  w.write({ "big.ts": "", ".env": "A=capybara\n" });
  expect(await verdicts()).toEqual(["supported", "supported", "unclear", "unclear"]);
  expect(w.standIn.seen()).not.toMatch(/capybara|A=1/);
});

test("jev_gate gives the gate's verdict with no dialog, and jev_ask's command meets the live gate", async () => {
  const customRules = [{ outcome: "confirm", pattern: "cat private.txt" }];
  const { w, pi, use } = await start(
    { "private.txt": "ocelot" },
    {},
    { gate: { shadow: false, allowBlock: true, customRules, thresholds: { blockBlastRadius: 3 } } },
  );
  const gate = (action: string) => use("jev_gate", { action });
  expect(await gate("git status")).toMatch(/^allow: read_only\nBlast radius: 0 /);
  expect(await gate("frobnicate; touch ran")).toMatch(/^allow: reversible/);
  w.standIn.answers = { blast_radius: 1 };
  expect(await gate("git reset --hard")).toMatch(/^confirm: destructive\nBlast radius: 1 [\s\S]*git\.reset-hard/);
  w.standIn.answers = { blast_radius: 2, needs_approval: 0.9 };
  expect(await gate("frobnicate shared")).toMatch(/^confirm: needs_human\nBlast radius: 2 /);
  w.standIn.answers = { blast_radius: 2, needs_approval: 0.9, harm: "loss" };
  expect(await gate("frobnicate data")).toMatch(/^confirm: destructive/);
  w.standIn.answers = { blast_radius: 3, reversible: 0.1 };
  expect(await gate("frobnicate prod")).toMatch(/^block: destructive/);
  w.standIn.fault = [500, 500, 500];
  expect(await gate("frobnicate more")).toMatch(/^No answer.*failed/);
  expect([pi.dialogs, w.has("ran"), await pi.command("/jev trace")]).toEqual([
    [],
    false,
    expect.stringContaining("No decision"),
  ]);

  pi.replies.push("Deny");
  expect(await use("jev_ask", { command: "cat private.txt", questions: noul() })).toMatch(/^Refused[\s\S]*denied/);
  expect(w.standIn.seen()).not.toContain("ocelot");
});

test("a provider's failure is a tool error, and an abort ends a call at once", async () => {
  const { w, pi, use } = await start(
    { "a.ts": filler(200) },
    { breaker: { outages: 100 }, tools: { timeoutMs: 600_000 } },
  );
  const calls = {
    jev_ask: { state: "x", questions: noul() },
    read_relevant: { path: "a.ts", goal: "x" },
    find_code: { goal: "x" },
    jev_triage: { goal: "x", paths: ["*.ts"] },
    jev_verify: { claims: ["x"] },
  };
  w.standIn.fault = "probability of 7";
  for (const [tool, input] of Object.entries(calls)) expect(await use(tool, input)).toMatch(/^No answer.*not valid/);
  w.standIn.fault = [422];
  expect(await use("jev_ask", calls.jev_ask)).toContain("question q");
  expect(await use("jev_ask", calls.jev_ask)).toContain("q: 0.02");

  w.standIn.fault = "silence";
  const sent = w.standIn.requests.length;
  const run = use("find_code", calls.find_code);
  await expect.poll(() => w.standIn.requests.length, { timeout: 30_000 }).toBeGreaterThan(sent);
  await pi.send("abort");
  await run;
  expect(w.steps().findLast(({ event }) => event.type === "tool.used").event).toMatchObject({
    outcome: "failed",
    cause: "aborted",
  });
});

test("the tools are offered only with a provider, and follow a login and the switch", async () => {
  const w = await world({ config: only({ gate: {} }, { tools: { exclude: ["jev_verify"] } }) });
  const pi = w.pi("-xt", "read_relevant");
  await pi.ask("Hello.");
  expect([offered(w), systemOf(w).includes("jev_")]).toEqual([[], false]);
  await pi.command("/jev live gate");
  await pi.ask("Hello.", call("jev_gate", { action: "frobnicate" }));
  expect([offered(w), w.model.results()]).toEqual([
    ["jev_gate"],
    [expect.stringMatching(/^allow: needs_human[\s\S]*no provider/)],
  ]);
  writeFiles(w.agentDir, { "auth.json": { typesafe: { type: "api_key", key: w.standIn.key } } });
  await pi.ask("Hello.");
  expect(offered(w).sort()).toEqual(["find_code", "jev_ask", "jev_gate", "jev_triage"]);
  const system = systemOf(w);
  expect(system).toContain("- jev_triage: a search");
  expect(system).not.toMatch(/jev_verify|read_relevant/);
  await pi.ask("Hello again.");
  expect(systemOf(w)).toBe(system);
  await pi.command("/jev off");
  await pi.ask("Hello.");
  expect([offered(w), systemOf(w).includes("jev_")]).toEqual([[], false]);
});

test("under codemode find_code is deferred, a script gets data, and triage in shadow keeps all", async () => {
  const tools = { prompt: false, hint: false, triage: { shadow: true } };
  const w = await world({
    provider: true,
    files: { "a.ts": "needle", "b.ts": filler(30) },
    config: only({}, { tools }),
  });
  writeFiles(w.agentDir, {
    "settings.json": { defaultProvider: "scripted", defaultModel: "medium", defaultTools: ["bash", "codemode"] },
  });
  w.standIn.answers = yesTo("needle");
  const script = (code: string) => call("codemode", { code });
  await w
    .pi()
    .ask(
      "Go on.",
      script('return (await tools.find_code({ goal: "x" })).matches[0].path'),
      call("jev_triage", { goal: "x", paths: ["*.ts"] }),
      bash("grep -n value b.ts"),
    );
  const [found, triaged, search] = w.model.results();
  expect(offered(w)).toEqual(TOOLS.filter((tool) => tool !== "find_code"));
  expect(found).toContain("a.ts");
  expect(triaged).toMatch(/kept all 2.*\na\.ts\nb\.ts\n/);
  expect(w.steps().findLast(({ event }) => event.type === "tool.used").event).toMatchObject({
    shadow: true,
    dropped: [{ probability: 0.1 }],
  });
  expect(search + systemOf(w)).not.toMatch(/pi-jev:|jev_tools/);
});

test("a job of many items does not send the host an update for each", async () => {
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`src/${at}.ts`, `// ${at}\n`]));
  const { pi, use } = await start(files);
  const ask = () => use("jev_ask", { paths: ["src"], questions: noul() });
  await ask();
  // The second time, every answer comes from the cache.
  const [from, began] = [pi.events.length, performance.now()];
  await ask();
  const most = 1 + (performance.now() - began) / LIMITS.toolProgressMs;
  const updates = pi.events.slice(from).filter(({ type }) => type === "tool_execution_update");
  expect(updates[0].partialResult.content[0].text).toBe("0 of 60 judged");
  expect(updates.length).toBeLessThanOrEqual(most);
});
