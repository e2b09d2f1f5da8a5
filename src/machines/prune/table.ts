import type { EventOf } from "../../events/events.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { QuestionId } from "../../policy/questions.ts";
import type { Heard } from "../heard.ts";
import { type Condition, choiceOf, match, measuresOf } from "../table.ts";
import type { PruneFinding } from "./events.ts";

export interface Evidence {
  policy: ModuleConfig<"prune">;
  /** Shorter results are never sent. */
  minChars: number;
  result: EventOf<"result.seen">;
  scan: EventOf<"scanned">;
}

/** A finding, and the pieces of the output that the classifier wants kept whole. */
export interface Plan {
  finding: PruneFinding;
  keepPieces: number[];
}

export const NOTHING_TO_PRUNE: PruneFinding = { outcome: "keep", row: SKIPPED, readings: [] };

const IRRELEVANT: Condition<"relevanceThreshold"> = ["relevance", "<", "relevanceThreshold"];
const SURE_OF_FAILURE: Condition<"adviceConfidence"> = ["failure_type.confidence", ">=", "adviceConfidence"];

export const PRUNE_CONDITIONS: readonly Condition<string>[] = [IRRELEVANT, SURE_OF_FAILURE];

type Seen = Omit<Evidence, "scan">;
type Sized = Pick<Evidence, "policy"> & { result: Omit<Evidence["result"], "live" | "flaggedInside"> };

/** A script consumes a nested result, and edits are made from the middle of what `read` returns. */
export function isLong({ policy, result }: Sized): boolean {
  if (result.nested || result.verbatim || result.asked) return false;
  return result.lines >= policy.minLines || result.cut === true;
}

/** The plan for a result that is not long. It loses only what tells the model nothing new, if that is enough to matter. */
export function tidying({ policy, result }: Sized): PruneFinding {
  const { repeatedChars = 0, terminalChars = 0, chars } = result;
  const needless = repeatedChars + terminalChars;
  if (needless === 0 || needless < chars * policy.minSavedShare) return { outcome: "keep", row: "short", readings: [] };
  return { outcome: "trim", row: repeatedChars > 0 ? "repeat" : "terminal-codes", readings: [] };
}

export function questionsFor(seen: Seen): QuestionId[] {
  const { result, minChars } = seen;
  const saysWhy = result.failedCommand && !result.nested && !result.acknowledgement && result.chars >= minChars;
  return [...(isLong(seen) ? (["relevance"] as const) : []), ...(saysWhy ? (["failure_type"] as const) : [])];
}

/** A command's verdict on itself comes last, so the last piece names the failure. */
function adviceFor({ policy, result, scan }: Evidence, { pieces, cause }: Heard): Pick<PruneFinding, "advice"> {
  const last = (cause ? undefined : pieces.at(-1)) ?? {};
  const confident = match([SURE_OF_FAILURE], measuresOf(last), policy);
  const advice = confident ? choiceOf(last, "failure_type") : scan.failureClass;
  return result.failedCommand && advice && advice !== "none" ? { advice } : {};
}

export function plan(evidence: Evidence, heard: Heard): Plan {
  const base = { ...adviceFor(evidence, heard), ...(heard.cause && { unjudged: heard.cause }) };
  const planned = (finding: Omit<PruneFinding, "advice">, keepPieces: number[] = []): Plan => ({
    finding: { ...finding, ...base },
    keepPieces,
  });
  if (!isLong(evidence)) return planned(tidying(evidence));
  if (heard.cause) return planned({ outcome: "trim", row: "long-output", readings: [] });

  const low = heard.pieces.map((answers) => match([IRRELEVANT], measuresOf(answers), evidence.policy));
  const keepPieces = low.flatMap((readings, index) => (readings ? [] : [index]));
  const readings = low.find((each) => each !== undefined);
  // Even relevant output has repeats to collapse, and may have failures that Pi cut.
  return planned(
    { outcome: "trim", row: readings ? "low-relevance" : "relevant", readings: readings ?? [] },
    keepPieces,
  );
}

/** Bringing back a failure that Pi cut off is worth it at any size. */
export function isWorthTrimming({ policy, result }: Sized, trimmed: EventOf<"trimmed">): boolean {
  return trimmed.recoveredLines > 0 || trimmed.chars <= result.chars * (1 - policy.minSavedShare);
}
