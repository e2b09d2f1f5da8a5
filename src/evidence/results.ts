import { isDeepStrictEqual } from "node:util";
import { type EffectOf, isTask, type Task } from "../events/effects.ts";
import type { EventOf, ResultEvent } from "../events/events.ts";
import type { Decision, Step } from "../events/steps.ts";

/** A task of a recorded case, and the step that answered it. */
export interface Exchange {
  task: Task;
  result: Step;
  ms: number;
}

/** Results that cannot change a judgment, for tasks that the recorded run did not have. A dialog comes after the judgment. */
export const NEUTRAL: Partial<Record<Task["type"], ResultEvent>> = {
  ask: { type: "user.replied", choice: "dismissed" },
  hold: { type: "call.reached" },
  mask: { type: "masked" },
  save: { type: "saved" },
  stub: { type: "stubbed", unsaved: [] },
};

export function exchangesOf({ steps }: Decision): Exchange[] {
  return steps.slice(1).flatMap((result, at) => {
    const asking = steps[at] as Step;
    const task = asking.effects.find(isTask);
    return task ? [{ task, result, ms: result.at - asking.at }] : [];
  });
}

/** With no provider to ask at that moment, any other question would have gone unasked too. */
function isUnaskable({ event }: Step): boolean {
  return event.type === "failed" && (event.cause === "no-provider" || event.cause === "residency");
}

export function covers({ task, result }: Exchange, wanted: Task): boolean {
  if (task.type === "classify" && wanted.type === "classify")
    return isUnaskable(result) || wanted.questions.every((id) => task.questions.includes(id));
  if (task.type === "ask" && wanted.type === "ask") return task.finding.row === wanted.finding.row;
  return isDeepStrictEqual(task, wanted);
}

/** The recorded result, with the answers to these questions only. */
export function narrowed(event: EventOf<"answered" | "failed">, { questions }: EffectOf<"classify">): ResultEvent {
  const pieces = event.pieces?.map((answers) =>
    Object.fromEntries(Object.entries(answers).filter(([id]) => questions.includes(id))),
  );
  return pieces ? { ...event, pieces } : event;
}
