import type { EventOf } from "../../events/events.ts";
import { type PruneFinding, SKIPPED } from "../../events/verdicts.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { QuestionId } from "../../policy/questions.ts";
import type { Heard } from "../heard.ts";
import { choiceOf, match, measuresOf } from "../table.ts";

export interface Evidence {
  policy: ModuleConfig<"prune">;
  result: EventOf<"result.seen">;
  scan: EventOf<"scanned">;
}

/** A finding, and the pieces of the output that the classifier wants kept whole. */
export interface Plan {
  finding: PruneFinding;
  keepPieces: number[];
}

export const NOTHING_TO_PRUNE: PruneFinding = { outcome: "keep", row: SKIPPED, readings: [] };

/** A script consumes a nested result, and edits are made from the middle of what `read` returns. */
export function questionsFor({ policy, result }: Omit<Evidence, "scan">): QuestionId[] {
  if (result.nested) return [];
  const long = result.tool !== "read" && result.lines >= policy.minLines;
  return [...(long ? (["relevance"] as const) : []), ...(result.failedCommand ? (["failure_type"] as const) : [])];
}

/** A command's verdict on itself comes last, so the last piece names the failure. */
function adviceFor({ policy, result, scan }: Evidence, { pieces, cause }: Heard): Pick<PruneFinding, "advice"> {
  const last = (cause ? undefined : pieces.at(-1)) ?? {};
  const confident = match([["failure_type.confidence", ">=", "adviceConfidence"]], measuresOf(last), policy);
  const advice = confident ? choiceOf(last, "failure_type") : scan.failureClass;
  return result.failedCommand && advice && advice !== "none" ? { advice } : {};
}

export function plan(evidence: Evidence, heard: Heard): Plan {
  const base = { ...adviceFor(evidence, heard), ...(heard.cause && { unjudged: heard.cause }) };
  const planned = (finding: Omit<PruneFinding, "advice">, keepPieces: number[] = []): Plan => ({
    finding: { ...finding, ...base },
    keepPieces,
  });
  if (!questionsFor(evidence).includes("relevance")) return planned({ outcome: "keep", row: "short", readings: [] });
  if (heard.cause) return planned({ outcome: "trim", row: "long-output", readings: [] });

  const low = heard.pieces.map((answers) =>
    match([["relevance", "<", "relevanceThreshold"]], measuresOf(answers), evidence.policy),
  );
  const keepPieces = low.flatMap((readings, index) => (readings ? [] : [index]));
  const readings = low.find((each) => each !== undefined);
  return planned(
    readings ? { outcome: "trim", row: "low-relevance", readings } : { outcome: "keep", row: "relevant", readings: [] },
    keepPieces,
  );
}

/** Bringing back a failure that Pi cut off is worth it at any size. */
export function isWorthTrimming({ policy, result }: Omit<Evidence, "scan">, trimmed: EventOf<"trimmed">): boolean {
  return trimmed.recoveredLines > 0 || trimmed.chars <= result.chars * (1 - policy.minSavedShare);
}
