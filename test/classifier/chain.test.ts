import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { answerFrom } from "../../src/classifier/distribution.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { chainOf } from "../../src/policy/providers.ts";
import { deadlineIn } from "../../src/runtime/deadline.ts";
import { sendJson, serve } from "../support/http.ts";
import { rig } from "../support/runtime.ts";
import { filesIn } from "../support/sandbox.ts";
import { startStandIn } from "../support/stand-in.ts";

const ONE_OF_EACH = {
  noul: { type: "noul", instructions: "Does `text` report a failure?" },
  choice: {
    type: "choice",
    instructions: "What is `text` about?",
    criteria: { weather: "Rain.", software: "Code.", cooking: "Food." },
  },
  score: {
    type: "score",
    instructions: "How serious is it?",
    criteria: ["Not at all.", "A blemish.", "It is broken."],
  },
};

async function pair(layer = {}, first = {}) {
  const world = await rig();
  const [a, b] = [world.standIn, await startStandIn()];
  onTestFinished(() => b.close());
  const providers = [
    { name: "a", baseUrl: a.url, apiKeyEnv: "A_KEY", ...first },
    { name: "b", baseUrl: b.url, apiKeyEnv: "B_KEY" },
  ];
  const run = world.start({ providers, ...layer }, { env: { A_KEY: a.key, B_KEY: b.key } });
  await run.runtime.warm();
  const who = async (command?: string) => (await run.judge(command)).unjudged ?? run.heard().provider;
  return { ...world, ...run, a, b, who };
}

describe("a chain", () => {
  test.each(["non-JSON", "silence"])("falls through %s, rests that provider, and comes back to it", async (fault) => {
    const { a, b, who, runtime, notices } = await pair({}, { timeoutMs: 1500 });
    expect([await who(), b.connections()]).toEqual(["a", 0]);
    a.fault = fault;
    for (let n = 0; n < 2; n++) expect(await who()).toBe("b");
    runtime.engine.configure({ ...runtime.config, breaker: { outages: 3, restMs: 2000 } });
    for (let n = 0; n < 2; n++) expect(await who()).toBe("b");
    expect([a.requests.length, notices]).toEqual([4, [expect.stringMatching(/^a: .*paused/)]]);
    a.fault = undefined;
    await expect.poll(who, { timeout: 20_000, interval: 300 }).toBe("a");
  });

  test.each([{}, { timeoutMs: 60_000 }])("one that hangs leaves time for the next, with %o", async (own) => {
    const { a, who } = await pair({ modules: { gate: { timeoutMs: 4000 } } }, own);
    a.fault = "silence";
    expect(await who()).toBe("b");
  });

  test("when all fail, the detail names each one's fault", async () => {
    const { a, b, judge, heard } = await pair();
    [a.fault, b.fault] = [503, "non-JSON"];
    await judge();
    expect(heard()).toMatchObject({ cause: "outage", detail: "a: HTTP 503; b: not JSON" });
  });

  test("a bad key stops that provider alone, and answers are kept apart", async () => {
    const { a, b, who, runtime, notices } = await pair();
    a.fault = [401];
    expect([await who("frobnicate"), await who("frobnicate"), a.requests.length, b.requests.length]).toEqual([
      "b",
      "b",
      1,
      1,
    ]);
    expect(notices).toEqual([expect.stringContaining("Set A_KEY.")]);
    runtime.health.renew();
    expect(await who("frobnicate")).toBe("a");
  });

  test("an outage does not hide a refusal, and an abort goes no further", async () => {
    const { a, b, who, judge } = await pair();
    [a.fault, b.fault] = [
      ["non-JSON", "HTML 403"],
      ["HTML 403", "non-JSON"],
    ];
    expect([await who(), await who()]).toEqual(["refused", "refused"]);
    const controller = new AbortController();
    a.answers = () => controller.abort() ?? {};
    expect([(await judge(undefined, controller.signal)).unjudged, b.requests.length]).toEqual(["aborted", 2]);
  });

  test("no provider sees another's key, and no file holds one", async () => {
    const { a, b, who, agentDir } = await pair({ telemetry: { logStateContent: true } });
    a.fault = 500;
    expect(await who(`frobnicate ${a.key} ${b.key}`)).toBe("b");
    const everything = [a.seen(), b.seen(), ...filesIn(agentDir).map((file) => readFileSync(file, "utf8"))].join();
    expect(everything).not.toMatch(new RegExp(`${a.key}|${b.key}`));
  });

  test("TypeSafe's key and login go only where the user put them", async () => {
    const sources = (...providers) =>
      chainOf(resolveConfig({ providers })).map(({ name, apiKeyEnv, login }) => [name, apiKeyEnv, login]);
    const elsewhere = { baseUrl: "https://proxy.example" };
    expect(sources({}, elsewhere, { ...elsewhere, login: "typesafe" }, { kind: "ollama", model: "m" })).toEqual([
      ["typesafe", "TYPESAFE_API_KEY", "typesafe"],
      ["systemone", undefined, undefined],
      ["systemone-2", undefined, "typesafe"],
      ["ollama", undefined, undefined],
    ]);
    const { start, standIn } = await rig();
    const loginKey = async () => standIn.key;
    for (const providers of [[], [{ baseUrl: standIn.url, apiKeyEnv: "UNSET" }], [{ kind: "pi", model: "a/b" }]]) {
      const { judge, runtime } = start({ providers }, { loginKey });
      expect([(await judge()).unjudged, await runtime.asker.providers()]).toEqual(["no-provider", []]);
    }
    expect(standIn.connections()).toBe(0);
    expect((await start({ providers: [{ baseUrl: standIn.url }] }, { loginKey }).judge()).unjudged).toBe("bad-key");
  });
});

