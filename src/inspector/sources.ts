import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Step } from "../events/steps.ts";
import type { Runtime } from "../modules/runtime.ts";
import { QUESTIONS_VERSION } from "../policy/questions.ts";
import { machinesVersion } from "../runtime/journal.ts";
import { openRecording, type Recording } from "../runtime/recorded.ts";
import { DamageError } from "../store/lines.ts";
import { LOG_FORMAT } from "../store/log-format.ts";
import { ViewedRun } from "./run.ts";

const POLL_MS = 500;
/** A log is read from its start each time that it has grown, so a long one is read less often. */
const REST_PER_READ = 5;

/** False when there is no use in reading this log again. What came before any damage is kept. */
async function fill(run: ViewedRun, recording: Recording): Promise<boolean> {
  run.where = recording.where ?? run.where;
  try {
    for await (const step of recording.steps) if (!run.add(step)) return false;
    return true;
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    run.note(`${error.message} Nothing after it is shown.`);
    return false;
  }
}

async function follow(run: ViewedRun, file: string, knownSize: number, signal: AbortSignal): Promise<void> {
  for (let [size, rest] = [knownSize, POLL_MS]; ; ) {
    await sleep(rest, undefined, { signal, ref: false });
    const started = performance.now();
    const now = (await stat(file)).size;
    if (now !== size && !(await fill(run, await openRecording(file)))) return;
    [size, rest] = [now, Math.max(POLL_MS, (performance.now() - started) * REST_PER_READ)];
  }
}

/** Such as `Session 4f9c21ab, 2026-03-01 09:30 UTC`. Pi's ids begin with the time, so their end tells them apart. */
export function titleOf({ at, session }: { at: number; session: { id: string } }): string {
  const time = new Date(at).toJSON()?.slice(0, 16).replace("T", " ");
  return `Session ${session.id.slice(-8)}${time ? `, ${time} UTC` : ""}`;
}

/** A log, and what is appended to it until `signal` aborts. Throws `DamageError` if the file is no log. */
export async function runOfLog(file: string, signal: AbortSignal, title?: string): Promise<ViewedRun> {
  const { size } = await stat(file);
  const recording = await openRecording(file);
  const run = new ViewedRun(title ?? titleOf(recording.header), recording.header, recording.config);
  if (recording.header.machines !== machinesVersion())
    run.note("Another version of the machines wrote this log. The charts and the what-if are today's.");
  if (!recording.config.telemetry.logProbabilities)
    run.note("telemetry.logProbabilities was off, so this log holds no answers.");
  if (await fill(run, recording)) {
    follow(run, file, size, signal).catch((error) => {
      if (!signal.aborted) run.note(`The log can no longer be followed: ${error.message}`);
    });
  }
  if (recording.tornLine) run.note(`Line ${recording.tornLine} was cut short when the log was opened.`);
  return run;
}

/** The running session: what it has logged or still remembers, then each step from its bus until `signal` aborts. */
export async function runOfSession(
  { bus, log, host, config, recent }: Runtime,
  signal: AbortSignal,
): Promise<ViewedRun> {
  const meanwhile: Step[] = [];
  let take = (step: Step): unknown => meanwhile.push(step);
  const unsubscribe = bus.on("step", (step) => take(step));
  signal.addEventListener("abort", unsubscribe);

  const logged = log && config.telemetry.logProbabilities && existsSync(log.file);
  const recording = logged ? await openRecording(log.file) : undefined;
  const versions = { format: LOG_FORMAT, machines: machinesVersion(), questions: QUESTIONS_VERSION };
  const header = { log: "pi-jev" as const, at: Date.now(), session: host.session, config, ...versions };
  const run = new ViewedRun("This session", header, recording?.config ?? config);
  if (recording) await fill(run, recording);
  else if (recent.length > 0) {
    run.note("This run has no full log. Of the time before the viewer opened, only the latest decisions are shown.");
    meanwhile.unshift(...recent.flatMap(({ steps }) => steps).sort((a, b) => a.seq - b.seq));
  }
  take = (step) => run.add(step);
  for (const step of meanwhile) take(step);
  return run;
}
