import { openRecording, type Recording } from "../runtime/recorded.ts";
import { DamageError, whyUnread } from "../store/lines.ts";
import { findLogs, NotALogError } from "../store/log-reader.ts";

export interface Problems {
  /** What was skipped or cut short. */
  notes: string[];
  /** The files that could not be read to the end. */
  errors: string[];
}

/** Visits each log in the files and folders once. A damaged one is reported and does not stop the others. */
export async function forEachLog(
  paths: readonly string[],
  problems: Problems,
  visit: (recording: Recording, file: string) => Promise<void>,
): Promise<void> {
  for (const path of paths) {
    for (const file of await findLogs(path)) {
      try {
        const recording = await openRecording(file);
        await visit(recording, file).finally(() => recording.close?.());
        if (recording.tornLine)
          problems.notes.push(`${file}:${recording.tornLine}: the last line was cut short, and is left out.`);
      } catch (error) {
        problems[error instanceof NotALogError && file !== path ? "notes" : "errors"].push(whyUnread(file, error));
      }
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
