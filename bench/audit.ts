// The audit's time and peak memory at one and ten times the input, each in a process of its own.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { longRecording } from "../test/support/sessions.ts";
import { DATA, type Row } from "./measure.ts";

const BIN = fileURLToPath(new URL("../bin/pi-jev.mjs", import.meta.url));
const REPORT_PEAK = `data:text/javascript,import{isMainThread}from"node:worker_threads";isMainThread&&process.on("exit",()=>console.error(process.resourceUsage().maxRSS))`;

function workload(): string[] {
  if (!DATA) return [longRecording(200).text()];
  const folder = join(DATA, "pi-sessions");
  return readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
}

function measure(sessions: string[], copies: number): { seconds: number; megabytes: number } {
  const home = mkdtempSync(join(tmpdir(), "pi-jev-bench-"));
  try {
    for (let copy = 0; copy < copies; copy++)
      for (const [at, text] of sessions.entries()) writeFileSync(join(home, `${copy}-${at}.jsonl`), text);
    const started = performance.now();
    const args = ["--import", REPORT_PEAK, BIN, "audit", home, "--json"];
    const { status, stderr } = spawnSync(process.execPath, args, { env: { HOME: home }, encoding: "utf8" });
    if (status !== 0) throw new Error(`the audit failed: ${stderr}`);
    return {
      seconds: (performance.now() - started) / 1000,
      megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024,
    };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

export async function run(): Promise<Row[]> {
  const sessions = workload();
  const [once, tenfold] = [measure(sessions, 1), measure(sessions, 10)];
  const [time, memory] = [tenfold.seconds / once.seconds, tenfold.megabytes / once.megabytes];
  return [
    { measure: "Audit, time", value: once.seconds, unit: "s", target: "under 10", met: once.seconds < 10 },
    { measure: "Audit, time at ten times the input", value: time, unit: "x", target: "at most 12", met: time <= 12 },
    { measure: "Audit, peak memory", value: once.megabytes, unit: "MB" },
    {
      measure: "Audit, peak memory at ten times the input",
      value: memory,
      unit: "x",
      target: "at most 1.5",
      met: memory <= 1.5,
    },
  ];
}
