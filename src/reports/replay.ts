import { counted } from "../events/text.ts";
import { hasChanged } from "../evidence/changes.ts";
import { forEachLog, type Problems, requireAnswers, requireLogs } from "../evidence/logs.ts";
import { redecide } from "../evidence/redecide.ts";
import { LIMITS } from "../policy/limits.ts";
import { machinesVersion } from "../runtime/journal.ts";
import type { Recording } from "../runtime/recorded.ts";
import { replay } from "../runtime/replay.ts";
import type { Report } from "./parts.ts";

/** Where a step came to rest and what it emitted, or why it could not be taken. */
interface Outcome {
  state?: unknown;
  effects?: unknown;
  error?: string;
}

interface Divergence {
  file: string;
  seq: number;
  actor: string;
  logged: Outcome;
  replayed: Outcome;
}

/** What was read, and how the cases that were decided again compare by verdict. */
export type Comparison = Problems &
  Record<"logs" | "events" | "otherVersions" | "same" | "changed" | "undetermined", number>;

export interface ReplayReport extends Comparison {
  divergences: number;
  /** The first hundred. */
  diverged: Divergence[];
}

export function nothingCompared(): Comparison {
  return { logs: 0, events: 0, otherVersions: 0, same: 0, changed: 0, undetermined: 0, notes: [], errors: [] };
}

async function compareByStep(recording: Recording, file: string, report: ReplayReport): Promise<void> {
  for await (const { step, diverged } of replay(recording)) {
    report.events++;
    if (!diverged || ++report.divergences > LIMITS.reportedDivergences) continue;
    const { seq, actor, state, effects } = step;
    report.diverged.push({ file, seq, actor, logged: { state, effects }, replayed: diverged });
  }
}

async function compareByVerdict(recording: Recording, report: ReplayReport): Promise<void> {
  report.otherVersions++;
  for await (const { before, after } of redecide(recording, { onStep: () => report.events++ })) {
    if (!after) report.undetermined++;
    else report[hasChanged(before, after) ? "changed" : "same"]++;
  }
}

/** Replays logs, and folders of them. A damaged log is reported and does not stop the others. */
export async function replayLogs(paths: readonly string[]): Promise<ReplayReport> {
  const report: ReplayReport = { ...nothingCompared(), divergences: 0, diverged: [] };
  await forEachLog(paths, report, (recording, file) => {
    requireAnswers(recording, file);
    report.logs++;
    const isSameVersion = recording.header.machines === machinesVersion();
    return isSameVersion ? compareByStep(recording, file, report) : compareByVerdict(recording, report);
  });
  requireLogs(paths, report);
  return report;
}

function differences({ logged, replayed }: Divergence): string[] {
  if (replayed.error !== undefined) return [`It could not be replayed: ${replayed.error}`];
  return (["state", "effects"] as const).flatMap((field) => {
    const [before, after] = [JSON.stringify(logged[field]), JSON.stringify(replayed[field])];
    return before === after ? [] : [`Logged ${field}: ${before}`, `Replayed ${field}: ${after}`];
  });
}

export function replayReport(report: ReplayReport): Report {
  const { logs, events, divergences, diverged, otherVersions, same, changed, undetermined } = report;
  return {
    name: "replay",
    headline: [
      logs > 0 &&
        `Replayed ${counted(events, "event")} from ${counted(logs, "log")}: ${counted(divergences, "divergence")}.`,
      otherVersions > 0 &&
        `${counted(otherVersions, "log")} of another machine version compared by verdict: ${same} same, ${changed} changed, ${undetermined} undetermined.`,
    ],
    problems: report,
    next: [
      divergences > 0
        ? { what: "Look at the decisions around a divergence", command: "pi-jev inspect LOG" }
        : logs > 0 && { what: "Ask what another config would do", command: "pi-jev replay LOG --set KEY=VALUE" },
    ],
    parts: diverged.map((each) => ({
      title: `${each.file}: seq ${each.seq} (${each.actor}) diverges`,
      text: differences(each),
    })),
  };
}