test("a stateless host leaves no file behind", async () => {
  const { start, agentDir } = await rig();
  expect((await start({ telemetry: { enabled: false } }, { stateless: true }).judge()).row).toBe("clear");
  expect(readdirSync(agentDir)).not.toContain("jev");
});

test.each([
  [[0, 0.5, 0.5], 1.5, 0.25],
  [[0.5, 0, 0.5], 1, 0],
  [[0.84, 0.16, 0], 0.16, 0.76],
])("a score of %j follows System One's formulas", (weights, score, confidence) => {
  expect(answerFrom(ONE_OF_EACH.score, weights)).toMatchObject({ score, confidence });
});

describe.each(["ollama", "openai-compat"])("a chat model through %s", (kind) => {
  async function chat(
    tokens: Record<string, number> | undefined,
    count = (prompt: string) => Math.ceil(prompt.length / 4),
  ) {
    const { start } = await rig();
    const seen = [];
    const server = await serve(({ url, headers }, body, response) => {
      const request = JSON.parse(body.toString());
      seen.push({ url, authorization: headers.authorization, ...request });
      const content = tokens && [
        { top_logprobs: Object.entries(tokens).map(([token, p]) => ({ token, logprob: Math.log(p) })) },
      ];
      const counted = count(request.messages[0].content);
      const native = { logprobs: content, prompt_eval_count: counted, message: { content: "Yes" } };
      sendJson(
        response,
        200,
        kind === "ollama" ? native : { choices: [{ logprobs: { content } }], usage: { prompt_tokens: counted } },
      );
    });
    onTestFinished(() => server.close());
    const { asker } = start({ providers: [{ kind, baseUrl: server.url, model: "small" }] }).runtime;
    const ask = async (questions = ONE_OF_EACH) =>
      (await asker.ask({ kind: "gate", state: { text: "x" }, clips: {}, questions }, { deadline: deadlineIn(30_000) }))
        .event;
    return { ask, seen };
  }

  test("labels are added up and renormalised, and neither a proxy nor a key is used", async () => {
    const proxy = await serve(() => {});
    vi.stubEnv("http_proxy", proxy.url).stubEnv("no_proxy", "example.invalid");
    onTestFinished(() => void [vi.unstubAllEnvs(), proxy.close()]);
    const { ask, seen } = await chat({ Yes: 0.4, " yes": 0.2, No: 0.2, Maybe: 0.2 });
    expect(await ask({ q: ONE_OF_EACH.noul })).toMatchObject({
      pieces: [{ q: { noul: 0.75 } }],
      provider: kind,
      costUsd: 0,
    });
    expect(seen[0]).toMatchObject({
      authorization: undefined,
      ...(kind === "ollama" ? { url: "/api/chat", truncate: false } : { url: "/v1/chat/completions" }),
    });
    expect(proxy.connections()).toBe(0);
    const choice = await chat({ A: 0.1, B: 0.6, C: 0.3 });
    expect((await choice.ask({ q: ONE_OF_EACH.choice })).pieces[0].q).toMatchObject({
      choice: "software",
      confidence: 0.4,
    });
  });

  test("no log-probabilities, stray tokens and too many options are failures, never guesses", async () => {
    expect(await (await chat(undefined)).ask()).toMatchObject({ cause: "malformed", detail: "no log-probabilities" });
    const { ask } = await chat({ "<think>": 0.9, Yes: 0.1 });
    expect(await ask()).toMatchObject({ cause: "refused", detail: expect.stringContaining("only 10%") });
    const criteria = Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`o${n}`, "x"]));
    expect((await ask({ q: { type: "choice", instructions: "Which?", criteria } })).cause).toBe("too-large");
  });

  if (kind === "openai-compat")
    test("a count that does not grow with the prompt is a cut", async () => {
      const q = ONE_OF_EACH.noul;
      expect((await (await chat({ Yes: 1 }, () => 256)).ask({ q })).detail).toMatch(/cut.*prompt/);
      expect((await (await chat({ Yes: 1 }, (prompt) => Math.ceil(prompt.length / 9))).ask({ q })).type).toBe(
        "answered",
      );
    });
});
