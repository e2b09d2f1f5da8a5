import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installed } from "../../scripts/servers.ts";
import { serve } from "../support/http.ts";
import { bash, world } from "../support/world.ts";

async function freePort(): Promise<string> {
  const { url, close } = await serve(() => {});
  close();
  return new URL(url).port;
}

test.each(["http/protobuf", "http/json"])("otel-tui shows a session's decisions, sent as %s", async (protocol) => {
  const [http, grpc] = await Promise.all([freePort(), freePort()]);
  const endpoint = `http://127.0.0.1:${http}`;
  const customRules = [{ id: "team.marker", outcome: "confirm", pattern: "touch marker" }];
  const config = { preset: "guard", telemetry: { otlp: { endpoint } }, modules: { gate: { customRules } } };
  const w = await world({ config, env: { OTEL_EXPORTER_OTLP_PROTOCOL: protocol } });
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", join(w.root, "tmux"), ...words], { env: w.env, encoding: "utf8" });
  const flags = ["--host", "127.0.0.1", "--http", http, "--grpc", grpc, "--disable-internal-metrics"];
  tmux("new-session", "-d", "-x", "220", "-y", "70", installed("otel-tui"), ...flags);
  // It takes a hang-up for a request to reload, and would outlive tmux. tmux ends when it does.
  const pid = Number(tmux("display-message", "-p", "#{pane_pid}"));
  onTestFinished(() => void process.kill(pid, "SIGKILL"));
  const shows = (text: RegExp) => expect.poll(() => tmux("capture-pane", "-p"), { timeout: 30_000 }).toMatch(text);
  await expect.poll(() => fetch(endpoint).then(({ status }) => status), { timeout: 30_000 }).toBe(404);

  const { stderr } = await w.print("go", bash("touch marker"), "Stopped.");
  expect(stderr).not.toContain("did not reach");
  await shows(/Traces \(t\)/);
  tmux("send-keys", "Tab");
  await shows(/Metrics \(m\)/);
  tmux("send-keys", "Tab");
  await shows(/pi-jev .* WARN +pi_jev\.decision +gate confirm team\.marker/);
  await shows(/pi_jev\.policy\.hash: none/);
});
