import { closest } from "fastest-levenshtein";
import { columns, shortened } from "../events/text.ts";
import { COMMITS_SECRET } from "../machines/gate/firm.ts";
import { WORK_RULES } from "../machines/gate/stake.ts";
import type { Analysis, LocalPolicy, Outcome, Part } from "../shell/analysis.ts";
import { shown } from "../shell/marks.ts";
import { RULES } from "../shell/rules/index.ts";

const PART_CHARS = 60;

const MEANING: Readonly<Record<Outcome, string>> = {
  allow: "A live gate lets it run without asking the classifier.",
  unknown: "A live gate asks the classifier. With no provider, it is unjudged.",
  confirm: "A live gate asks you first.",
  block: "A live gate asks you first, or stops it outright with allowBlock and fastPath.block.",
};

/** A warning for each id in `disabledRules` that switches nothing off. */
export function policyWarnings({ disabledRules }: Pick<LocalPolicy, "disabledRules">): string[] {
  return disabledRules
    .filter((id) => !RULES.has(id) && ![...WORK_RULES, COMMITS_SECRET].includes(id))
    .map(
      (id) =>
        `modules.gate.disabledRules: there is no rule "${id}". Did you mean "${closest(id.slice(0, 64), [...RULES.keys()])}"?`,
    );
}

function textOf({ words }: Part): string {
  return shortened(shown(words).replaceAll("\n", "\\n") || "(the command)", PART_CHARS - 1);
}

/** One part for each thing that was found. That a flagged program is otherwise routine says nothing. */
function distinctParts({ parts }: Analysis): Part[] {
  const judged = new Set(parts.filter(({ rule }) => rule !== "routine").map(({ words }) => words));
  const telling = parts.filter(({ rule, words }) => rule !== "routine" || !judged.has(words));
  return [...new Map(telling.map((part) => [`${part.rule} ${part.words.join(" ")}`, part])).values()];
}

export function checkJson({ outcome, rule, reason }: Analysis): Pick<Analysis, "outcome" | "rule" | "reason"> {
  return { outcome, rule, reason };
}

export function checkLines(analysis: Analysis): string[] {
  const { outcome, rule, reason, alternative } = analysis;
  const rows = distinctParts(analysis).flatMap((part) => [
    [part.outcome, textOf(part)],
    ...(part.rule === "routine" ? [] : [["", `  ${part.reason} (${part.rule})`]]),
  ]);
  return [
    `${outcome}: ${reason}${rule === "routine" ? "" : ` (${rule})`}`,
    ...(alternative ? [`Safer: ${alternative}`] : []),
    ...(rows.length > 0 ? ["", ...columns(rows, "  ")] : []),
    "",
    MEANING[outcome],
  ];
}
