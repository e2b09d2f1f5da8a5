import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../support/http.ts";
import { rig } from "../support/runtime.ts";
import { filesIn } from "../support/sandbox.ts";

describe("the key", () => {
  test("with none, no socket is opened", async () => {
    const { start, standIn } = await rig();
    const { judge, runtime } = start({}, { env: {} });
    await runtime.warm();
    expect(await judge()).toMatchObject({ runs: true, unjudged: "no-provider" });
    expect(standIn.connections()).toBe(0);
  });

  test("comes from apiKeyEnv before the login, and is read at each call", async () => {
    const { start, standIn } = await rig();
    const env = {};
    let login: string | undefined;
    const { judge } = start({ apiKeyEnv: "MY_KEY" }, { env, loginKey: async () => login });
    expect((await judge()).unjudged).toBe("no-provider");
    login = "the-wrong-key";
    expect((await judge()).unjudged).toBe("bad-key");
    Object.assign(env, { MY_KEY: standIn.key });
    expect(await judge()).toMatchObject({ row: "clear" });
  });

  test("is in no state, notice or file", async () => {
    const { start, standIn, agentDir } = await rig();
    const { judge, notices } = start({ telemetry: { logStateContent: true } });
    await judge(`frobnicate ${standIn.key}`);
    standIn.fault = 401;
    await judge();
    const written = filesIn(agentDir).map((file) => readFileSync(file, "utf8"));
    expect(written.join()).toContain("frobnicate");
    expect([standIn.seen(), notices, written].join()).not.toContain(standIn.key);
  });
});

describe("the wire", () => {
  test("one warm connection serves call after call", async () => {
    const { start, standIn } = await rig();
    const { judge } = start();
    for (let n = 0; n < 4; n++) await judge();
    expect([standIn.requests.length, standIn.connections(), standIn.refused]).toEqual([4, 1, []]);
  });

  test("a redirect is not followed", async () => {
    const { start, standIn } = await rig();
    standIn.fault = "redirect";
    expect((await start().judge()).unjudged).toBe("outage");
    expect([standIn.requests.length, standIn.refused]).toEqual([1, []]);
  });

  test("a proxy in the environment is used", async () => {
    const { start, standIn } = await rig();
    const proxy = await serve(() => {});
    const tunnels: string[] = [];
    proxy.server.on("connect", async ({ url }, client) => {
      tunnels.push(url);
      const upstream = connect(Number(new URL(standIn.url).port), "127.0.0.1");
      await once(upstream, "connect");
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client
        .on("error", () => {})
        .pipe(upstream)
        .on("error", () => {})
        .pipe(client);
    });
    vi.stubEnv("http_proxy", proxy.url).stubEnv("no_proxy", "example.invalid");
    onTestFinished(() => {
      vi.unstubAllEnvs();
      proxy.close();
    });
    expect((await start().judge()).row).toBe("clear");
    expect(tunnels).toEqual([new URL(standIn.url).host]);
  });

  test("a cut through an emoji does not spoil the request", async () => {
    const { start, standIn } = await rig();
    const { judge, runtime } = start();
    for (const lead of ["", "x"]) {
      runtime.conversation.noteRequest(lead + "😀".repeat(9000));
      expect((await judge()).row).toBe("clear");
    }
    expect(standIn.refused).toEqual([]);
  });

  test("429 and 529 are retried twice, and no further", async () => {
    const { start, standIn } = await rig();
    const { judge, heard } = start();
    standIn.fault = ["429 with a wait", 529];
    await judge();
    expect(heard()).toMatchObject({ type: "answered", attempts: 3 });
    standIn.fault = "429 with a wait";
    expect((await judge()).unjudged).toBe("outage");
    expect(standIn.requests).toHaveLength(6);
  });

  test.each([400, 401, 402, 422, "429 with a long wait"])("%s is not retried", async (fault) => {
    const { start, standIn } = await rig();
    standIn.fault = fault;
    expect((await start().judge()).unjudged).toBeDefined();
    expect(standIn.requests).toHaveLength(1);
  });

  test.each([
    ["cut body", "outage"],
    ["partial answers", "malformed"],
    ["mistyped answer", "malformed"],
    ["refusal", "refused"],
    ["null usage", undefined],
  ])("%s leaves a call unjudged for: %s", async (fault, cause) => {
    const { start, standIn } = await rig();
    standIn.fault = fault;
    expect((await start().judge()).unjudged).toBe(cause);
  });
});

