import { counted } from "../events/text.ts";
import { openRecording, type Recording } from "../runtime/recorded.ts";
import { withoutDuplicates } from "../store/duplicates.ts";
import { DamageError, whyUnread } from "../store/lines.ts";
import type { LogHeader } from "../store/log-format.ts";
import { findLogs, NotALogError } from "../store/log-reader.ts";

export interface Problems {
  /** What was skipped or cut short. */
  notes: string[];
  /** The files that could not be read to the end. */
  errors: string[];
}

/** Undefined if the file is no log. */
export async function headerOfLog(file: string): Promise<LogHeader | undefined> {
  const recording = await openRecording(file).catch(() => undefined);
  await recording?.close?.();
  return recording?.header;
}

/** The session that a log is an audit of, and when that audit was made. Undefined for any other file. */
async function auditIn(file: string): Promise<{ session: string; at: number } | undefined> {
  const { header, steps, close } = await openRecording(file);
  try {
    for await (const { played } of steps) return played && { session: JSON.stringify(header.session), at: header.at };
    return undefined;
  } finally {
    await close?.();
  }
}

/** Of several audits of one session only the latest counts. */
async function withoutOutdatedAudits(files: readonly string[]): Promise<string[]> {
  const latest = new Map<string, { file: string; at: number }>();
  for (const file of files) {
    const { session = file, at = 0 } = (await auditIn(file).catch(() => undefined)) ?? {};
    if (at > (latest.get(session)?.at ?? -1)) latest.set(session, { file, at });
  }
  const kept = new Set([...latest.values()].map(({ file }) => file));
  return files.filter((file) => kept.has(file));
}

/** The JSON Lines files in these files and folders, each once. */
export async function distinctFilesAt(paths: readonly string[]): Promise<string[]> {
  const found = await Promise.all(paths.map(findLogs));
  return withoutDuplicates(found.flat());
}

/** Visits each log in the files and folders once. A damaged one is reported and does not stop the others. */
export async function forEachLog(
  paths: readonly string[],
  problems: Problems,
  visit: (recording: Recording, file: string) => Promise<void>,
): Promise<void> {
  const distinct = await distinctFilesAt(paths);
  const files = await withoutOutdatedAudits(distinct);
  const outdated = distinct.length - files.length;
  if (outdated > 0)
    problems.notes.push(`Left out ${counted(outdated, "log")} of which a later audit covers the same session.`);
  for (const file of files) {
    try {
      const recording = await openRecording(file);
      await visit(recording, file).finally(() => recording.close?.());
      if (recording.tornLine)
        problems.notes.push(`${file}:${recording.tornLine}: the last line was cut short, and is left out.`);
    } catch (error) {
      const isBystander = error instanceof NotALogError && !paths.includes(file);
      problems[isBystander ? "notes" : "errors"].push(whyUnread(file, error));
    }
  }
}

export function requireLogs(paths: readonly string[], { logs, errors }: Problems & { logs: number }): void {
  if (logs + errors.length === 0)
    errors.push(`${paths.join(", ")}: no pi-jev log is there. None is written while telemetry.enabled is false.`);
}

export function requireAnswers({ config }: Recording, file: string): void {
  if (config.telemetry.logProbabilities) return;
  throw new DamageError(
    `${file}: written with telemetry.logProbabilities off, so it holds no answers and cannot replay.`,
  );
}
