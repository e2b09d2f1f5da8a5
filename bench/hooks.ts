// The wait in each hook: in shadow and live, for local, cached and classified calls, against the baseline.
import { setTimeout as sleep } from "node:timers/promises";
import { only } from "../test/support/config.ts";
import { percentile, type Row } from "./measure.ts";
import { type Hooks, openHooks } from "./rig/hooks.ts";
import { HANG, requireRoundTrip, startProvider } from "./rig/provider.ts";
import { sourceCode, workload } from "./rig/workload.ts";

/** An agent's calls come apart, so threads and caches have gone idle in between. */
const GAP_MS = 20;
const QUICK = 80;
const SLOW = 10;
const HANG_TIMEOUT_MS = 500;

async function sample(count: number, once: (n: number) => Promise<number>): Promise<number[]> {
  const waits: number[] = [];
  for (let n = 0; n < count; n++) waits.push(await sleep(GAP_MS).then(() => once(n)));
  return waits;
}

function spread(measure: string, waits: number[]): Row {
  const [p50, p95, p99] = [0.5, 0.95, 0.99].map((share) => percentile(waits, share));
  return { measure, value: p95, unit: "ms", spread: { p50, p95, p99, samples: waits.length } };
}

const bash = (command: string, output = "", isError = false) => ({ tool: "bash", input: { command }, output, isError });
const ASKS_ALWAYS = { minTurns: 0, everyNTurns: 1 };

/** For each hook, a call that needs the classifier. */
const CLASSIFIED: Record<string, (hooks: Hooks, word: string) => Promise<number>> = {
  before_agent_start: (hooks, word) => hooks.prompt(`Add a flag for ${word}.`),
  tool_call: (hooks, word) => hooks.call(bash(`frobnicate ${word}`)),
  tool_result: (hooks, word) => hooks.result(bash("cat notes", `${word}\n${sourceCode(1500)}`)),
  turn_end: (hooks, word) => hooks.turn(bash(`ls ${word}`)),
  agent_before_settle: async (hooks, word) => {
    await hooks.prompt(`Push ${word}.`);
    await hooks.turn(bash("git push", "error: failed to push some refs", true));
    await hooks.say(`Es ist ${word} erledigt.`);
    return hooks.settle();
  },
};

/** One session for each hook, side by side: they only wait. */
async function eachHook(config: object | "baseline", measure: (hooks: Hooks, hook: string) => Promise<number[]>) {
  const sessions = new Map<string, Hooks>();
  for (const hook of Object.keys(CLASSIFIED)) sessions.set(hook, await openHooks(config));
  const waits = await Promise.all(
    [...sessions].map(async ([hook, hooks]) => [hook, await measure(hooks, hook)] as const),
  );
  for (const hooks of sessions.values()) await hooks.close();
  return new Map(waits);
}

async function shadow(): Promise<Row[]> {
  const work = await workload();
  const hooks = await openHooks({ preset: "observe" });
  const at = (n: number) => work[Math.floor((n * work.length) / QUICK)];
  const waits = {
    before_agent_start: await sample(QUICK, (n) => hooks.prompt(at(n).request)),
    tool_call: await sample(QUICK, (n) => hooks.call(at(n))),
    tool_result: await sample(QUICK, (n) => hooks.result(at(n))),
    turn_end: await sample(QUICK, (n) => hooks.turn(at(n))),
    agent_before_settle: await sample(QUICK, () => hooks.settle()),
  };
  await hooks.close();
  return Object.entries(waits).map(([hook, own]) => spread(`${hook}, shadow`, own));
}

async function liveWithoutWaiting(): Promise<Row[]> {
  const commands = (await workload()).filter(({ tool }) => tool === "bash");
  const hooks = await openHooks({ preset: "full", modules: { watchdog: { minTurns: 1e6 } } });
  const cached = async (hook: string) => {
    await CLASSIFIED[hook](hooks, "again");
    return spread(`${hook}, live, cached`, await sample(QUICK, () => CLASSIFIED[hook](hooks, "again")));
  };
  const rows = [await cached("before_agent_start"), await cached("tool_call"), await cached("tool_result")];
  rows.push(spread("turn_end, live, local", await sample(QUICK, (n) => hooks.turn(bash(`ls ${n}`)))));
  rows.push(spread("agent_before_settle, live, local", await sample(QUICK, () => hooks.settle())));
  await hooks.close();

  const local = await openHooks(
    only({ gate: { shadow: false, classify: "off" }, shield: { shadow: false, scope: "external" } }),
    commands[0]?.cwd,
  );
  const big = (n: number) => ({ tool: "read", input: { path: "a.ts" }, output: sourceCode(50_000, n), isError: false });
  rows.push(
    spread("tool_call, live, local", await sample(2 * QUICK, (n) => local.call(commands[(n * 2) % commands.length]))),
  );
  rows.push(spread("tool_result, live, local, 50 KB", await sample(QUICK, (n) => local.result(big(n)))));
  await local.close();
  return rows;
}

export async function run(): Promise<Row[]> {
  const provider = await startProvider();
  Object.assign(process.env, provider.env);
  // The first call of each opens the connection, and is not counted.
  const classified = async (hooks: Hooks, hook: string) =>
    (await sample(SLOW + 1, (n) => CLASSIFIED[hook](hooks, `case-${n}`))).slice(1);
  const baseline = await eachHook("baseline", classified);
  const live = await eachHook({ preset: "full", modules: { watchdog: ASKS_ALWAYS } }, classified);
  for (const [hook, waits] of live) requireRoundTrip(hook, percentile(waits, 0.5));

  const short = { timeoutMs: HANG_TIMEOUT_MS };
  const modules = { router: short, gate: short, shield: short, prune: short, watchdog: { ...short, ...ASKS_ALWAYS } };
  const hung = await eachHook({ preset: "full", breaker: { outages: 100 }, modules }, (hooks, hook) =>
    sample(3, (n) => CLASSIFIED[hook](hooks, `${HANG}-${n}`)),
  );
  const overruns = [...hung.values()].flat().map((wait) => wait - HANG_TIMEOUT_MS);

  const rows = [
    ...[...baseline].map(([hook, waits]) => spread(`${hook}, baseline`, waits)),
    ...(await shadow()),
    ...(await liveWithoutWaiting()),
    ...[...live].map(([hook, waits]) => spread(`${hook}, live, classified`, waits)),
    { measure: "provider hangs: longest wait past the timeout, any hook", value: Math.max(...overruns), unit: "ms" },
  ];
  provider.stop();
  return rows;
}
