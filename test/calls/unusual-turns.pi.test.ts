// Turns that fail, are steered or switched halfway, run their calls in sequence, or are shared with another extension.
import { expect, onTestFinished, test, vi } from "vitest";
import { startMessagesApi } from "../support/messages-api.ts";
import { readJsonLines, writeFiles } from "../support/sandbox.ts";
import { pause } from "../support/scripted-model.ts";
import { noise } from "../support/secrets.ts";
import { sourceOf } from "../support/sessions.ts";
import { bash, call, only, world } from "../support/world.ts";

const LIVE_GATE = only({ gate: { shadow: false, allowBlock: true, thresholds: { blockUnverifiedCode: 0.8 } } });
const SOON = { minContextTokens: 1000, keepTurns: 2, paybackRequests: 0 };
const PRUNING = only({ prune: { shadow: false, context: SOON } });
const NAMES = ["a", "b", "c", "d"];
const SOURCES = Object.fromEntries(NAMES.map((name) => [`${name}.ts`, sourceOf(name, 102)]));
const READS = NAMES.map((name) => call("read", { path: `${name}.ts` }));

/** One such tool in a reply makes Pi run all its calls one after another. */
const IN_SEQUENCE = `export default (pi) => pi.registerTool({ name: "step", label: "step", description: "A step.",
  executionMode: "sequential", parameters: { type: "object", properties: {} },
  execute: async () => ({ content: [{ type: "text", text: "Stepped." }] }) });`;

const marking = (file: string) => bash(`frobnicate 2>/dev/null; touch ${file}`);
const setPi = (w, settings: object) =>
  writeFiles(w.agentDir, { "settings.json": { defaultProvider: "scripted", defaultModel: "medium", ...settings } });
const RETRYING = { retry: { enabled: true, baseDelayMs: 1, provider: { maxRetries: 0 } } };
const answered = (w) => vi.waitUntil(() => w.steps().some(({ event }) => event.type === "answered"), 30_000);
const hangUp = (after?: () => Promise<unknown>) =>
  pause(async () => {
    await after?.();
    throw new Error("The connection is lost.");
  });
const stubsIn = (w): number => w.model.results().filter((text) => text.startsWith("[pi-jev pruned")).length;
const entriesOf = (w, type: string) => readJsonLines(w.sessionFiles()[0]).filter((entry) => entry.type === type);

test("a reply that fails is judged no further, and its retry is judged afresh", async () => {
  const w = await world({ config: LIVE_GATE, provider: true });
  setPi(w, RETRYING);
  const cutShort = { ...bash("frobnicate --all"), cutAt: -5 };
  await w.print("Do it.", [marking("a"), cutShort, hangUp(() => answered(w))], marking("b"), "Done.");
  expect(["a", "b"].map(w.has)).toEqual([false, true]);
  expect(w.verdicts("gate")).toMatchObject([{ dropped: true }, { runs: true }]);
});

test("a switch while the reply streams holds for the calls that were judged before it", async () => {
  const w = await world({ config: LIVE_GATE, provider: true });
  w.standIn.answers = { needs_approval: 0.95 };
  const pi = w.pi();
  pi.replies.push("Deny");
  const switching = (command: string) => pause(() => answered(w).then(() => pi.command(command)));
  await pi.ask(
    "Do it.",
    [marking("a"), switching("/jev shadow gate")],
    [marking("b"), switching("/jev live gate")],
    "Done.",
  );
  await pi.stop();
  expect(["a", "b"].map(w.has)).toEqual([true, false]);
  expect(w.verdicts("gate")).toMatchObject([{ dropped: true }, { live: false }, { live: true, runs: false }]);
});

test("a call in sequence is judged by the script as the call before it left it", async () => {
  const files = { "step.ts": IN_SEQUENCE, "job.sh": "frobnicate\n", "next.txt": "git stash clear\ntouch ran\n" };
  const w = await world({ config: LIVE_GATE, provider: true, files });
  const pi = w.pi("-e", "step.ts");
  pi.replies.push(null);
  await pi.ask("Do it.", [call("step", {}), bash("cat next.txt >> job.sh"), bash("sh job.sh")], "Done.");
  expect(pi.dialogs).toEqual([expect.stringContaining("job.sh")]);
  expect(w.has("ran")).toBe(false);
});

