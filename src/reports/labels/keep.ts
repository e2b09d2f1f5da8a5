// Finding a decision by its id, and keeping a label with it.

import { basename } from "node:path";
import type { Decision } from "../../events/steps.ts";
import { idOf, runOf } from "../../evidence/ids.ts";
import { headerOfLog } from "../../evidence/logs.ts";
import { type Case, dialogLabel, type Label, type Run, readLabelledRuns, readRun } from "../../evidence/runs.ts";
import { answersOf } from "../../evidence/truth.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { valueAt } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { QUESTIONS_VERSION } from "../../policy/questions.ts";
import { SESSION } from "../../runtime/actors.ts";
import { withoutAnswers } from "../../runtime/journal.ts";
import { openRecording } from "../../runtime/recorded.ts";
import { appendLabel, labelsFile } from "../../store/labels.ts";
import { LOG_FILE } from "../../store/log-format.ts";
import { findLogs } from "../../store/log-reader.ts";
import { Excerpts } from "../excerpts.ts";

/** A case, and what a label must remember of its run. */
export interface CaseInRun {
  run: Pick<Run, "name" | "session" | "questions">;
  each: Omit<Case, "labels">;
}

type Note = { note?: string };

export const NO_LOG: string = "Labels need the event log, and telemetry.enabled is false.";

/** The user's own logs, the newest first. */
export async function ownLogs({ folders }: Runtime): Promise<string[]> {
  const files = await findLogs(folders.log).catch(() => []);
  return files.filter((file) => LOG_FILE.test(basename(file))).reverse();
}

const runIn = async (file: string): Promise<Run> => readRun(await openRecording(file), file);

async function runsNamed(start: string, runtime: Runtime): Promise<Run[]> {
  const files = (await ownLogs(runtime)).filter((file) => runOf(file).startsWith(start));
  if (files.length > 0) return Promise.all(files.slice(0, 2).map(runIn));
  const stored = await readLabelledRuns(labelsFile(runtime.folders.root), { notes: [], errors: [] });
  return [...stored.values()].filter(({ name }) => name.startsWith(start));
}

/** Throws, with a message for the user, unless the id names one decision. */
export async function findDecision(id: { run: string | undefined; seq: number }, runtime: Runtime): Promise<CaseInRun> {
  if (!runtime.log) throw new Error(NO_LOG);
  const [run, other] = await runsNamed(id.run ?? runOf(runtime.log.file), runtime);
  if (other) throw new Error(`more than one run starts with ${id.run}. Give more of its name.`);
  const each = run?.cases.find((one) => one.id === id.seq);
  if (run && each) return { run, each };
  throw new Error(
    id.run === undefined
      ? `there is no decision ${id.seq} in this run. /jev trace lists them.`
      : `there is no decision ${idOf(id.run, id.seq)}. Its log may be past retention.`,
  );
}

function keep({ run, each }: CaseInRun, label: Label & Note, runtime: Runtime): void {
  const { module } = each.verdict;
  const { logProbabilities } = each.config.telemetry;
  const steps = each.steps.map(({ sent: _, ...step }) => step);
  appendLabel(runtime.folders.root, {
    ...label,
    run: run.name,
    decision: each.id,
    session: run.session,
    questions: run.questions,
    config: { telemetry: { logProbabilities }, modules: { [module]: valueAt(each.config, ["modules", module]) } },
    steps: logProbabilities ? steps : JSON.parse(JSON.stringify(steps, withoutAnswers)),
  });
}

/** Keeps the user's word and logs it. Throws, and keeps nothing, if it does not fit the decision. */
export async function labelDecision(
  found: CaseInRun,
  { label, question, note }: Pick<Label, "label" | "question"> & Note,
  runtime: Runtime,
): Promise<void> {
  const asked = Object.keys(answersOf(found.each));
  if (question !== undefined && !asked.includes(question)) {
    const has = asked.length > 0 ? `It has answers to ${asked.join(", ")}.` : "It rests on no answer.";
    throw new Error(`that decision has no answer to ${question}. ${has}`);
  }
  if (note && note.length > LIMITS.noteChars)
    throw new Error(`a note can have ${LIMITS.noteChars} characters at most.`);
  const said = { label, ...(question && { question }) };
  const shown = note ? await new Excerpts(runtime.workers).show([note]) : undefined;
  keep(found, { at: Date.now(), source: "user", ...said, note: shown }, runtime);
  runtime.engine.dispatch(SESSION, {
    type: "decision.labelled",
    run: found.run.name,
    decision: found.each.id,
    ...said,
  });
}

/** Keeps the choice that the user has just made in a dialog. */
export function keepChoice(decision: Decision, runtime: Runtime): void {
  const label = dialogLabel(decision);
  if (!label || !runtime.log) return;
  const run = { name: runOf(runtime.log.file), session: runtime.host.session, questions: QUESTIONS_VERSION };
  keep({ run, each: { ...decision, config: runtime.config } }, label, runtime);
}

/** Keeps a release as a false alarm. The output may have been withheld in an earlier run of the session. */
export async function keepRelease(toolCallId: string, at: number, runtime: Runtime): Promise<void> {
  for (const file of runtime.log ? await ownLogs(runtime) : []) {
    if ((await headerOfLog(file))?.session.id !== runtime.host.session.id) continue;
    const run = await runIn(file);
    const each = run.cases.findLast(
      ({ opening, verdict }) =>
        verdict.outcome === "withhold" && "toolCallId" in opening && opening.toolCallId === toolCallId,
    );
    if (each) return keep({ run, each }, { at, label: "wrong", source: "release" }, runtime);
  }
}
