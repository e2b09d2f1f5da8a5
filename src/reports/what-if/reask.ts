import { questionsNamed } from "../../classifier/questions.ts";
import type { Answers, Questions } from "../../events/answers.ts";
import { CAUSES } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import { eventOf } from "../../events/steps.ts";
import type { WhatIf } from "../../evidence/redecide.ts";
import { required } from "../../machines/machine.ts";
import { deciderOf } from "../../modules/index.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { isRecord } from "../../policy/layers.ts";
import { QUESTIONS, ruleQuestion } from "../../policy/questions.ts";
import { deadlineIn } from "../../runtime/deadline.ts";

/** Nobody is waiting in a hook, and a slow answer is as good as a quick one. */
export const UNHURRIED_MS: number = 60_000;

function ruleQuestionsOf(state: Record<string, unknown>): Questions {
  const names = Object.keys(isRecord(state.project_rules) ? state.project_rules : {});
  return Object.fromEntries(names.map((name, index) => [`rule_${index}`, ruleQuestion(name)]));
}

/** Puts today's questions to the runtime's provider, about the states that a log holds. */
export async function reasker({ asker, config }: Runtime): Promise<WhatIf["reask"]> {
  if ((await asker.providers()).length === 0)
    throw new Error(`--reask needs a provider, and none is set up. Set ${config.apiKeyEnv}, or "providers".`);
  return async (task, before) => {
    const states = before.steps.find(({ sent }) => sent?.states)?.sent?.states;
    if (!Array.isArray(states) || states.length === 0 || !states.every(isRecord))
      return "its state was not logged (telemetry.logStateContent)";
    // The log does not say which repository a state came from.
    if (before.config.residency.enabled) return "it was logged under residency, and is not sent again";
    const pieces: Answers[] = [];
    let last: EventOf<"answered"> | undefined;
    for (const [at, state] of states.entries()) {
      const made = ruleQuestionsOf(state);
      // A question that was written from something else, such as the skills of that day, keeps its recorded answer.
      const ids = task.questions.filter((id) => id in made || id in QUESTIONS);
      const recorded = Object.entries(eventOf(before, "answered")?.pieces[at] ?? {});
      const kept = recorded.filter(([id]) => task.questions.includes(id) && !ids.includes(id));
      if (ids.length === 0 || ids.length + kept.length < task.questions.length)
        return "it needs a question that cannot be written from the log";
      const ask = { kind: required(deciderOf(before).asks), questions: questionsNamed(ids, made), state, clips: {} };
      const { event } = await asker.ask({ ...ask, live: true }, { deadline: deadlineIn(UNHURRIED_MS) });
      if (event.type !== "answered") return CAUSES[event.type === "failed" ? event.cause : "internal"];
      pieces.push({ ...Object.fromEntries(kept), ...event.pieces[0] });
      last = event;
    }
    return { ...(last as EventOf<"answered">), pieces };
  };
}
