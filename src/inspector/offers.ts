// The logs or sessions that one viewer offers, each with a title.
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { headerOfLog } from "../evidence/logs.ts";
import { LIMITS } from "../policy/limits.ts";
import { LOG_FILE, type LogHeader } from "../store/log-format.ts";
import { findLogs } from "../store/log-reader.ts";
import { openSession, type SessionHeader } from "../store/session-file.ts";
import type { Offered } from "./run.ts";

async function headerOfSession(file: string): Promise<SessionHeader | undefined> {
  const session = await openSession(file, LIMITS.sessionLineChars).catch(() => undefined);
  // A generator that has not started would not close its file.
  await session?.entries.next().catch(() => undefined);
  await session?.entries.return(undefined);
  return session?.header;
}

/** Such as `Session 4f9c21ab in shop, 2026-03-01 09:30 UTC`. Pi's ids begin with the time, so their end tells them apart. */
function titleOf(id: string, at: number, project: string | undefined): string {
  const name = project ? `${id.slice(-8)} in ${project}` : id.slice(-8);
  const time = new Date(at).toJSON()?.slice(0, 16).replace("T", " ");
  return time ? `Session ${name}, ${time} UTC` : `Session ${name}`;
}

/** Where the session's file is gone, Pi's name for its folder still tells the project. */
export async function titleOfLog({ at, session: { id, file = "" } }: LogHeader): Promise<string> {
  const session = await headerOfSession(file);
  const folder = basename(dirname(file));
  const project = session ? basename(session.cwd) : /^--(.+)--$/.exec(folder)?.[1];
  return titleOf(id, at, project);
}

/** Undefined if the file is no Pi session. */
export async function titleOfSession(file: string): Promise<string | undefined> {
  const session = await headerOfSession(file);
  return session && titleOf(session.id, session.at, basename(session.cwd));
}

async function titleOfLogFile(file: string): Promise<string | undefined> {
  const header = await headerOfLog(file);
  return header && titleOfLog(header);
}

/** The file itself, or the logs in a folder, or else its Pi sessions, the latest first. `older` counts those left out. */
export async function offeredAt(path: string): Promise<{ logs: Offered[]; older: number }> {
  const files = await findLogs(path);
  if (files[0] === path) return { logs: [{ file: path, title: (await titleOfLogFile(path)) ?? path }], older: 0 };
  const dated = [];
  for (const file of files.reverse()) {
    const info = await stat(file).catch(() => undefined);
    dated.push({ file, at: info?.mtimeMs ?? 0 });
  }
  dated.sort((a, b) => b.at - a.at);
  const logs: Offered[] = [];
  for (const titleOfFile of [titleOfLogFile, titleOfSession]) {
    for (const [at, { file }] of dated.entries()) {
      if (logs.length === LIMITS.viewerLogs) return { logs, older: dated.length - at };
      const title = await titleOfFile(file);
      if (title !== undefined) logs.push({ file, title });
    }
    if (logs.length > 0) break;
  }
  return { logs, older: 0 };
}

/** The run that comes after one that has ended: that of the same Pi, or of the same session. `seen` grows by the others. */
export async function runAfter(
  ended: string,
  { writer, session }: LogHeader,
  seen: Set<string>,
): Promise<Offered | undefined> {
  const folder = dirname(ended);
  for (const name of (await readdir(folder)).sort()) {
    // A log's name begins with its time.
    if (!LOG_FILE.test(name) || name <= basename(ended) || seen.has(name)) continue;
    const file = join(folder, name);
    const header = await headerOfLog(file);
    if (!header) continue;
    if (header.session.id === session.id || header.writer?.process === writer?.process)
      return { file, title: await titleOfLog(header) };
    seen.add(name);
  }
  return undefined;
}
