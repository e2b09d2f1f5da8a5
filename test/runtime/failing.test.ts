import { expect, onTestFinished, test, vi } from "vitest";
import { degradation } from "../../src/reports/status.ts";
import { within } from "../../src/runtime/deadline.ts";
import { propose, write } from "../support/hooks.ts";
import { sendJson, serve } from "../support/http.ts";
import { rig } from "../support/runtime.ts";

const result = (details = {}) => ({
  call: { toolCallId: "c1", tool: "bash", input: { command: "ls" } },
  texts: ["An output that is long enough to ask about."],
  details,
  isError: false,
});

test("an exception in a task is shown, a live gate blocks and a live shield withholds", async () => {
  const { runtime, judge, notices } = (await rig()).start({ modules: { gate: { onFailure: "allow" } } });
  vi.spyOn(runtime.asker, "ask").mockRejectedValue(new Error("a bug"));
  expect(await judge()).toMatchObject({ runs: false, unjudged: "internal" });
  expect(await runtime.results.screen(result())).toHaveProperty("withheld");
  expect(notices).toEqual(Array(2).fill("internal error: Error: a bug"));
});

test("a scan that runs out of time tells the agent where the output is, and to read less", async () => {
  const { runtime } = (await rig()).start();
  vi.spyOn(runtime.workers, "run").mockResolvedValue({ cause: "slow" });
  const { withheld } = await runtime.results.screen(result({ fullOutputPath: "/tmp/pi-bash-0123456789abcdef.log" }));
  expect(withheld).toMatch(/\/tmp\/pi-bash-.*Read less/);
  expect(withheld).not.toContain("do not fetch it");
});

test("a suspend costs a task one tick of its time", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const work = Promise.withResolvers();
  const outcome = within({ deadline: performance.now() + 4000, tickMs: 250 }, () => work.promise, String);
  // However long the process slept, each timer that was due fires once when it wakes.
  await vi.runOnlyPendingTimersAsync();
  work.resolve("scanned");
  expect(await outcome).toBe("scanned");
});

test.each([
  ["spent key", /spending limit/],
  ["wrong model", /not know.*model/],
])("a %s stops the provider, and is named", async (fault, words) => {
  const { start, standIn } = await rig();
  const { runtime, judge, notices } = start();
  standIn.fault = ["quoted state", fault];
  expect((await judge()).unjudged).toBe("refused");
  await judge();
  await judge();
  expect([standIn.requests.length, notices]).toEqual([2, [expect.stringMatching(words)]]);
  expect(degradation(runtime, ["typesafe"])).toMatch(words);
});

test("408 and 5xx are retried", async () => {
  const { start, standIn } = await rig();
  const { judge, heard } = start();
  standIn.fault = [408, 503];
  await judge();
  expect(heard()).toMatchObject({ type: "answered", attempts: 3 });
});

test("a call is judged after its earlier siblings, and not from an answer that had other commands before it", async () => {
  const { start, standIn } = await rig();
  const { runtime, judge } = start();
  const calls = ["cd /srv", "frobnicate"].map((command, at) => ({
    toolCallId: `s${at}`,
    tool: "bash",
    input: { command },
  }));
  await write(runtime, calls);
  for (const call of calls) await propose(runtime, call);
  await judge("cd /tmp");
  await judge("frobnicate");
  const states = standIn.requests.map(({ state }) => state).filter(({ command }) => command === "frobnicate");
  expect(states.map(({ recent_commands }) => recent_commands)).toEqual([["cd /srv"], ["cd /srv", "cd /tmp"]]);
});

test("a chat model elsewhere is told not to think, in whichever way it accepts", async () => {
  const ways: string[] = [];
  const host = await serve((_, body, response) => {
    const { reasoning_effort, chat_template_kwargs, messages } = JSON.parse(body.toString());
    ways.push(`${reasoning_effort} ${chat_template_kwargs?.enable_thinking}`);
    if (chat_template_kwargs) return sendJson(response, 400, { error: { message: "Unrecognized request argument" } });
    const token = reasoning_effort === "none" ? /one of: (\w+)/.exec(messages[0].content)[1] : "<think>";
    sendJson(response, 200, { choices: [{ logprobs: { content: [{ top_logprobs: [{ token, logprob: 0 }] }] } }] });
  });
  onTestFinished(host.close);
  // This spelling of loopback is not taken for this machine.
  const baseUrl = host.url.replace("127.0.0.1", "[::ffff:127.0.0.1]");
  vi.stubEnv("no_proxy", "*");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { judge } = (await rig()).start({ providers: [{ kind: "openai-compat", baseUrl, model: "thinker" }] });
  expect((await judge()).by).toBe("classifier");
  expect(ways).toEqual(["none false", ...Array(2).fill("none undefined")]);
});
