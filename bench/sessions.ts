// The whole wait over a session's calls, and the longest stall of the main thread.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { atLeast, atMost, percentile, type Row, sum } from "./measure.ts";
import { type Hooks, only, openHooks } from "./rig/hooks.ts";
import { requireRoundTrip, startProvider } from "./rig/provider.ts";
import { sourceCode, type Work, workload } from "./rig/workload.ts";

const GAP_MS = 10;

/** The calls are cut into runs that go side by side, each in a session of its own, so that the bench stays short. */
async function totalWait(
  config: object | "baseline",
  lanes: number,
  work: Work[],
  hook: "call" | "result",
): Promise<number> {
  const size = Math.ceil(work.length / lanes);
  const sessions: Hooks[] = [];
  while (sessions.length < lanes)
    sessions.push(
      config === "baseline" && sessions[0] ? sessions[0] : await openHooks(config, work[sessions.length * size]?.cwd),
    );
  const waits = sessions.map(async (hooks, lane) => {
    let [waited, request] = [0, ""];
    for (const each of work.slice(lane * size, (lane + 1) * size)) {
      if (each.request !== request && config !== "baseline") await hooks.prompt(each.request);
      request = each.request;
      waited += await sleep(GAP_MS).then(() => hooks[hook](each));
    }
    return waited;
  });
  const total = sum(await Promise.all(waits));
  for (const hooks of new Set(sessions)) await hooks.close();
  return total;
}

/** The longest time for which nothing else could run, while a hook took a result. The median of five. */
async function stall(config: object | "baseline"): Promise<number> {
  const hooks = await openHooks(config);
  const longest: number[] = [];
  for (let n = 0; n < 5; n++) {
    const output = Buffer.from(sourceCode(2 ** 20, n)).toString();
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    await sleep(GAP_MS);
    const waited = await hooks.result({ tool: "mcp__files__get", input: {}, output, isError: false });
    requireRoundTrip("A result of 1 MiB", waited);
    await sleep(GAP_MS);
    delays.disable();
    longest.push(delays.max / 1e6);
  }
  await hooks.close();
  return percentile(longest, 0.5);
}

export async function run(): Promise<Row[]> {
  const provider = await startProvider();
  Object.assign(process.env, provider.env);
  const work = await workload();
  const commands = work.filter(({ tool }) => tool === "bash");
  const [plainGate, plainShield] = [
    await totalWait("baseline", 48, commands, "call"),
    await totalWait("baseline", 48, work, "result"),
  ];
  const gate = await totalWait(only({ gate: { shadow: false } }), 3, commands, "call");
  const shield = await totalWait(only({ shield: { shadow: false } }), 12, work, "result");
  const external = await totalWait(only({ shield: { shadow: false, scope: "external" } }), 3, work, "result");
  const [ours, plain] = [await stall({ preset: "full" }), await stall("baseline")];
  provider.stop();
  return [
    atMost(`live gate, total wait over ${commands.length} commands`, (100 * gate) / plainGate, "% of baseline", 15),
    atMost(`live shield, total wait over ${work.length} results`, (100 * shield) / plainShield, "% of baseline", 60),
    atMost('the same with scope "external"', (100 * external) / plainShield, "% of baseline", 15),
    atMost("longest main-thread stall on a 1 MiB result", ours, "ms", 10),
    atLeast("the baseline's stall over ours", plain / ours, "×", 5),
  ];
}