test("a call's loss is weighed before the next call in sequence changes the repository", async () => {
  const files = { "step.ts": IN_SEQUENCE, "old.txt": sourceOf("old") };
  const w = await world({ config: only({ undo: { enabled: true } }), files });
  w.git("add", "-A");
  w.git("commit", "-qm", "first");
  const pi = w.pi("-e", "step.ts");
  const commit = bash("git -c user.name=test -c user.email=test@example.com commit -qam second");
  await pi.ask("Tidy up.", [call("step", {}), bash("rm old.txt"), commit], "Done.");
  await pi.stop();
  expect(w.git("log", "-1", "--format=%s")).toBe("second\n");
  expect(w.verdicts("undo").map(({ row }) => row)).not.toContain("work-lost");
});

test("the router in shadow sees the session as the prompt found it", async () => {
  const seenWith = async (shadow: boolean) => {
    const w = await world({ config: only({ router: { shadow } }), provider: true });
    const pi = w.pi();
    await pi.ask("Hello.", "Hello.");
    await pi.ask(`Explain this.\n${sourceOf("long", 800)}`, [pause(1500), "It is code."]);
    await pi.stop();
    return w.steps().flatMap(({ event }) => (event.type === "prompt.seen" ? [event] : []));
  };
  const [live, shadow] = [await seenWith(false), await seenWith(true)];
  expect(shadow.map(({ outputTokens }) => outputTokens)).toEqual(live.map(({ outputTokens }) => outputTokens));
  expect(shadow[1].contextTokens / live[1].contextTokens).toBeCloseTo(1, 1);
});

