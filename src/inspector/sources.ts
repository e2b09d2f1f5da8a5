// A run from a log, from a Pi session or from the running Pi, followed as it grows.
import { existsSync } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Step } from "../events/steps.ts";
import type { Runtime } from "../modules/runtime.ts";
import { audit } from "../reports/audit/audit.ts";
import type { Setup } from "../reports/setup.ts";
import { machinesVersion } from "../runtime/journal.ts";
import { openRecording, type Recording } from "../runtime/recorded.ts";
import { DamageError } from "../store/lines.ts";
import type { LogHeader } from "../store/log-format.ts";
import { findLogs } from "../store/log-reader.ts";
import { isAlive } from "../workspace/processes.ts";
import { runAfter, titleOfLog, titleOfSession } from "./offers.ts";
import { ViewedRun } from "./run.ts";

const KILLED = "This run has ended without closing its log: Pi was killed, or it crashed.";
const POLL_MS = 500;
/** A file is read from its start each time that it has grown, so a long one is read less often. */
const REST_PER_READ = 5;

/** Says after each rest whether the file has grown from `size`, until the signal aborts. */
async function* growthOf(file: string, size: number, signal: AbortSignal): AsyncGenerator<boolean> {
  for (let known = size, rest = POLL_MS; ; ) {
    await sleep(rest, undefined, { signal, ref: false });
    const started = performance.now();
    const now = (await stat(file)).size;
    yield now !== known;
    known = now;
    rest = Math.max(POLL_MS, (performance.now() - started) * REST_PER_READ);
  }
}

function noteFault(run: ViewedRun, { name, message }: Error): void {
  if (name !== "AbortError") (run.replacement ?? run).note(`The file can no longer be followed: ${message}`);
}

/** Whether the Pi that wrote a log still runs. Undefined for a log of an earlier release, or of another machine. */
function writerIsAlive({ writer }: LogHeader): boolean | undefined {
  return writer?.host === hostname() ? isAlive(writer.process) : undefined;
}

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
async function followLog(
  run: ViewedRun,
  file: string,
  header: LogHeader,
  growth: AsyncIterable<boolean>,
): Promise<void> {
  const others = new Set<string>();
  for await (const hasGrown of growth) {
    // Pi may close the log and exit at any moment, so the log is read once more after Pi is seen to be gone.
    const isGone = run.isGoingOn && !writerIsAlive(header);
    if ((hasGrown || isGone) && !(await fill(run, await openRecording(file)))) return;
    if (isGone && !run.ending) run.end(KILLED);
    if (run.ending) run.next = await runAfter(file, header, others);
    if (run.next) return;
  }
}

/** A log, and what is appended to it until `signal` aborts. Throws `DamageError` if the file is no log. */
export async function runOfLog(file: string, signal: AbortSignal, title?: string): Promise<ViewedRun> {
  const { size } = await stat(file);
  const recording = await openRecording(file);
  const { header, config } = recording;
  const run = new ViewedRun(title ?? (await titleOfLog(header)), header.session.file, config);
  const isWritten = writerIsAlive(header);
  run.isGoingOn = isWritten === true;
  if (header.machines !== machinesVersion())
    run.note("Another version of the machines wrote this log. The charts and the what-if are today's.");
  if (!config.telemetry.logProbabilities) run.note("telemetry.logProbabilities was off, so this log holds no answers.");
  if (await fill(run, recording)) {
    if (isWritten === false && !run.ending) run.end(KILLED);
    const growth = growthOf(file, size, signal);
    followLog(run, file, header, growth).catch((error) => noteFault(run, error));
  }
  if (recording.tornLine) run.note(`Line ${recording.tornLine} was cut short when the log was opened.`);
  return run;
}

/** Audits the session into a log that lasts only until it has been read. */
async function runOfAudit(file: string, title: string, { config, host }: Setup): Promise<ViewedRun> {
  const logDir = await mkdtemp(join(tmpdir(), "pi-jev-"));
  try {
    const words = new Map();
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
  const follow = async (): Promise<void> => {
    let edition = 0;
    for await (const hasGrown of growthOf(file, size, signal)) {
      if (!hasGrown) continue;
      run.replacement = await runOfAudit(file, title, setup);
      run.replacement.edition = ++edition;
    }
  };
  follow().catch((error) => noteFault(run, error));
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
  const run = new ViewedRun("This session", host.session.file, recording?.config ?? config);
  run.isGoingOn = true;
  const stopHearing = bus.on("worded", (worded) => run.words.set(worded.about, worded));
  signal.addEventListener("abort", stopHearing);
  if (recording) await fill(run, recording);
  else if (recent.length > 0) {
    run.note("This run has no full log. Of the time before the viewer opened, only the latest decisions are shown.");
    const remembered = recent.flatMap(({ steps }) => steps);
    meanwhile.unshift(...remembered.sort((a, b) => a.seq - b.seq));
  }
  take = (step) => run.add(step);
  for (const step of meanwhile) take(step);
  return run;
}
