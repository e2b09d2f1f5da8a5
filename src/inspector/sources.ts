import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import type { Step } from "../events/steps.ts";
import type { Runtime } from "../modules/runtime.ts";
import { QUESTIONS_VERSION } from "../policy/questions.ts";
import { machinesVersion } from "../runtime/journal.ts";
import { openRecording, type Recording } from "../runtime/recorded.ts";
import { DamageError } from "../store/lines.ts";
import { LOG_FORMAT } from "../store/log-format.ts";
import { Successor, watchFile, writerIsAlive } from "./following.ts";
import { ViewedRun } from "./run.ts";
import { titleOfLog } from "./titles.ts";

const KILLED = "This run has ended without closing its log: Pi was killed, or it crashed.";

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

/** Reads what a log gains, until its run has ended and the next one is found. */
function follow(run: ViewedRun, file: string, size: number, signal: AbortSignal): void {
  const successor = new Successor(file, run.header);
  watchFile(run, { file, size, signal }, async (hasGrown) => {
    // Pi may close the log and exit at any moment, so the log is read once more after Pi is seen to be gone.
    const isGone = run.isGoingOn && !writerIsAlive(run.header);
    if ((hasGrown || isGone) && !(await fill(run, await openRecording(file)))) return false;
    if (isGone && !run.ending) run.end(KILLED);
    if (run.ending) run.next = await successor.find();
    return !run.next;
  });
}

/** A log, and what is appended to it until `signal` aborts. Throws `DamageError` if the file is no log. */
export async function runOfLog(file: string, signal: AbortSignal, title?: string): Promise<ViewedRun> {
  const { size } = await stat(file);
  const recording = await openRecording(file);
  const run = new ViewedRun(title ?? (await titleOfLog(recording.header)), recording.header, recording.config);
  const isAlive = writerIsAlive(run.header);
  run.isGoingOn = isAlive === true;
  if (recording.header.machines !== machinesVersion())
    run.note("Another version of the machines wrote this log. The charts and the what-if are today's.");
  if (!recording.config.telemetry.logProbabilities)
    run.note("telemetry.logProbabilities was off, so this log holds no answers.");
  if (await fill(run, recording)) {
    if (isAlive === false && !run.ending) run.end(KILLED);
    follow(run, file, size, signal);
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
  run.isGoingOn = true;
  signal.addEventListener(
    "abort",
    bus.on("worded", (worded) => run.words.set(worded.about, worded)),
  );
  if (recording) await fill(run, recording);
  else if (recent.length > 0) {
    run.note("This run has no full log. Of the time before the viewer opened, only the latest decisions are shown.");
    meanwhile.unshift(...recent.flatMap(({ steps }) => steps).sort((a, b) => a.seq - b.seq));
  }
  take = (step) => run.add(step);
  for (const step of meanwhile) take(step);
  return run;
}
