// What pi-jev adds to a whole turn of a real Pi, against plain Pi.
import { setTimeout as sleep } from "node:timers/promises";
import { filesIn, readJsonLines, type Sandbox } from "../test/support/sandbox.ts";
import { bash, call, pause } from "../test/support/scripted-model.ts";
import { atMost, percentile, type Row } from "./measure.ts";
import { ROUND_TRIP_MS, requireRoundTrip, SERIAL_MS, startProvider } from "./rig/provider.ts";
import { type Agent, type Setup, startAgent } from "./rig/turns.ts";
import { sourceCode } from "./rig/workload.ts";

const CALLS = 4;
const TURNS = 5;
/** The agents take turns, so that a slow moment of the machine falls on all. The first round is not counted. */
const ROUNDS = 7;
const THINK_MS = 500;
/** Too short for a provider that serves one request at a time to finish the last turn's work in shadow. */
const QUICK_THINK_MS = 100;
const STREAM_MS = 1000;

const LIVE_GATE = { preset: "observe", modules: { gate: { shadow: false } } };

type Reply = Parameters<Agent["turns"]>[0][number];

let serial = 0;

/** No local rule knows `ptx`, and no two calls or results are alike, so each is classified. */
const classified = () => bash(`ptx -w ${40 + ++serial} notes.txt`);
const fourClassified = (): Reply => Array.from({ length: CALLS }, classified);
const streaming = (): Reply => [classified(), pause(STREAM_MS)];

/** The long outputs go to the provider in pieces, and leave it a backlog of work in shadow. */
const withLongOutputs = (): Reply => [
  ...fourClassified(),
  ...Array.from({ length: CALLS }, () => bash(`cat src/*.ts | tail -c +${++serial * 100} | head -c 40000`)),
];

/** A read, an edit, a write, and a command whose effects are not known. */
function everyday(): Reply {
  const n = ++serial;
  return [
    call("read", { path: `src/part-${n % 50}.ts` }),
    call("write", { path: "src/draft.ts", content: sourceCode(2000, n) }),
    bash(`grep -c total${n} src/part-0.ts | tee count.txt`),
    classified(),
  ];
}

/** Fifty committed files, of which five are edited, an untracked one and an ignored one. */
function prepare({ write, git }: Sandbox): void {
  const parts = (count: number, salt: number) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`src/part-${n}.ts`, sourceCode(3000, n + salt)]));
  write({ ...parts(50, 0), ".gitignore": ".env\n" });
  git("add", ".");
  git("commit", "-qm", "Start");
  write({ ...parts(5, 100), "notes.txt": "Add up the lines of each order.\n", ".env": "PORT=3000\n" });
}

/** The median turn of each agent, less that of plain Pi. */
async function added<Name extends string>(reply: () => Reply, setups: Record<Name, Setup>, rounds = ROUNDS) {
  const agents = [];
  for (const [name, setup] of Object.entries<Setup>({ plain: { args: [] }, ...setups }))
    agents.push({ name, agent: await startAgent({ ...setup, prepare }), times: [] });
  for (let round = 0; round < rounds; round++) {
    for (const { agent, times } of agents) {
      const taken = await agent.turns(Array.from({ length: TURNS }, reply), THINK_MS);
      if (round > 0) times.push(...taken);
      await sleep(THINK_MS);
    }
  }
  for (const { agent } of agents) await agent.stop();
  const [plain] = agents.map(({ times }) => percentile(times, 0.5));
  const ms = Object.fromEntries(agents.map(({ name, times }) => [name, percentile(times, 0.5) - plain]));
  return { ...(ms as Record<Name, number>), plain };
}

/** Where the provider serves one request at a time: the waits of a live gate, beside modules in shadow. */
async function inSeries(name: string, reply: () => Reply): Promise<Row[]> {
  const { env, stop } = await startProvider({ serial: true });
  const agent = await startAgent({ env, config: LIVE_GATE, prepare });
  const times = await agent.turns(Array.from({ length: TURNS * 4 }, reply), QUICK_THINK_MS);
  await agent.pi.stop();
  const steps = filesIn(agent.sandbox.logDir).flatMap((file) => readJsonLines(file).slice(1));
  const verdicts = steps.flatMap(({ effects }) => effects.flatMap(({ verdict }) => verdict ?? []));
  const unjudged = (live: boolean): number => {
    const some = verdicts.filter((verdict) => verdict.live === live);
    return (100 * some.filter((verdict) => verdict.unjudged).length) / some.length;
  };
  await agent.stop();
  stop();
  const about = `one request at a time (${SERIAL_MS} ms), ${name}`;
  return [
    { measure: `${about}: the median turn`, value: percentile(times, 0.5), unit: "ms" },
    { measure: `${about}: the slowest turn`, value: Math.max(...times), unit: "ms" },
    { measure: `${about}: live calls unjudged`, value: unjudged(true), unit: "%" },
    { measure: `${about}: cases in shadow unjudged`, value: unjudged(false), unit: "%" },
  ];
}

const trips = (measure: string, ms: number, most?: number): Row =>
  most === undefined
    ? { measure, value: ms / ROUND_TRIP_MS, unit: "round trips" }
    : atMost(measure, ms / ROUND_TRIP_MS, "round trips", most);

export async function run(): Promise<Row[]> {
  const { env, stop } = await startProvider();
  const four = await added(fourClassified, {
    shadow: { env },
    live: { env, config: LIVE_GATE },
  });
  requireRoundTrip("A turn with a live gate", four.live);
  const streamed = await added(streaming, { live: { env, config: LIVE_GATE } }, 3);
  stop();
  const keyless = await added(everyday, { guard: { config: { preset: "guard" } } });
  return [
    { measure: "a turn of four calls in plain Pi", value: four.plain, unit: "ms" },
    trips("added in shadow", four.shadow, 0.08),
    trips("added by a live gate", four.live, 1.15),
    trips("added by a live gate, when the reply streams on", streamed.live),
    trips("added under guard with no key, undo included", keyless.guard, 0.1),
    ...(await inSeries("short outputs", fourClassified)),
    ...(await inSeries("long outputs", withLongOutputs)),
  ];
}
