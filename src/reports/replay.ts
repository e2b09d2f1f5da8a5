import { LIMITS } from "../policy/limits.ts";
import { machinesVersion } from "../runtime/journal.ts";
import { openRecording, type Recording } from "../runtime/recorded.ts";
import { redecide } from "../runtime/redecide.ts";
import { type Replayed, replay } from "../runtime/replay.ts";
import { DamageError } from "../store/lines.ts";
import { findLogs, NotALogError } from "../store/log-reader.ts";
import { counted } from "./text.ts";

export interface Divergence {
  file: string;
  seq: number;
  actor: string;
  logged: unknown;
  replayed: unknown;
}

export interface ReplayReport {
  logs: number;
  events: number;
  divergences: number;
  /** The first hundred. */
  diverged: Divergence[];
  /** The logs of other machine versions, and how their cases compare by verdict. */
  otherVersions: number;
  same: number;
  changed: number;
  undetermined: number;
  /** What was skipped or cut short. */
  notes: string[];
  /** The logs that could not be read to the end. */
  errors: string[];
}

function record(report: ReplayReport, file: string, { step, diverged }: Replayed): void {
  report.events++;
  if (!diverged || ++report.divergences > LIMITS.reportedDivergences) return;
  const { seq, actor, state, effects } = step;
  report.diverged.push({ file, seq, actor, logged: { state, effects }, replayed: diverged });
}

async function compareByVerdict(recording: Recording, report: ReplayReport): Promise<void> {
  report.otherVersions++;
  for await (const { before, after } of redecide(recording, { onStep: () => report.events++ })) {
    if (!after) report.undetermined++;
    else report[after.verdict.outcome === before.verdict.outcome ? "same" : "changed"]++;
  }
}

async function replayFile(file: string, report: ReplayReport): Promise<void> {
  const recording = await openRecording(file);
  if (!recording.config.telemetry.logProbabilities) {
    throw new DamageError(
      `${file}: written with telemetry.logProbabilities off, so it holds no answers and cannot replay.`,
    );
  }
  report.logs++;
  if (recording.header.machines !== machinesVersion()) await compareByVerdict(recording, report);
  else for await (const replayed of replay(recording)) record(report, file, replayed);
  if (recording.tornLine)
    report.notes.push(`${file}:${recording.tornLine}: the last line was cut short, and is left out.`);
}

/** Replays logs, and folders of them. A damaged log is reported and does not stop the others. */
export async function replayLogs(paths: readonly string[]): Promise<ReplayReport> {
  const counts = { logs: 0, events: 0, divergences: 0, otherVersions: 0, same: 0, changed: 0, undetermined: 0 };
  const report: ReplayReport = { ...counts, diverged: [], notes: [], errors: [] };
  for (const path of paths) {
    for (const file of await findLogs(path)) {
      await replayFile(file, report).catch((error) => {
        if (!(error instanceof DamageError)) throw error;
        report[error instanceof NotALogError && file !== path ? "notes" : "errors"].push(error.message);
      });
    }
  }
  if (report.logs + report.errors.length === 0) {
    report.errors.push(
      `${paths.join(", ")}: no pi-jev log is there. None is written while telemetry.enabled is false.`,
    );
  }
  return report;
}

export function replayLines(report: ReplayReport): string[] {
  const { logs, events, divergences, diverged, otherVersions, same, changed, undetermined } = report;
  return [
    ...diverged.flatMap(({ file, seq, actor, logged, replayed }) => [
      `${file}: seq ${seq} (${actor}) diverges`,
      `  logged    ${JSON.stringify(logged)}`,
      `  replayed  ${JSON.stringify(replayed)}`,
    ]),
    ...(logs > 0
      ? [`Replayed ${counted(events, "event")} from ${counted(logs, "log")}: ${counted(divergences, "divergence")}.`]
      : []),
    ...(otherVersions > 0
      ? [
          `${counted(otherVersions, "log")} of another machine version compared by verdict: ${same} same, ${changed} changed, ${undetermined} undetermined.`,
        ]
      : []),
  ];
}
