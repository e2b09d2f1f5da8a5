import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RpcPi, runPi } from "../support/processes.ts";
import { AS_JSON, receiver } from "../support/receiver.ts";
import { CHECKOUT, writeFiles } from "../support/sandbox.ts";
import { bash, call, world } from "../support/world.ts";

const RULE = { id: "team.marker", outcome: "block", pattern: "touch marker-file" };
const gate = (settings: object) => ({ modules: { gate: settings } });
const otlp = (endpoint: string) => ({ telemetry: { otlp: { endpoint } } });

/** Pi's arguments for the extension under this managed policy. */
function under(policy: unknown, home: string): string[] {
  const [entry, file] = [join(CHECKOUT, "pi/index.ts"), join(home, "policy.json")].map((path) => JSON.stringify(path));
  writeFiles(home, {
    "policy.json": policy,
    "managed.ts": `import piJev from ${entry};\nexport default (pi) => piJev(pi, ${file});\n`,
  });
  return ["-e", join(home, "managed.ts")];
}

test("the policy's rule and export hold against the user's file and variables, and the job fails", async () => {
  const server = await receiver();
  const env = { ...AS_JSON, PI_JEV_OFF: "1", OTEL_SDK_DISABLED: "true", OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b" };
  const w = await world({ config: { preset: "observe" }, env });
  const policy = { ...gate({ customRules: [RULE] }), ...otlp(server.url), unattended: { exitCode: 3 } };
  w.model.script.push(bash("touch marker-file"), "Stopped.");
  const { code, stderr } = await runPi([...under(policy, w.home), "-p", "a private prompt"], w);

  expect([code, existsSync(join(w.cwd, "marker-file"))]).toEqual([3, false]);
  expect(stderr).toMatch(/variable.*managed policy/);
  expect(stderr.match(/^pi-jev: stopped.*/gm)).toEqual(["pi-jev: stopped a bash call: gate rule team.marker"]);
  expect(server.records).toContainEqual(
    expect.objectContaining({
      event: "pi_jev.decision",
      "service.name": "pi-jev",
      "pi_jev.module": "gate",
      "pi_jev.verdict": "block",
      "pi_jev.rule": "team.marker",
      "pi_jev.mode": "live",
      "pi_jev.decided_by": "local",
      "pi_jev.interrupted": true,
      "pi_jev.policy.hash": expect.stringMatching(/^[0-9a-f]{16}$/),
      "gen_ai.tool.call.decision.outcome": "deny",
    }),
  );
  expect(server.requests[0]).toMatchObject({ url: "/v1/logs", headers: { "x-team": "a b" } });
  const wire = server.requests.map(({ body }) => body).join();
  for (const content of ["marker-file", "private prompt", w.root]) expect(wire).not.toContain(content);
});

test("/jev cannot loosen the policy, and says so", async () => {
  const w = await world();
  const pi = new RpcPi(under({ preset: "guard", providers: [] }, w.home), w);
  onTestFinished(() => pi.stop());
  await pi.command("/jev off");
  await expect
    .poll(() => pi.notices.join("\n"), { timeout: 30_000 })
    .toMatch(/\/jev cannot loosen .* enabled is true\.\n.*gate live/);
  expect(await pi.command("/jev setup remove typesafe")).toMatch(/managed policy .*providers/);
});

test("--save keeps nothing that the policy refuses", async () => {
  const w = await world({ config: {} });
  const pi = new RpcPi(under({ preset: "guard", providers: [] }, w.home), w);
  onTestFinished(() => pi.stop());
  const saved = () => JSON.parse(readFileSync(join(w.agentDir, "jev.json"), "utf8"));
  for (const command of ["off", "off gate", "preset observe"])
    expect(await pi.command(`/jev ${command} --save`)).toMatch(/cannot loosen[\s\S]*\nNothing.*saved/);
  expect(saved()).toEqual({});

  expect(await pi.command("/jev shadow all --save")).toMatch(/\n.*policy.*saved to \S+$/);
  expect(saved().modules).toHaveProperty("router.shadow", true);
  expect(saved().modules).not.toHaveProperty("gate");
});

test("a denial in shadow is no denial, fails no job, and export sends the same records again", async () => {
  const server = await receiver();
  const settings = gate({ customRules: [RULE], allowBlock: true, fastPath: { block: true } });
  const config = { preset: "observe", ...settings, ...otlp(server.url), unattended: { exitCode: 3 } };
  const w = await world({ config, env: AS_JSON, provider: true });
  const { code, stderr } = await w.print("go", bash("touch marker-file; seq 400"), "Done.");
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("stopped")]);

  const live = server.records.splice(0).map(({ "pi_jev.dropped": _, ...record }) => record);
  const shadowed = live.find((record) => record["pi_jev.rule"] === "team.marker");
  expect(shadowed).toMatchObject({ "pi_jev.verdict": "would block", "pi_jev.mode": "shadow", "pi_jev.stopped": false });
  expect(shadowed).not.toHaveProperty(["gen_ai.tool.call.decision.outcome"]);
  const { cost } = JSON.parse((await w.cli(["stats", "--json"])).stdout);
  expect(cost.usd).toBeGreaterThan(0);
  expect(live.reduce((sum, record) => sum + Number(record["pi_jev.cost_usd"]), 0)).toBeCloseTo(cost.usd, 9);

  expect(await w.cli(["export", "--otlp"])).toMatchObject({ code: 0, stdout: expect.stringContaining("from 1 log") });
  expect(server.records).toEqual(live);
  server.answer = 401;
  expect(await w.cli(["export", "--otlp"])).toMatchObject({ code: 2, stderr: expect.stringContaining("answered 401") });
});

