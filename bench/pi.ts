// Whole processes of the real Pi: start-up, memory, and one scripted prompt.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EXTENSION, PI, RpcPi, run as runProgram } from "../test/support/processes.ts";
import { CHECKOUT, makeSandbox } from "../test/support/sandbox.ts";
import { bash, call, startScriptedModel } from "../test/support/scripted-model.ts";
import { atMost, percentile, type Row, timed } from "./measure.ts";
import { startProvider } from "./rig/provider.ts";
import { sourceCode } from "./rig/workload.ts";

const STARTS = 15;
const FILES = 4;

export async function run(): Promise<Row[]> {
  const [model, provider] = await Promise.all([startScriptedModel(), startProvider()]);
  const sandbox = makeSandbox(model.url);
  Object.assign(sandbox.env, provider.env);
  sandbox.write(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`part-${n}.ts`, sourceCode(5000, n)])));

  /** Until Pi answers its first command, which it does once every extension has started. */
  async function startUp(args: string[], env = sandbox.env): Promise<number> {
    let pi: RpcPi;
    const took = await timed(() => {
      pi = new RpcPi(["--no-session", ...args], { cwd: sandbox.cwd, env });
      return pi.send("get_state");
    });
    await pi.stop();
    return took;
  }

  async function session(args: string[]) {
    const pi = new RpcPi(["--no-session", ...args], sandbox);
    await pi.send("get_state");
    await sleep(1000);
    for (let n = 0; n < FILES; n++)
      model.script.push(bash(`grep -c total${n} part-${n}.ts`), call("read", { path: `part-${n}.ts` }));
    const ms = await timed(() => pi.prompt("Look through the parts."));
    await sleep(1000);
    const { stdout } = await runProgram("ps", ["-o", "rss=", "-p", String(pi.child.pid)], sandbox);
    await pi.stop();
    return { ms, megabytes: Number(stdout) / 1024 };
  }

  /** A whole `pi -p` of one short prompt, with no key. */
  function print(args: string[], given = sandbox.env): Promise<number> {
    const { TYPESAFE_API_KEY: _, ...env } = given;
    return timed(() =>
      runProgram(process.execPath, [PI, "--no-session", ...args, "-p", "Say hello."], { cwd: sandbox.cwd, env }),
    );
  }

  const fresh = join(sandbox.root, "tmp");
  mkdirSync(fresh);
  await startUp([], { ...sandbox.env, TMPDIR: fresh });
  const cold = await startUp(EXTENSION, { ...sandbox.env, TMPDIR: fresh });
  const coldPrint = await print(EXTENSION, { ...sandbox.env, TMPDIR: fresh });
  await startUp(EXTENSION);
  await print(EXTENSION);
  const [without, within, printsWithout, printsWithin] = [[], [], [], []];
  for (let n = 0; n < STARTS; n++) {
    without.push(await startUp([]));
    within.push(await startUp(EXTENSION));
    printsWithout.push(await print([]));
    printsWithin.push(await print(EXTENSION));
  }
  const plainStart = percentile(without, 0.5);

  // The first session compiles what loads on first use.
  await session(EXTENSION);
  sandbox.configure({ preset: "observe" });
  const [plain, shadow, baseline] = [
    await session([]),
    await session(EXTENSION),
    await session(["-e", join(CHECKOUT, "bench/rig/baseline.ts")]),
  ];
  sandbox.configure({ preset: "guard" });
  const guard = await session(EXTENSION);
  model.close();
  provider.stop();
  sandbox.remove();
  return [
    { measure: "start-up of plain Pi", value: plainStart, unit: "ms" },
    atMost("start-up, warm", percentile(within, 0.5) / plainStart, "× plain Pi", 1.1),
    atMost("a whole pi -p, warm", percentile(printsWithin, 0.5) / percentile(printsWithout, 0.5), "× plain Pi", 1.25),
    { measure: "added to the first start-up, cold", value: cold - plainStart, unit: "ms" },
    { measure: "added to the first pi -p, cold", value: coldPrint - percentile(printsWithout, 0.5), unit: "ms" },
    {
      measure: "memory over plain Pi",
      value: Math.max(shadow.megabytes, guard.megabytes) - plain.megabytes,
      unit: "MB",
    },
    ...Object.entries({ "plain Pi": plain, observe: shadow, guard, baseline }).map(([name, { ms }]) => ({
      measure: `a prompt of ${2 * FILES} calls, ${name}`,
      value: ms,
      unit: "ms",
    })),
  ];
}