test("advice is given once, beside a steering message and the entry of another extension", async () => {
  const noting = `export default (pi) => { pi.on("turn_end", ({ entries }) =>
    ({ entries: [...entries, { type: "custom", customType: "noted" }] })); };`;
  const w = await world({ config: only({ watchdog: { shadow: false } }), files: { "noting.ts": noting } });
  setPi(w, { defaultTools: ["bash", "codemode"] });
  const pi = w.pi("-e", "noting.ts");
  const looking = [bash("cat nowhere"), call("codemode", { code: 'await tools.bash({ command: "cat nowhere" })' })];
  const steering = pause(() => pi.send("steer", { message: "Hurry." }));
  await pi.ask("Find the file.", looking, looking, [...looking, steering], "I give up.");
  await pi.stop();
  expect(w.model.seen().match(/\[pi-jev: You are repeating/g)).toHaveLength(1);
  expect(JSON.stringify(w.model.requests.at(-1))).toContain("Hurry.");
  expect(entriesOf(w, "custom").filter(({ customType }) => customType === "noted")).toHaveLength(4);
  expect(w.steps().filter(({ event }) => event.type === "turn.ended")).toHaveLength(4);
});

test("a batch whose request fails is stored once, and outlasts the retry and a reload", async () => {
  const reloading = `export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`;
  const w = await world({ config: PRUNING, files: { ...SOURCES, "reloading.ts": reloading } });
  setPi(w, RETRYING);
  const pi = w.pi("-e", "reloading.ts");
  await pi.ask("Look.", ...READS, "Done.");
  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", ["I", hangUp()], "Done.");
  expect(stubsIn(w)).toBe(3);
  await pi.command("/again");
  await pi.ask("And now?", "Nothing.");
  await pi.stop();
  expect(stubsIn(w)).toBe(3);
  expect(entriesOf(w, "context_edit").filter(({ replacement }) => replacement)).toHaveLength(3);
});

test("a batch that another extension keeps out of the session is offered again", async () => {
  const dropping = `export default (pi) => { let hasDropped = false; pi.on("turn_end", ({ entries }) => {
    if (hasDropped || entries.length === 0) return undefined;
    hasDropped = true;
    return { entries: [] };
  }); };`;
  const w = await world({ config: PRUNING, files: { ...SOURCES, "dropping.ts": dropping } });
  const pi = w.pi("-e", "dropping.ts");
  await pi.ask("Look.", ...READS, "Done.");
  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", bash("true"), bash("true"), "Done.");
  await pi.stop();
  const stubbed = w.model.requests.slice(-3).map((request) => JSON.stringify(request).match(/pi-jev pruned/g)?.length);
  expect(stubbed).toEqual([3, 3, 3]);
  expect(entriesOf(w, "context_edit")).toHaveLength(3);
});

test("live trimming points to a repeat while a batch in shadow still waits for its provider", async () => {
  const config = only({ prune: { shadow: false, context: { ...SOON, shadow: true } } });
  const w = await world({ config, provider: true, files: SOURCES });
  const pi = w.pi();
  await pi.ask("Look.", ...READS, "Done.");
  w.standIn.answers = () => new Promise(() => {});
  const before = w.standIn.requests.length;
  const weighing = pause(() => vi.waitUntil(() => w.standIn.requests.length > before, 30_000));
  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", [weighing, bash("true")], [pause(500), READS[3]], "Done.");
  expect(w.model.results().at(-1)).toMatch(/^\[pi-jev left out/);
});

test.each(["new_session", "fork"])("%s while a reply streams leaves no case open", async (command) => {
  const w = await world({ config: LIVE_GATE, provider: true });
  const pi = w.pi();
  w.model.script.push([marking("a"), pause(() => new Promise(() => {}))]);
  await pi.send("prompt", { message: "Do it." });
  await answered(w);
  const [{ entryId }] = (await pi.send("get_fork_messages")).messages;
  await pi.send(command, { entryId });
  await pi.ask("Do that.", marking("b"), "Done.");
  await pi.stop();
  expect(["a", "b"].map(w.has)).toEqual([false, true]);
  expect(w.verdicts("gate").filter(({ dropped }) => dropped)).toHaveLength(1);
});

test("advice reaches the model once when a compaction comes between the turns", async () => {
  const summarising = `export default (pi) => { pi.on("session_before_compact", ({ preparation }) =>
    ({ compaction: { summary: "It looked.", firstKeptEntryId: preparation.firstKeptEntryId, tokensBefore: 1 } })); };`;
  const config = only({ watchdog: { shadow: false } });
  const w = await world({ config, files: { ...SOURCES, "summarising.ts": summarising } });
  setPi(w, { compaction: { reserveTokens: 10_000_000, keepRecentTokens: 500 } });
  const pi = w.pi("-e", "summarising.ts");
  await pi.ask("Find the file.", ...Array(3).fill(bash("cat a.ts nowhere")), "I give up.");
  await pi.stop();
  const types = readJsonLines(w.sessionFiles()[0]).map(({ type }) => type);
  expect(types.filter((type) => type === "custom_message")).toHaveLength(1);
  expect(types.slice(types.indexOf("custom_message"), types.lastIndexOf("message"))).toContain("compaction");
  expect(w.model.seen().match(/\[pi-jev: You are repeating/g)).toHaveLength(1);
});

test("a call that streams in by the Messages API is judged ahead, and once", async () => {
  const api = await startMessagesApi();
  onTestFinished(api.close);
  const w = await world({ config: LIVE_GATE, provider: true });
  writeFiles(w.agentDir, { "models.json": { providers: { anthropic: { baseUrl: api.url, apiKey: "none" } } } });
  setPi(w, { defaultProvider: "anthropic", defaultModel: "claude-sonnet-5" });
  w.standIn.answers = ({ command }) => (command.endsWith("b") ? { needs_approval: 0.95 } : {});
  api.script.push(marking("a"), marking("b"));
  await w.print("Do it.");
  expect(["a", "b"].map(w.has)).toEqual([true, false]);
  const openings = w.steps().filter(({ event }) => event.type === "call.seen");
  expect(openings.map(({ event }) => event.ahead)).toEqual([true, true]);
});

test("after two calls that the provider gave no ids, a later extension sees each input as the model wrote it", async () => {
  const noting = `export default (pi) => pi.on("tool_result", ({ input }) => void pi.appendEntry("noted", input));`;
  const files = { ".env": `PASSWORD=${noise(20)}\n`, "a.txt": "a", "noting.ts": noting };
  const w = await world({ config: only({ shield: { shadow: false } }), files });
  const pi = w.pi("-e", "noting.ts");
  await pi.ask("Look.", call("read", { path: ".env" }), "Done.");
  const inputs = [{ path: "a.txt" }, { path: ".env", content: `A=1\n${w.model.results()[0]}` }];
  await pi.ask(
    "Add one.",
    [call("read", inputs[0]), call("write", inputs[1])].map((each) => ({ ...each, id: "" })),
    "Done.",
  );
  await pi.stop();
  expect(w.read(".env")).toBe(`A=1\n${files[".env"]}`);
  const noted = entriesOf(w, "custom").filter(({ customType }) => customType === "noted");
  expect(noted.map(({ data }) => data)).toEqual(expect.arrayContaining(inputs));
});
