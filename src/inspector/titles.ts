import { basename, dirname } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import type { LogHeader } from "../store/log-format.ts";
import { openSession, type SessionHeader } from "../store/session-file.ts";

export interface Offered {
  file: string;
  title: string;
}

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
  const project = session ? basename(session.cwd) : /^--(.+)--$/.exec(basename(dirname(file)))?.[1];
  return titleOf(id, at, project);
}

/** Undefined if the file is no Pi session. */
export async function titleOfSession(file: string): Promise<string | undefined> {
  const session = await headerOfSession(file);
  return session && titleOf(session.id, session.at, basename(session.cwd));
}
