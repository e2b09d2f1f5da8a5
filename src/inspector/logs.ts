// The logs that one viewer offers, and a Pi session made into one.
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import type { Setup } from "../reports/setup.ts";
import { openRecording } from "../runtime/recorded.ts";
import { findLogs } from "../store/log-reader.ts";
import { openSession } from "../store/session-file.ts";
import type { ViewedRun } from "./run.ts";
import { runOfLog, titleOf } from "./sources.ts";

export interface Offered {
  file: string;
  title: string;
}

async function titleOfLog(file: string): Promise<string | undefined> {
  const recording = await openRecording(file).catch(() => undefined);
  return recording && titleOf(recording.header);
}

async function titleOfSession(file: string): Promise<string | undefined> {
  const session = await openSession(file, LIMITS.sessionLineChars).catch(() => undefined);
  await session?.entries.return(undefined);
  return session && titleOf({ at: session.header.at, session: session.header });
}

/** The file itself, or the logs in a folder, or else its Pi sessions, the one that was written to last first. */
export async function offeredAt(path: string): Promise<Offered[]> {
  const files = await findLogs(path);
  if (files[0] === path) return [{ file: path, title: path }];
  const dated = await Promise.all(
    files.map(async (file) => ({ file, at: (await stat(file).catch(() => undefined))?.mtimeMs ?? 0 })),
  );
  const newest = dated.reverse().sort((a, b) => b.at - a.at);
  const offered: Offered[] = [];
  for (const titleOfFile of [titleOfLog, titleOfSession]) {
    for (const { file } of newest) {
      const title = await titleOfFile(file);
      if (title !== undefined && offered.push({ file, title }) === LIMITS.viewerLogs) break;
    }
    if (offered.length > 0) break;
  }
  return offered;
}

/** Audits the session into a log that lasts only until it has been read. */
async function runOfAudit(file: string, title: string, { config, host }: Setup): Promise<ViewedRun> {
  const { audit } = await import("../reports/audit/audit.ts");
  const logDir = await mkdtemp(join(tmpdir(), "pi-jev-"));
  try {
    const { skipped } = await audit([file], { config, host, logDir });
    const [log] = await findLogs(logDir);
    if (!log) throw new Error(skipped[0] ?? `${file}: this session holds nothing to decide.`);
    const run = await runOfLog(log, AbortSignal.abort(), title);
    run.note("This is an audit of a Pi session: what pi-jev would have done, by local rules only.");
    for (const text of skipped) run.note(text);
    return run;
  } finally {
    await rm(logDir, { recursive: true, force: true });
  }
}

export async function runOfFile(file: string, setup: Setup, signal: AbortSignal): Promise<ViewedRun> {
  const title = await titleOfSession(file);
  return title ? runOfAudit(file, title, setup) : runOfLog(file, signal);
}
