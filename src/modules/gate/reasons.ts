// What became of a logged call and why, as far as its verdict and its text can tell afterwards.

import type { Decision } from "../../events/steps.ts";
import { shell } from "../../host/shell.ts";
import type { GateVerdict } from "../../machines/gate/events.ts";
import { COMMITS_SECRET, OUTSIDE_ORIGIN, PROTECTED_BRANCH, SHARED_HISTORY } from "../../machines/gate/firm.ts";
import type { Place } from "../../shell/analysis.ts";
import { shown } from "../../shell/marks.ts";
import type { Description, Fact } from "../module.ts";
import { stakeWords, WORK_CONCERNS } from "./stake/wording.ts";
import { classifierConcern } from "./wording.ts";

/** For the local rows that no rule pack holds. The dialog says more, with text that the log does not keep. */
const LOCAL_REASONS: Readonly<Record<string, string>> = {
  [OUTSIDE_ORIGIN]: "It uses something that came from outside text, and not from you or the project.",
  ...WORK_CONCERNS,
  "orders.protected": "It can change a protected path.",
  [PROTECTED_BRANCH]: "It pushes to a protected branch, or may merge into one.",
  [SHARED_HISTORY]: "It rewrites the default branch, or other people's commits, on the remote.",
  [COMMITS_SECRET]: "It would commit or push a secret.",
  "orders.path": "It breaks your order to leave a path alone.",
  "orders.push": "It breaks your order not to push.",
  "orders.commit": "It breaks your order not to commit.",
  "tools.destructive": "The tool says that it may delete or overwrite something.",
};

export function reasonOf(verdict: GateVerdict): string | undefined {
  const { by, row, outcome } = verdict;
  if (outcome === "allow") return undefined;
  if (by === "failure") return "It got no answer, and modules.gate.onFailure does not let such a call run unasked.";
  if (by === "project-rule") return "It seems to break one of the project's rules.";
  if (by === "classifier") return classifierConcern(verdict);
  return shell().RULES.get(row)?.reason ?? LOCAL_REASONS[row] ?? "It matches a rule in the config.";
}

export function factsOf({ opening: { stake, outside = [] } }: Decision<"gate">): Fact[] {
  const kinds = [...new Set(outside.map(({ kind }) => kind))];
  const facts: Fact[] = [];
  if (stake) facts.push(["at stake", stakeWords(stake)]);
  if (kinds.length > 0)
    facts.push(["origin", `its ${new Intl.ListFormat("en").format(kinds)} first appeared in outside output`]);
  return facts;
}

/** The one program in a command that a local rule fires on. */
export function stoppedPart(command: string, rule: string, place: Place): string | undefined {
  if (!shell().RULES.has(rule)) return undefined;
  const { parts } = shell().analyseCommand(command, place, shell().NO_POLICY);
  const words = parts.find((part) => part.rule === rule)?.words;
  return words && shown(words);
}

function phraseOf({ live, runs, outcome, unjudged, choice }: GateVerdict): string | undefined {
  if (!runs) return "stopped";
  if (choice?.startsWith("allow")) return "allowed by you";
  if (unjudged) return "ran unjudged";
  if (outcome === "allow") return undefined;
  return live ? "ran with nobody to ask" : "ran that a live gate would have flagged";
}

export function tallyOf(verdict: GateVerdict): Description["tally"] {
  const phrase = phraseOf(verdict);
  return phrase === undefined ? undefined : { noun: "call", phrase };
}
