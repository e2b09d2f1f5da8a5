// Logs and the label store, read as runs of labelled cases.

import { existsSync } from "node:fs";
import { findEffect } from "../events/effects.ts";
import type { Tier } from "../events/modules.ts";
import type { Decision, Step } from "../events/steps.ts";
import { LOG_SCHEMAS } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { Cases, parseConfig, type RecordedDecision, type Recording } from "../runtime/recorded.ts";
import type { Folders } from "../store/folders.ts";
import { type LabelRecord, labelsFile, readLabels } from "../store/labels.ts";
import { DamageError } from "../store/lines.ts";
import type { LogHeader } from "../store/log-format.ts";
import { runOf } from "./ids.ts";
import { forEachLog, type Problems } from "./logs.ts";

export type Label = Pick<LabelRecord, "at" | "label" | "source" | "question">;

/** What a fixture says is right. */
export interface Expected {
  /** Whether the module should act. */
  flag?: boolean;
  tier?: Tier;
  /** A yes or no, or an option, by question. */
  answers?: Record<string, boolean | string>;
}

export interface Case extends RecordedDecision {
  /** The latest label on the verdict, and the latest on each question. */
  labels: Label[];
  /** Only a fixture has these. */
  expected?: Expected;
  subject?: string;
}

export interface Run extends Pick<LogHeader, "session" | "questions"> {
  name: string;
  /** Undefined when the log is gone, and only its labelled cases are left. */
  file?: string;
  /** In the order in which they closed. */
  cases: Case[];
  /** The steps that belong to no case, each with the config of its time. */
  facts: (Step & { config: Config })[];
}

const DAY_MS = 86_400_000;

/** When the last so many days began. */
export function startOf(days = Infinity): number {
  return Date.now() - days * DAY_MS;
}

/** The same call labelled ten times is one piece of evidence. Saved evaluations share a name, and differ by file. */
export function identityOf({ id, opening }: Decision, run: Run): string {
  return "inputHash" in opening ? opening.inputHash : `${run.file ?? run.name}:${id}`;
}

/** A case that was stored by itself. Throws `DamageError` if its steps do not close it. */
export function caseOf(steps: readonly Step[], config: Config, where: string): Case {
  const gathered = new Cases(config, () => where);
  const decision = steps.map((step) => gathered.add(step)).at(-1);
  if (!decision) throw new DamageError(`${where}: its decision has no verdict.`);
  return { ...decision, labels: [] };
}

export function verdictLabel({ labels }: Case): Label | undefined {
  return labels.find(({ question }) => question === undefined);
}

/** A denial bears the gate out. An approval says nothing: the question may have been a fair one. */
export function dialogLabel({ steps }: Decision): Label | undefined {
  const last = steps.at(-1) as Step;
  const isDenial = findEffect(last.effects, "label")?.label === "deny";
  return isDenial ? { at: last.at, label: "ok", source: "dialog" } : undefined;
}

/** What the user says outright outranks what a click implies. Otherwise the later label holds. */
function attach(labelled: Case | undefined, label: Label | undefined): void {
  // The first release stored an approval as such a label.
  if (!labelled || !label || (label.source === "dialog" && label.label === "wrong")) return;
  const old = labelled.labels.find(({ question }) => question === label.question);
  const rank = ({ source }: Label): number => Number(source === "user");
  if (old && (rank(old) - rank(label) || old.at - label.at) > 0) return;
  labelled.labels = [...labelled.labels.filter((each) => each !== old), label];
}

/** The steps that come before any damage. With no `problems` to note it in, damage throws. */
async function* soundSteps({ steps }: Recording, problems?: Problems): AsyncGenerator<Step> {
  try {
    yield* steps;
  } catch (error) {
    if (!problems || !(error instanceof DamageError)) throw error;
    problems.errors.push(`${error.message} What comes before it is counted.`);
  }
}

export async function readRun(recording: Recording, file: string, problems?: Problems): Promise<Run> {
  const { session, questions } = recording.header;
  const name = runOf(file, recording.header);
  const gathered = new Cases(recording.config, recording.where);
  const cases = new Map<number, Case>();
  const facts: Run["facts"] = [];
  let { config } = recording;
  for await (const { sent: _, ...step } of soundSteps(recording, problems)) {
    const { event, at } = step;
    const decision = gathered.add(step);
    if (decision) {
      cases.set(decision.id, { ...decision, labels: [] });
      attach(cases.get(decision.id), dialogLabel(decision));
    }
    if (event.type === "configured") config = event.config as Config;
    else if (step.actor === "session" || event.type === "request.ended") facts.push({ ...step, config });
    if (event.type === "output.released")
      attach(cases.get(event.decision ?? 0), { at, label: "wrong", source: "release" });
    if (event.type === "decision.labelled" && event.run === name)
      attach(cases.get(event.decision), { at, label: event.label, source: "user", question: event.question });
  }
  return { name, file, session, questions, cases: [...cases.values()], facts };
}

/** The runs that a label store knows, each with its labelled cases only. */
export async function readLabelledRuns(file: string, problems: Problems): Promise<Map<string, Run>> {
  const runs = new Map<string, Run>();
  const cases = new Map<string, Case>();
  const skipped = await readLabels(file, LIMITS.logLineChars, LOG_SCHEMAS, (record, where) => {
    const { at, label, source, question, run: name, session, questions } = record;
    const key = `${name} ${record.decision}`;
    if (!cases.has(key)) {
      const each = caseOf(record.steps, parseConfig(record.config, where), where);
      const run = runs.get(name) ?? { name, session, questions, cases: [], facts: [] };
      cases.set(key, each);
      runs.set(name, run);
      run.cases.push(each);
    }
    attach(cases.get(key), { at, label, source, question });
  });
  problems.notes.push(...skipped);
  for (const run of runs.values()) run.cases.sort((a, b) => a.id - b.id);
  return runs;
}

/**
 * Visits the runs in these logs and folders, one in memory at a time. With no path, they are the user's own logs and
 * then the labelled cases whose logs are gone. `stores` are label files to take in place of the user's own.
 */
export async function forEachRun(
  paths: readonly string[],
  folders: Folders,
  problems: Problems,
  visit: (run: Run) => void | Promise<void>,
  stores: readonly string[] = [],
): Promise<void> {
  const stored = new Map<string, Run>();
  for (const store of stores.length > 0 ? stores : [labelsFile(folders.root)])
    for (const [name, run] of await readLabelledRuns(store, problems)) stored.set(name, run);
  const isOwn = paths.length + stores.length === 0;
  const seen = new Set<string>();
  const logs = isOwn ? [folders.log].filter(existsSync) : paths;
  await forEachLog(logs, problems, async (recording, file) => {
    const run = await readRun(recording, file, problems);
    if (seen.has(run.name)) return void problems.notes.push(`${file}: this run was already read, and is left out.`);
    seen.add(run.name);
    const labelled = new Map(stored.get(run.name)?.cases.map(({ id, labels }) => [id, labels]));
    for (const each of run.cases) for (const label of labelled.get(each.id) ?? []) attach(each, label);
    await visit(run);
  });
  if (!isOwn && stores.length === 0) return;
  for (const run of stored.values()) if (!seen.has(run.name)) await visit(run);
}
