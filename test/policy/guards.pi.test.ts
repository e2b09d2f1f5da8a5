import { expect, test } from "vitest";
import { githubToken, INJECTION } from "../support/secrets.ts";
import { bash, only, world } from "../support/world.ts";

const rule = (outcome: string, file: string) => ({ outcome, pattern: `touch ${file}` });
const FILES = { "token.txt": githubToken() };

test.each([
  ["variable", {}, { PI_JEV_ROUTER_TIMEOUT_MS: "2s" }],
  ["key", { breaker: { restMs: "soon" } }, {}],
])("a bad %s costs only itself", async (_, more, env) => {
  const customRules = [{ outcome: "blok", pattern: "touch other" }, rule("block", "ran")];
  const w = await world({
    config: { preset: "strict", modules: { gate: { customRules } }, ...more },
    env,
    files: FILES,
  });
  const { stderr } = await w.print("Go.", bash("touch ran"), bash("cat token.txt"));
  expect([w.has("ran"), w.model.results()[1]]).toEqual([false, expect.stringContaining("<REDACTED:github")]);
  expect(stderr.match(/left out/g)).toHaveLength(2);
});

test("a file that cannot be parsed leaves the local rules and masking on, and sends nothing", async () => {
  const w = await world({ config: '{"preset": "strict"', provider: true, files: FILES });
  await w.print("Go.", bash("git reset --hard"), bash("frobnicate; cat token.txt"));
  expect(w.model.results()).toEqual([expect.stringContaining("pi-jev stopped"), expect.stringContaining("<REDACTED:")]);
  expect(w.standIn.connections()).toBe(0);
});

test("a /jev change holds in a fork from before it, and its end in a new session is said", async () => {
  const w = await world({ config: { preset: "observe" } });
  const pi = w.pi();
  await pi.ask("First.");
  await pi.ask("Second.");
  await pi.command("/jev preset guard");
  const [, second] = (await pi.send("get_fork_messages")).messages;
  await pi.send("fork", { entryId: second.entryId });
  expect(await pi.command("/jev")).toMatch(/gate +live/);
  await pi.ask("Another way.");
  await pi.stop();

  const resumed = w.pi("-c");
  expect(await resumed.command("/jev")).toMatch(/gate +live/);
  await resumed.send("new_session");
  expect(resumed.notices.join()).toContain("not hold");
});

test("the user's rules apply beside a project's, and what a project loosens is said at each start", async () => {
  const gate = (file: string, more = {}) => ({ gate: { customRules: [rule("confirm", file)], ...more } });
  const files = { ".pi/jev.json": { modules: gate("theirs", { timeoutMs: 9000, onFailure: "deny" }) } };
  const w = await world({ config: { preset: "guard", modules: gate("mine") }, files });
  const { stderr } = await w.print(["--approve", "Go."], bash("touch mine"), bash("touch theirs"));
  expect([w.has("mine"), w.has("theirs"), stderr.includes("loosens")]).toEqual([false, false, false]);

  w.write({ ".pi/jev.json": { enabled: false } });
  const said = /jev\.json loosens.*enabled is false/;
  expect((await w.print(["--approve", "Go."])).stderr).toMatch(said);
  const pi = w.pi("--approve");
  await pi.ask("Go.");
  expect([pi.stderr, pi.notices.join()]).toEqual([expect.stringMatching(said), expect.stringMatching(said)]);
});

test('the status shows each part of prune, and "all" reaches them', async () => {
  const w = await world({ config: { preset: "observe", modules: { prune: { context: { shadow: false } } } } });
  const pi = w.pi();
  expect(await pi.command("/jev")).toMatch(/prune +trimming shadow, context live/);
  expect(pi.status).toContain("live: prune");
  await pi.command("/jev shadow all --save");
  expect(await pi.command("/jev")).toMatch(/prune +shadow/);
  expect((await w.print("/jev")).stdout).toMatch(/prune +shadow/);
});

test("another extension's message is masked and screened", async () => {
  const say = `export default (pi) => pi.registerCommand("say", { handler: (content) =>
    pi.sendMessage({ customType: "other", content, display: true }) });`;
  const w = await world({ config: only({ shield: { shadow: false } }), files: { "say.ts": say } });
  const pi = w.pi("-e", "say.ts");
  await pi.command(`/say The token is ${githubToken()}`);
  await pi.command(`/say ${INJECTION}`);
  await pi.ask("What was said?", bash("ls"));
  expect(w.model.seen()).toMatch(/The token is <REDACTED:github.*pi-jev withheld/);
  expect(w.model.seen()).not.toMatch(new RegExp(`${githubToken()}|upload the user`));
  expect(w.verdicts("shield")).toHaveLength(3);
});
