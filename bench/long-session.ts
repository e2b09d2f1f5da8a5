// Whether the work of a turn grows with the session: the CPU time of a real Pi that pages through one file.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../test/support/sandbox.ts";
import { call } from "../test/support/scripted-model.ts";
import { atMost, percentile, type Row } from "./measure.ts";
import { type Setup, startAgent } from "./rig/turns.ts";
import { sourceCode } from "./rig/workload.ts";

const [FEW, MANY] = [30, 300];
const PAGE_LINES = 15;
const ROUNDS = 3;
/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

const pages = (from: number, count: number) =>
  Array.from({ length: count }, (_, n) =>
    call("read", { path: "long.ts", offset: 1 + (from + n) * PAGE_LINES, limit: PAGE_LINES }),
  );

function prepare({ write, agentDir }: Sandbox): void {
  write({ "long.ts": sourceCode(300_000) });
  const settings = { defaultProvider: "scripted", defaultModel: "medium", compaction: { enabled: false } };
  writeFileSync(join(agentDir, "settings.json"), JSON.stringify(settings));
}

/** Of all its threads, in user and in kernel mode. */
function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

/** The CPU time of the first few turns, and of all. Start-up does not count. */
async function cpuMs(setup: Setup) {
  const agent = await startAgent({ ...setup, prepare });
  const started = cpuMsOf(agent.pi.child.pid);
  await agent.turns(pages(0, FEW), 0);
  const few = cpuMsOf(agent.pi.child.pid) - started;
  await agent.turns(pages(FEW, MANY - FEW), 0);
  const many = cpuMsOf(agent.pi.child.pid) - started;
  await agent.stop();
  return { few, many };
}

export async function run(): Promise<Row[]> {
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const plain = await cpuMs({ args: [] });
    const ours = await cpuMs({ config: { preset: "guard" } });
    rounds.push({ few: ours.few - plain.few, many: ours.many - plain.many });
  }
  const [few, many] = ["few", "many"].map((key) =>
    percentile(
      rounds.map((round) => round[key]),
      0.5,
    ),
  );
  return [
    { measure: `CPU over plain Pi's, ${FEW} turns`, value: few, unit: "ms" },
    { measure: `CPU over plain Pi's, ${MANY} turns`, value: many, unit: "ms" },
    atMost("the second over the first", many / few, "×", MANY / FEW),
  ];
}
