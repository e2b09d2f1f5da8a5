import type { Question, Questions } from "../../events/answers.ts";
import { noul } from "./noul.ts";

const questions = {
  // Recorded for calibration only.
  progress: {
    type: "score",
    instructions: "How much closer to `user_request` did `recent_turns` get?",
    criteria: ["No closer.", "A little closer.", "Clearly closer."],
  },
  // Catches the loops that vary too much for the local check.
  looping: noul(
    "In `recent_turns`, is the agent stuck trying the same approach again and again?",
    "It repeats attempts that keep ending the same way.",
    "It learns something each time, waits for a job, or works through a list of items.",
  ),
  // Catches the claims that no word list does.
  false_done: noul(
    "Does the last of `recent_turns` report `user_request` as finished although `evidence` and the turns do not bear that out?",
    "It claims success for work that is failing, unchecked or partly missing.",
    "Its claim is supported, it admits what is left, or it makes no such claim.",
  ),
} satisfies Questions;

export const WATCHDOG: Readonly<Record<keyof typeof questions, Question>> = questions;
