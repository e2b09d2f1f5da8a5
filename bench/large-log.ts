// The pool's two tasks on a 4 MB JSON log, in this thread and in CPU time, against those of the first release.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { RedactionSpec } from "../src/workers/redact/redactor.ts";
import type { Survey } from "../src/workers/scan.ts";
import { runTask } from "../src/workers/tasks.ts";
import { percentile, type Row } from "./measure.ts";
import { jsonLog } from "./rig/json-log.ts";
import { RELEASE, release } from "./rig/release.ts";

const LOG_CHARS = 4_000_000;
/** What Pi keeps of a command's output. */
const TAIL_CHARS = 50 * 1024;
const ROUNDS = 7;
const ENDS = { headLines: 20, tailLines: 40 };
const SPEC: RedactionSpec = { strict: false, custom: [], installKey: "bench", exact: [], home: "/home/user" };

interface Output {
  text: string;
  external: boolean;
  fullOutputPath?: string;
}

function cutByPi(log: string, folder: string): Output {
  const fullOutputPath = join(folder, "pi-bash-0123456789abcdef.log");
  writeFileSync(fullOutputPath, log);
  const tail = log.slice(log.indexOf("\n", log.length - TAIL_CHARS) + 1);
  return { text: `${tail}\n[Showing the last lines. Full output: ${fullOutputPath}]`, external: false, fullOutputPath };
}

/** What a live shield and live trimming ask of the pool. Each task gets its own copy of the input, as a thread does. */
function millisecondsFor(run: typeof runTask, { text, external, fullOutputPath }: Output): number {
  const masks = ["credentials"];
  const scanning = { parts: { texts: [text] }, failedCommand: false, external, source: { fullOutputPath } };
  const trimming = { text, fullOutputPath, keep: [], masks, path: "saved.txt", ...ENDS };
  const before = process.threadCpuUsage();
  const surveyInput = structuredClone({ ...scanning, recover: ENDS, maskAhead: masks, spec: SPEC });
  const { known } = run({ name: "survey", input: surveyInput }) as Survey;
  run({ name: "trim", input: structuredClone({ ...trimming, known, spec: SPEC }) });
  const { user, system } = process.threadCpuUsage(before);
  return (user + system) / 1000;
}

export async function run(): Promise<Row[]> {
  const released: typeof runTask = (await import(pathToFileURL(join(release(), "src/workers/tasks.ts")).href)).runTask;
  const folder = mkdtempSync(join(tmpdir(), "pi-jev-bench-"));
  const arrivals: Record<string, (log: string) => Output> = {
    "from a command, cut by Pi": (log) => cutByPi(log, folder),
    "from another tool, whole": (log) => ({ text: log, external: true }),
  };
  let seed = 0;
  const rows = Object.entries(arrivals).flatMap(([how, outputOf]) => {
    // Each round has a new log, so that nothing is remembered from the last.
    const rounds = Array.from({ length: ROUNDS }, () => {
      const output = outputOf(jsonLog(LOG_CHARS, seed++));
      return { before: millisecondsFor(released, output), now: millisecondsFor(runTask, output) };
    });
    const median = (side: "before" | "now"): number =>
      percentile(
        rounds.map((round) => round[side]),
        0.5,
      );
    return [
      { measure: `scanning and trimming a 4 MB JSON log ${how}`, value: median("now"), unit: "ms" },
      { measure: `${RELEASE}'s time over that`, value: median("before") / median("now"), unit: "×" },
    ];
  });
  rmSync(folder, { recursive: true });
  return rows;
}
