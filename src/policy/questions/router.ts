import type { Question, Questions } from "../../events/answers.ts";
import { noul } from "./noul.ts";

const questions = {
  // The kind of task gives the base tier.
  task_type: {
    type: "choice",
    instructions: "What kind of work does `prompt` ask for?",
    criteria: {
      other: "Something that fits none of the other kinds.",
      trivial_edit: "A small mechanical change, such as a typo, a rename or a version number.",
      question: "An explanation or a fact, with nothing to change.",
      localized_fix: "Mending a known fault in one place.",
      investigation: "Finding out why something happens.",
      refactor: "Restructuring code while keeping its behaviour.",
      feature: "Adding new behaviour.",
      architecture: "Designing or reshaping how the parts of a system fit together.",
    },
  },
  // Moves the tier by one and sets the thinking level.
  reasoning_needed: {
    type: "score",
    instructions: "How much thought does `prompt` take?",
    criteria: [
      "Little: the steps are obvious.",
      "Some: several files must be understood together.",
      "Much: it needs a design or the hunt for a root cause.",
    ],
  },
  // One question to the user is cheaper than a wrong guess.
  is_underspecified: noul(
    "Is `prompt`, read after `previous_turn`, too vague to act on?",
    "Something essential is missing, and only the user can supply it.",
    "It is clear enough to start, or the rest can be found in the project.",
  ),
  // A question should not end in edits.
  needs_write_tools: noul(
    "Does `prompt`, read after `previous_turn`, call for creating or changing files?",
    "Files have to be written or edited.",
    "Reading and answering is enough.",
  ),
  // Residency cares which model sees such work.
  touches_sensitive: noul(
    "Does the work in `prompt` involve confidential material?",
    "It concerns credentials, customer or payment records, or other regulated data.",
    "It concerns ordinary code and documents.",
  ),
  // Points the agent toward its skills.
  domain: {
    type: "choice",
    instructions: "Which field is `prompt` mainly about?",
    criteria: {
      general: "No field in particular.",
      frontend: "User interfaces and styling.",
      backend: "Services and APIs.",
      data: "Databases, queries and analysis.",
      infrastructure: "Builds, deployment and operations.",
      testing: "Tests and their tools.",
      security: "Authentication and vulnerabilities.",
      documentation: "Writing for people.",
    },
  },
} satisfies Questions;

export const ROUTER: Readonly<Record<keyof typeof questions, Question>> = questions;
