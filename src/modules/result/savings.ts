// What a result can lose at no cost to the model, as far as the main thread can tell quickly.

import { does, isShell } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { reportsFailure } from "../../workers/failures.ts";
import type { Repeat } from "../../workers/trim/pointers.ts";
import { linesOf } from "../../workers/trim/select.ts";
import { asDisplayed, terminalCharsIn } from "../../workers/trim/terminal.ts";
import { givesInstructions } from "../context/instructions.ts";
import { subjectOf } from "../context/items.ts";
import type { PastMisses } from "../context/misses.ts";
import { type Earlier, repeatsIn } from "../context/repeats.ts";
import { isAskedFor } from "./asked.ts";
import { type Facts, readsSavedOutput } from "./facts.ts";

/** What the session knows as a result arrives. */
export interface History extends Earlier {
  pastMisses: PastMisses;
}

export interface Savings {
  facts: Pick<Facts, "asked" | "repeatedChars" | "terminalChars">;
  repeats: Repeat[];
}

interface Arrival {
  call: ToolCall;
  text: string;
  isError: boolean;
  facts: Facts;
  history: History | undefined;
  live: boolean;
}

/** Nothing shorter can pay for the line that says where it is saved. */
const LEAST_CHARS = 400;

export function savingsOn(arrival: Arrival, policy: ModuleConfig<"prune">, place: Place): Savings {
  const { call, text, isError, facts, history, live } = arrival;
  const mayBeLong = facts.lines >= policy.minLines || facts.cut === true;
  const isExempt = facts.nested || readsSavedOutput(call, place);
  if (isExempt || (!mayBeLong && text.length < LEAST_CHARS)) return { facts: {}, repeats: [] };

  if (givesInstructions(call, place)) return { facts: { asked: true }, repeats: [] };
  const wasMissed = !!history?.pastMisses.wantsWhole(subjectOf(call, place), live);
  const asked = facts.verbatim || wasMissed || isAskedFor(call, text, isError, place);
  const known = asked ? { asked } : {};
  if ((mayBeLong && !asked) || facts.cut || text.length > LIMITS.tidyChars) return { facts: known, repeats: [] };

  const terminalChars = asked || !isShell(call) ? 0 : terminalCharsIn(text);
  const mayPoint = policy.pointToRepeats && !isError && does(call, "show", "run", "search", "list", "locate");
  let repeats: Repeat[] = [];
  let repeatedChars = 0;
  if (mayPoint && history?.pastMisses.takesPointers(live)) {
    // A failure that is still there is news, so it matches nothing and ends a run.
    const comparable = (line: string): string => (!asked && reportsFailure(line) ? "" : line);
    const lines = (terminalChars > 0 ? linesOf(text).map(asDisplayed) : linesOf(text)).map(comparable);
    repeats = repeatsIn({ call, lines, asked, live }, history, place);
    repeatedChars = repeats.reduce((sum, { from, to }) => sum + lines.slice(from, to).join("").length, 0);
  }
  return {
    facts: { ...known, ...(mayPoint && { repeatedChars }), ...(terminalChars > 0 && { terminalChars }) },
    repeats,
  };
}