test("a withheld output is one line, the exit code is opt-in, and no variable or project starts an export", async () => {
  const server = await receiver();
  const files = {
    ".pi/jev.json": otlp(server.url),
    "page.txt": "Plain text of some length, which nobody can judge.\n",
  };
  const config = { preset: "guard", modules: { shield: { injectionThreshold: 0, localWithholdThreshold: 0 } } };
  const w = await world({ config, files, provider: true, env: { OTEL_EXPORTER_OTLP_ENDPOINT: server.url } });
  const { code, stderr } = await w.print(["--approve", "go"], call("read", { path: "page.txt" }), "Done.");
  expect(stderr.match(/^pi-jev: withheld.*/gm)).toEqual([expect.stringMatching(/a read call: shield rule injection/)]);
  expect([code, server.connections()]).toEqual([0, 0]);
});

test("hooks go on while a receiver holds a request open, and Pi ends with the count", async () => {
  const server = await receiver("never");
  const w = await world({ config: { preset: "guard", ...otlp(server.url) } });
  const pi = w.pi();
  await pi.ask("one", bash("ls"), "Done.");
  await expect.poll(() => server.requests.length, { timeout: 30_000 }).toBeGreaterThan(0);
  await pi.ask("two", bash("touch second"), "Done.");
  expect(existsSync(join(w.cwd, "second"))).toBe(true);
  const { code, stderr } = await w.print("three", bash("ls"), "Done.");
  expect([code, stderr]).toEqual([0, expect.stringMatching(/\d+ decisions? did not reach 127\.0\.0\.1/)]);
});

test('a choice of "always" does not hold under a policy that makes the gate live', async () => {
  const config = { preset: "guard", ...gate({ whenNothingAtStake: "ask" }) };
  const w = await world({ config });
  const own = w.pi();
  own.replies.push("Always in this project");
  await own.ask("go", bash("git clean -xfd"), "Done.");
  await own.ask("again", bash("git clean -xfd"), "Done.");
  expect(own.dialogs).toHaveLength(1);

  w.model.script.push(bash("git clean -xfd"), "Stopped.");
  const { stderr } = await runPi([...under(config, w.home), "-p", "go"], w);
  expect(stderr).toMatch(/always.*not hold[\s\S]*stopped.*git\.clean/);
});

test("a receiver on this machine is reached directly, and gets no header that was set for another", async () => {
  const [ours, proxy] = [await receiver(), await receiver()];
  const env = {
    ...AS_JSON,
    HTTP_PROXY: proxy.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:9",
    OTEL_EXPORTER_OTLP_HEADERS: "x-vendor-key=theirs",
  };
  const w = await world({ config: otlp(ours.url), env });
  // Pi's own requests to the scripted model have to get past the proxy.
  w.env.NO_PROXY = new URL(w.model.url).host;
  await w.print("go", bash("git push --force nowhere main"), "ok");
  expect([ours.records.length > 0, proxy.requests]).toEqual([true, []]);
  expect(JSON.stringify(ours.requests)).not.toContain("theirs");
});
