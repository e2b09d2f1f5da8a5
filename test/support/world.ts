import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { replayLogs } from "../../src/reports/replay.ts";
import { EXTENSION, RpcPi, runCommand, runPi } from "./processes.ts";
import { filesIn, makeSandbox, readJsonLines } from "./sandbox.ts";
import { type Say, startScriptedModel } from "./scripted-model.ts";
import { startStandIn } from "./stand-in.ts";

export { only } from "./config.ts";
export { bash, call } from "./scripted-model.ts";

interface Options {
  /** The user's `jev.json`. */
  config?: unknown;
  /** Whether the stand-in is set up as the provider. */
  provider?: boolean;
  files?: Record<string, unknown>;
  env?: Record<string, string>;
  /** False when the test's own logs are not meant to replay. */
  replays?: boolean;
}

/** Generous, so that a busy machine cannot turn an answer into a deadline. A test of deadlines sets its own. */
const PATIENT = Object.fromEntries(
  ["ROUTER", "GATE", "SHIELD", "PRUNE", "WATCHDOG"].map((name) => [`PI_JEV_${name}_TIMEOUT_MS`, "30000"]),
);

/** A sandbox with a scripted model and a stand-in. When the test ends, every log that it wrote must replay exactly. */
export async function world({ config, provider = false, files = {}, env = {}, replays = true }: Options = {}) {
  const [model, standIn] = await Promise.all([startScriptedModel(), startStandIn()]);
  const sandbox = makeSandbox(model.url);
  Object.assign(
    sandbox.env,
    PATIENT,
    { TYPESAFE_BASE_URL: standIn.url },
    provider && { TYPESAFE_API_KEY: standIn.key },
    env,
  );
  sandbox.write(files);
  if (config !== undefined) sandbox.configure(config);
  const running: RpcPi[] = [];
  const logs = () => filesIn(sandbox.logDir);

  onTestFinished(async () => {
    try {
      await Promise.all(running.map((pi) => pi.stop()));
      for (const pi of running) {
        expect([...pi.notices, pi.stderr].join("\n")).not.toMatch(/internal error|could not start/);
        expect(pi.events.filter(({ type }) => type === "extension_error")).toEqual([]);
      }
      if (replays && logs().length > 0)
        expect(await replayLogs(logs())).toMatchObject({ diverged: [], errors: [], otherVersions: 0 });
    } finally {
      model.close();
      standIn.close();
      sandbox.remove();
    }
  });

  const steps = () => logs().flatMap((file) => readJsonLines(file).slice(1));
  return {
    ...sandbox,
    model,
    standIn,
    logs,
    steps,
    /** The logged verdicts of a module, in order. Stop Pi first to include those of a module in shadow. */
    verdicts: (module: string) =>
      steps()
        .flatMap(({ effects }) => effects.map(({ verdict }) => verdict))
        .filter((verdict) => verdict?.module === module),
    sessionFiles: () => filesIn(join(sandbox.agentDir, "sessions")),
    /** Starts Pi in RPC mode. `ask` sends a prompt, to which the model gives these replies. */
    pi(...args: string[]) {
      const pi = new RpcPi([...EXTENSION, ...args], sandbox);
      running.push(pi);
      return Object.assign(pi, {
        ask(prompt: string, ...replies: Say[]) {
          model.script.push(...replies);
          return pi.prompt(prompt);
        },
      });
    },
    /** Runs `pi -p`, where there is no UI. */
    print(prompt: string | string[], ...replies: Say[]) {
      model.script.push(...replies);
      return runPi([...EXTENSION, "-p", ...[prompt].flat()], sandbox);
    },
    /** Runs the `pi-jev` command. */
    cli: (args: string[], input?: string) => runCommand(args, sandbox, input),
  };
}
