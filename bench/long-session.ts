// Whether a turn costs more late in a session. The agent pages through one file, in a real Pi.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../test/support/sandbox.ts";
import { call } from "../test/support/scripted-model.ts";
import { atMost, percentile, type Row } from "./measure.ts";
import { type Agent, startAgent } from "./rig/turns.ts";
import { sourceCode } from "./rig/workload.ts";

const [EARLY, LATE] = [100, 2000];
const PAGE_LINES = 15;
/** Around each of the two turns, this many are timed in each round. */
const TURNS = 10;
const ROUNDS = 4;
const THINK_MS = 200;

const pages = (from: number, count: number) =>
  Array.from({ length: count }, (_, n) =>
    call("read", { path: "long.ts", offset: 1 + (from + n) * PAGE_LINES, limit: PAGE_LINES }),
  );

function prepare({ write, agentDir }: Sandbox): void {
  write({ "long.ts": sourceCode(1_200_000) });
  const settings = { defaultProvider: "scripted", defaultModel: "medium", compaction: { enabled: false } };
  writeFileSync(join(agentDir, "settings.json"), JSON.stringify(settings));
}

/** Takes each agent from turn `from` to `to`, and gives the median of its last turns. */
async function medians(agents: Agent[], from: number, to: number): Promise<number[]> {
  const timedFrom = to - TURNS * ROUNDS;
  await Promise.all(agents.map((agent) => agent.turns(pages(from, timedFrom - from), 0)));
  const times = agents.map((): number[] => []);
  for (let turn = timedFrom; turn < to; turn += TURNS)
    for (const [at, agent] of agents.entries()) times[at].push(...(await agent.turns(pages(turn, TURNS), THINK_MS)));
  return times.map((each) => percentile(each, 0.5));
}

export async function run(): Promise<Row[]> {
  const presets = ["observe", "full"];
  const setups = [{ args: [] }, ...presets.map((preset) => ({ config: { preset } }))];
  const agents = await Promise.all(setups.map((setup) => startAgent({ ...setup, prepare })));
  const [plainEarly, ...early] = await medians(agents, 0, EARLY);
  const [plainLate, ...late] = await medians(agents, EARLY, LATE);
  for (const agent of agents) await agent.stop();
  return [
    { measure: `turn ${EARLY} in plain Pi`, value: plainEarly, unit: "ms" },
    { measure: `turn ${LATE} in plain Pi`, value: plainLate, unit: "ms" },
    ...presets.flatMap((preset, at) => {
      const addedEarly = Number((early[at] - plainEarly).toFixed(1));
      return [
        { measure: `added to turn ${EARLY}, ${preset}`, value: addedEarly, unit: "ms" },
        atMost(`added to turn ${LATE}, ${preset}`, late[at] - plainLate, "ms", addedEarly),
      ];
    }),
  ];
}
