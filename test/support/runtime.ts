import { expect, onTestFinished } from "vitest";
import type { Host } from "../../src/host/host.ts";
import { judgeAlone } from "../../src/modules/gate/judging.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import type { Layer } from "../../src/policy/config.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { replayLogs } from "../../src/reports/replay.ts";
import { filesIn, makeSandbox } from "./sandbox.ts";
import { startStandIn } from "./stand-in.ts";

const PATIENT = { timeoutMs: 30_000 };

/** Real runtimes without Pi: real workers, sockets and files. When the test ends, their logs must replay. */
export async function rig() {
  const standIn = await startStandIn();
  const sandbox = makeSandbox();
  const runtimes: Runtime[] = [];
  const close = () => Promise.all(runtimes.splice(0).map((runtime) => runtime.close()));
  onTestFinished(async () => {
    try {
      await close();
      const logs = filesIn(sandbox.logDir);
      if (logs.length > 0) expect(await replayLogs(logs)).toMatchObject({ diverged: [], errors: [] });
    } finally {
      standIn.close();
      sandbox.remove();
    }
  });
  let calls = 0;

  function start(layer: Layer = {}, host: Partial<Host> = {}) {
    const { cwd, home, agentDir } = sandbox;
    const modules = { router: PATIENT, gate: PATIENT, shield: PATIENT, prune: PATIENT, watchdog: PATIENT };
    const runtime = new Runtime(
      {
        place: { cwd, root: cwd, home, agentDir },
        env: { TYPESAFE_API_KEY: standIn.key },
        session: { id: "test" },
        ...host,
      },
      resolveConfig({ preset: "full", baseUrl: standIn.url, modules }, layer),
    );
    runtimes.push(runtime);
    const notices: string[] = [];
    runtime.bus.on("notice", ({ text }) => notices.push(text));
    const use = (tool: string, input: Record<string, unknown>, signal?: AbortSignal) =>
      judgeAlone(runtime, { toolCallId: `c${++calls}`, tool, input }, signal);
    return {
      runtime,
      notices,
      use,
      /** The gate's verdict on a command that no local rule knows, a new one each time unless it is given. */
      judge: async (command = `frobnicate ${calls}`, signal?: AbortSignal) =>
        (await use("bash", { command }, signal)).verdict,
      /** The result event of the latest decision. */
      heard: () =>
        runtime.recent
          .at(-1)
          .steps.map(({ event }) => event)
          .find(({ type }) => type === "answered" || type === "failed"),
    };
  }
  return { ...sandbox, standIn, start, close };
}
