// The logs that one viewer offers, and a Pi session made into one.
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Topics } from "../events/bus.ts";
import { headerOfLog } from "../evidence/logs.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Setup } from "../reports/setup.ts";
import { findLogs } from "../store/log-reader.ts";
import { watchFile } from "./following.ts";
import type { ViewedRun } from "./run.ts";
import { runOfLog } from "./sources.ts";
import { type Offered, titleOfLog, titleOfSession } from "./titles.ts";

export interface Offer {
  /** The one that was written to last comes first. */
  logs: Offered[];
  /** How many older files are left out. */
  older: number;
}

async function titleOfLogFile(file: string): Promise<string | undefined> {
  const header = await headerOfLog(file);
  return header && titleOfLog(header);
}

/** The file itself, or the logs in a folder, or else its Pi sessions. */
export async function offeredAt(path: string): Promise<Offer> {
  const files = await findLogs(path);
  if (files[0] === path) {
    const title = (await titleOfLogFile(path)) ?? path;
    return { logs: [{ file: path, title }], older: 0 };
  }
  const dated = await Promise.all(
    files.map(async (file) => ({ file, at: (await stat(file).catch(() => undefined))?.mtimeMs ?? 0 })),
  );
  const newest = dated.reverse().sort((a, b) => b.at - a.at);
  const logs: Offered[] = [];
  for (const titleOfFile of [titleOfLogFile, titleOfSession]) {
    for (const [at, { file }] of newest.entries()) {
      if (logs.length === LIMITS.viewerLogs) return { logs, older: newest.length - at };
      const title = await titleOfFile(file);
      if (title !== undefined) logs.push({ file, title });
    }
    if (logs.length > 0) break;
  }
  return { logs, older: 0 };
}

/** Audits the session into a log that lasts only until it has been read. */
async function runOfAudit(file: string, title: string, { config, host }: Setup): Promise<ViewedRun> {
  const { audit } = await import("../reports/audit/audit.ts");
  const logDir = await mkdtemp(join(tmpdir(), "pi-jev-"));
  try {
    const words = new Map<string, Topics["worded"]>();
    const { skipped } = await audit([file], { config, host, logDir, onWords: (said) => words.set(said.about, said) });
    const [log] = await findLogs(logDir);
    if (!log) throw new Error(skipped[0] ?? `${file}: this session holds nothing to decide.`);
    const run = await runOfLog(log, AbortSignal.abort(), title);
    run.words = words;
    run.note("This is an audit of a Pi session: what pi-jev would have done, by local rules only.");
    for (const text of skipped) run.note(text);
    return run;
  } finally {
    await rm(logDir, { recursive: true, force: true });
  }
}

/** A session is audited again whenever it has grown. */
export async function runOfFile(file: string, setup: Setup, signal: AbortSignal): Promise<ViewedRun> {
  const title = await titleOfSession(file);
  if (!title) return runOfLog(file, signal);
  const { size } = await stat(file);
  const run = await runOfAudit(file, title, setup);
  watchFile(run, { file, size, signal }, async (hasGrown) => {
    if (hasGrown) run.replacement = await runOfAudit(file, title, setup);
    return true;
  });
  return run;
}
