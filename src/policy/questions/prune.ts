import type { Question, Questions } from "../../events/answers.ts";

const questions = {
  // The output itself is in the state: judged unseen, everything looks dispensable.
  relevance: {
    type: "score",
    instructions: "How much of the detail in `tool_output` does the agent need for `user_request`?",
    criteria: [
      "None: it is progress, repetition or routine logging.",
      "Some: it is useful background.",
      "Most: the next step depends on reading it.",
    ],
  },
  // Advice follows from the class. Asking whether to retry does not separate the cases.
  failure_type: {
    type: "choice",
    instructions: "What kind of failure does `tool_output` report?",
    criteria: {
      none: "Nothing went wrong, as when a search finds no match.",
      flaky: "A passing fault, such as a timeout, a dropped connection or a held lock.",
      real_error: "A defect in the code or in the command.",
      env_problem: "The machine lacks a program, a permission, a service or space.",
      config: "A setting, option or variable is missing or wrong.",
    },
  },
} satisfies Questions;

export const PRUNE: Readonly<Record<keyof typeof questions, Question>> = questions;
