// Memory over 100,000 calls, and the replay of the logs that they leave.

import { setImmediate as nextTurn } from "node:timers/promises";
import { judgeAlone } from "../src/modules/gate/judging.ts";
import { Runtime } from "../src/modules/runtime.ts";
import { resolveConfig } from "../src/policy/presets.ts";
import { replayLogs } from "../src/reports/replay.ts";
import { endTurn } from "../test/support/hooks.ts";
import { makeSandbox } from "../test/support/sandbox.ts";
import { type Row, timed } from "./measure.ts";
import { workload } from "./rig/workload.ts";

const CALLS = 100_000;

function heapMegabytes(): number {
  globalThis.gc();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

export async function run(): Promise<Row[]> {
  const { cwd, home, agentDir, remove } = makeSandbox();
  const work = await workload();

  /** Every call meets the gate, and every fortieth the shield, prune and the watchdog too. */
  async function record(calls: number) {
    const host = { place: { cwd, root: cwd, home, agentDir }, env: {}, session: { id: "bench" } };
    const runtime = new Runtime(host, resolveConfig({ preset: "full" }));
    let early = 0;
    for (let n = 0; n < calls; n++) {
      const { tool, input, output, isError, request } = work[n % work.length];
      const call = { toolCallId: `c${n}`, tool, input };
      if (request !== runtime.conversation.request) runtime.conversation.noteRequest(request);
      await judgeAlone(runtime, call);
      if (n % 40 > 0) continue;
      await runtime.results.screen({ call, texts: [output], isError });
      await endTurn(runtime, { reply: "", work: [{ call, output, isError }] });
      await nextTurn();
      if (n === calls / 10) early = heapMegabytes();
    }
    const growth = heapMegabytes() - early;
    await runtime.close();
    return { growth, log: runtime.log.file };
  }

  async function replayed(log: string) {
    let [events, peak] = [0, 0];
    const watch = setInterval(() => {
      peak = Math.max(peak, heapMegabytes());
    }, 500);
    const ms = await timed(async () => {
      const report = await replayLogs([log]);
      if (report.divergences + report.errors.length > 0) throw new Error(`${log} does not replay.`);
      events = report.events;
    });
    clearInterval(watch);
    return { events, perSecond: (1000 * events) / ms, peak: Math.max(peak, heapMegabytes()) };
  }

  const [short, long] = [await record(CALLS / 10), await record(CALLS)];
  const [small, large] = [await replayed(short.log), await replayed(long.log)];
  remove();
  return [
    { measure: "heap growth from call 10,000 to call 100,000", value: long.growth, unit: "MB" },
    { measure: `replay of ${large.events.toLocaleString("en")} events`, value: large.perSecond, unit: "events/s" },
    { measure: "its peak heap over that of a tenth of the log", value: large.peak - small.peak, unit: "MB" },
  ];
}
