// The `pi-jev` command of a checkout, in a process of its own, and the sessions that it is given.
import { spawnSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { findLogs } from "../../src/store/log-reader.ts";
import { longRecording } from "../../test/support/sessions.ts";
import { DATA } from "../measure.ts";

const REPORT_PEAK = `data:text/javascript,import{isMainThread}from"node:worker_threads";isMainThread&&process.on("exit",()=>console.error(process.resourceUsage().maxRSS))`;

export interface Ran {
  seconds: number;
  peakMegabytes: number;
  report: Record<string, number>;
}

/** Runs it with `--json`, no provider and an empty home folder. Throws unless it exits with 0. */
export function runCommand(checkout: string, home: string, args: string[]): Ran {
  const started = performance.now();
  const argv = ["--import", REPORT_PEAK, join(checkout, "bin/pi-jev.mjs"), ...args, "--json"];
  const options = { env: { HOME: home }, cwd: home, encoding: "utf8", maxBuffer: 2 ** 28 } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, argv, options);
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(`pi-jev ${args[0]} failed: ${stderr}`);
  return { seconds, peakMegabytes: Number(stderr.trim().split("\n").at(-1)) / 1024, report: JSON.parse(stdout) };
}

/** The public `real-work` or, without the data, a made-up session that is written into `folder`. */
export async function sessionFiles(folder: string): Promise<string[]> {
  if (DATA) return findLogs(join(DATA, "real-work"));
  const file = join(folder, "made-up.jsonl");
  writeFileSync(file, longRecording(200).text());
  return [file];
}

/** Fills a new folder with so many copies of the files, and returns it. */
export function copied(files: readonly string[], copies: number, folder: string): string {
  for (let copy = 0; copy < copies; copy++) {
    mkdirSync(join(folder, String(copy)), { recursive: true });
    for (const file of files) {
      const target = join(folder, String(copy), basename(file));
      copyFileSync(file, target);
      // An audit reads an exact copy only once.
      appendFileSync(target, "\n".repeat(copy));
    }
  }
  return folder;
}
