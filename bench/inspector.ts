import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runOfLog } from "../src/inspector/sources.ts";
import { Viewer } from "../src/inspector/viewer.ts";
import { longLog } from "../test/support/long-log.ts";
import { percentile, type Row } from "./measure.ts";

const EVENTS = 100_000;
const PICKS = 50;

async function timed<T>(work: () => Promise<T>): Promise<[ms: number, result: T]> {
  const started = performance.now();
  const result = await work();
  return [performance.now() - started, result];
}

/** The viewer's server on a log of 100,000 events, in which gate calls and watchdog turns alternate. */
export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "pi-jev-bench-"));
  let viewer: Viewer | undefined;
  try {
    const { file } = await longLog(folder, EVENTS);
    const setup = { source: (signal: AbortSignal) => runOfLog(file, signal) };
    const [openMs, started] = await timed(() => Viewer.start({ ...setup, live: false }));
    viewer = started;
    const ask = async (path: string) => (await timed(async () => (await fetch(`${started.url}api/${path}`)).json()))[0];
    const { decisions } = started.run;
    const last = decisions.at(-1)?.id;
    const coldMs = await ask(`decision?id=${last}`);
    const picks: number[] = [];
    for (let at = 0; at < PICKS; at++)
      picks.push(await ask(`decision?id=${decisions[Math.floor((decisions.length * at) / PICKS) + (at % 2)]?.id}`));
    const whatIfMs = await ask("what-if?modules.gate.thresholds.confirmExfiltration=0.4");
    return [
      { measure: "Viewer: open a log of 100,000 events", value: openMs, unit: "ms" },
      { measure: "Viewer: first pick of its last watchdog decision", value: coldMs, unit: "ms" },
      { measure: "Viewer: pick a decision, p95", value: percentile(picks, 0.95), unit: "ms" },
      { measure: "Viewer: what-if over its 30,000 gate decisions", value: whatIfMs, unit: "ms" },
    ];
  } finally {
    viewer?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