describe("health", () => {
  test.each([
    [401, "bad-key", /rejected the key/],
    [402, "no-credit", /no credit/],
  ])("%s stops the provider, and says so once", async (fault, cause, words) => {
    const { start, standIn } = await rig();
    const { judge, notices, runtime } = start();
    standIn.fault = [fault];
    for (let n = 0; n < 3; n++) expect((await judge()).unjudged).toBe(cause);
    expect(standIn.requests).toHaveLength(1);
    expect(notices.filter((notice) => words.test(notice))).toHaveLength(1);
    runtime.health.renew();
    expect((await judge()).row).toBe("clear");
  });

  test("422 stops that class of request only, and names the question", async () => {
    const { start, standIn } = await rig();
    const { judge, notices, runtime } = start();
    standIn.fault = [422];
    await judge();
    expect((await judge()).unjudged).toBe("bad-question");
    expect(notices.join()).toContain("needs_approval");
    const call = { toolCallId: "r", tool: "mcp__web__get", input: {} };
    await runtime.results.screen({
      call,
      texts: ["A page that is long enough to be worth a question."],
      isError: false,
    });
    expect([standIn.asking("needs_approval").length, standIn.asking("has_injection").length]).toEqual([1, 1]);
  });

  test("three outages in a row pause it, and it is tried again after the rest", async () => {
    const { start, standIn } = await rig();
    const { judge } = start({ breaker: { restMs: 1500 } });
    standIn.fault = ["redirect", "redirect", undefined, "redirect", "429 with a long wait", "non-JSON"];
    for (let n = 0; n < 6; n++) await judge();
    expect((await judge()).unjudged).toBe("paused");
    expect(standIn.requests).toHaveLength(6);
    await expect.poll(async () => (await judge()).row, { timeout: 20_000, interval: 200 }).toBe("clear");
  });

  test("refused inputs are no outage", async () => {
    const { start, standIn } = await rig();
    const { judge } = start();
    standIn.fault = ["HTML 403", 400, "HTML 403", 400];
    for (let n = 0; n < 4; n++) expect((await judge()).unjudged).toBe("refused");
    expect((await judge()).row).toBe("clear");
  });

  test("concurrent calls cannot overrun the budget, and local rules outlive it", async () => {
    const { start, standIn } = await rig();
    const { judge, notices } = start({ budget: { maxRequestsPerSession: 2 } });
    const verdicts = await Promise.all(["a", "b", "c", "d"].map((word) => judge(`frobnicate ${word}`)));
    expect(verdicts.map(({ unjudged }) => unjudged)).toEqual([undefined, undefined, "budget", "budget"]);
    expect(standIn.requests).toHaveLength(2);
    expect(notices.filter((notice) => notice.includes("budget"))).toHaveLength(1);
    expect(await judge("git reset --hard")).toMatchObject({ by: "local", runs: false });
  });

  test("onBreach warn says so once and goes on", async () => {
    const { start } = await rig();
    const { judge, notices } = start({ budget: { maxTokensPerSession: 10, onBreach: "warn" } });
    for (let n = 0; n < 3; n++) expect((await judge()).row).toBe("clear");
    expect(notices.filter((notice) => notice.includes("budget"))).toHaveLength(1);
  });

  test("a new answering model is announced once, and not again in a later run", async () => {
    const { start, standIn } = await rig();
    const [first, second] = [start(), start()];
    await first.judge();
    standIn.model = "jev-1.15.0";
    await first.judge();
    await first.judge();
    await second.judge();
    expect(first.notices).toEqual([expect.stringMatching(/jev-1\.15\.0.*jev-1\.14\.0/)]);
    expect([second.notices, second.heard().model]).toEqual([[], "jev-1.15.0"]);
  });
});

describe("the caches", () => {
  test("identical calls share one request, then hit memory, then the disk in a later run", async () => {
    const { start, standIn } = await rig();
    const { judge, heard } = start();
    await Promise.all([judge("frobnicate"), judge("frobnicate")]);
    await judge("frobnicate");
    expect(heard().source).toBe("memory");
    const later = start();
    await later.judge("frobnicate");
    expect([later.heard().source, standIn.requests.length]).toEqual(["disk", 1]);
  });

  test("an answer is not reused for another command, request, folder or model", async () => {
    const { start, standIn, cwd, home, agentDir } = await rig();
    const { judge, runtime } = start();
    await judge("frobnicate");
    await judge("frobnicate ");
    runtime.conversation.noteRequest("something else");
    await judge("frobnicate");
    const namesake = join(cwd, "project");
    await start({}, { place: { cwd: namesake, root: namesake, home, agentDir } }).judge("frobnicate");
    await start({ model: "jev-1.13.0" }).judge("frobnicate");
    expect(standIn.requests).toHaveLength(5);
  });

  test("a failure is not kept, and a damaged file is a miss", async () => {
    const { start, standIn, agentDir } = await rig();
    const { judge } = start();
    standIn.fault = [500];
    await judge("frobnicate");
    expect((await judge("frobnicate")).row).toBe("clear");
    const [file] = filesIn(join(agentDir, "jev/cache"));
    const stored = JSON.parse(readFileSync(file, "utf8"));
    for (const damage of ["{", "null", JSON.stringify({ ...stored, pieces: [{}] })]) {
      writeFileSync(file, damage);
      expect((await start().judge("frobnicate")).row).toBe("clear");
    }
  });

  test("one caller's abort does not take the answer from another", async () => {
    const { start, standIn } = await rig();
    const { judge } = start();
    const controller = new AbortController();
    standIn.answers = () => {
      controller.abort();
      return {};
    };
    const verdicts = await Promise.all([judge("frobnicate", controller.signal), judge("frobnicate")]);
    expect(verdicts).toMatchObject([{ runs: false, unjudged: "aborted" }, { row: "clear" }]);
  });
});

test("residency keeps a repository's data at home", async () => {
  const { start, standIn, home } = await rig();
  expect((await start({ residency: { enabled: true, allowedRepos: ["other"] } }).judge()).unjudged).toBe("residency");
  expect(standIn.connections()).toBe(0);
  for (const entry of ["project", "~", home]) {
    expect((await start({ residency: { enabled: true, allowedRepos: [entry] } }).judge()).row).toBe("clear");
  }
});
