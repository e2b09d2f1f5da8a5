import { Bus } from "../events/bus.ts";
import { isTask, type Task } from "../events/effects.ts";
import { failed, type ResultEvent } from "../events/events.ts";
import type { Decision } from "../events/steps.ts";
import type { Config, Layer } from "../policy/config.ts";
import { resolveConfig } from "../policy/presets.ts";
import { Engine } from "./engine.ts";
import { Cases, type RecordedDecision, type Recording } from "./recorded.ts";

export interface WhatIf {
  /** Laid over the config that each case was decided under. */
  overrides?: Layer;
  onStep?(): void;
}

export interface Redecided {
  before: RecordedDecision;
  /** Undefined when the case needs something that the log does not hold. */
  after: Decision | undefined;
}

/** Results that cannot change a judgment, for the tasks that the recorded run did not have. */
const NEUTRAL: Partial<Record<Task["type"], ResultEvent>> = {
  ask: { type: "user.replied", choice: "dismissed" },
  hold: { type: "call.reached" },
  mask: { type: "masked" },
  save: { type: "saved" },
};

function covers(recorded: Task, wanted: Task): boolean {
  if (recorded.type === "classify" && wanted.type === "classify")
    return wanted.questions.every((id) => recorded.questions.includes(id));
  if (recorded.type === "trim" && wanted.type === "trim")
    return String(recorded.keepPieces) === String(wanted.keepPieces);
  return recorded.type === wanted.type;
}

function recordedResult({ steps }: Decision, task: Task): ResultEvent | undefined {
  const asked = steps.findIndex((step) => step.effects.some((effect) => isTask(effect) && covers(effect, task)));
  return asked < 0 ? NEUTRAL[task.type] : (steps[asked + 1]?.event as ResultEvent | undefined);
}

/** Decides every recorded case again on today's machines, answering their effects from the log. */
export async function* redecide(recording: Recording, { overrides, onStep }: WhatIf = {}): AsyncGenerator<Redecided> {
  const cases = new Cases(recording.config);
  const engine = new Engine(new Bus(), recording.config);
  let applied: Config | undefined;
  for await (const step of recording.steps) {
    onStep?.();
    const before = cases.add(step);
    if (!before) continue;
    if (before.config !== applied) engine.configure(resolveConfig(before.config, overrides ?? {}));
    applied = before.config;
    let determined = true;
    const after = await engine.decide(before.verdict.module, before.opening, async (task) => {
      const event = recordedResult(before, task);
      determined &&= event !== undefined;
      return { event: event ?? failed("aborted") };
    });
    yield { before, after: determined ? after : undefined };
  }
}
