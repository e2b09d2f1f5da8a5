import { counted } from "../../events/text.ts";
import { percent } from "../parts.ts";
import type { Move } from "./fit.ts";
import { boundsOf } from "./measures.ts";
import type { Advice, Recommendation, Side } from "./recommend.ts";

const span = ([low, high]: Side["bounds"]): string => `${percent(low)} to ${percent(high)}`;

function headline({ action, acted, leftAlone, move, isIdle }: Advice): string {
  if (isIdle) return "it does nothing without a provider. /jev setup adds one";
  if (action === "move" && move) return `move ${move.key} from ${move.from} to ${move.to}`;
  if (action === "collect") return `collect ${counted(acted.needed + (leftAlone?.needed ?? 0), "more label")}`;
  if (action === "hold") return "do not promote: it is wrong too often";
  return action === "keep" ? "keep it live" : action;
}

function sideLine(name: string, side: Side | undefined): string[] {
  if (!side) return [];
  const { labelled, wrong, bounds, target, needed } = side;
  if (labelled === 0) return [`  ${name}: no labels, ${needed} needed`];
  const seen = `${wrong} of ${labelled} wrong (${span(bounds)})`;
  const more = needed > 0 && bounds[0] <= target ? `; needs ${needed} more, all ok` : "";
  return [`  ${name}: ${seen}; at most ${percent(target)} may be${more}`];
}

function moveLine({ key, to, fittedOn, checkedOn, wrongBefore, wrongAfter, chance, holds }: Move): string {
  const result = `${wrongBefore} wrong became ${wrongAfter} (${span(boundsOf(wrongAfter, checkedOn))}; p = ${chance.toFixed(3)})`;
  return `  ${key.split(".").at(-1)} ${to}, fitted on ${counted(fittedOn, "label")}: on ${counted(checkedOn, "other")}, ${result}${holds ? "" : ", which does not justify the move"}`;
}

export function recommendLines({ model, setAside, advice, paste }: Recommendation): string[] {
  const evidence = ({ acted, leftAlone, move, isIdle }: Advice): string[] =>
    isIdle
      ? []
      : [
          ...sideLine("where it acts", acted),
          ...sideLine("where it does not", leftAlone),
          ...(move && move.wrongAfter < move.wrongBefore ? [moveLine(move)] : []),
        ];
  return [
    `From your labels on ${model ? `${model} and ` : ""}the local rules, with 95% bounds:`,
    ...(setAside > 0 ? [`Left out: ${counted(setAside, "label")} on another model or other questions.`] : []),
    ...advice.flatMap((each) =>
      each.action === "off"
        ? [`${each.module}: off`]
        : [
            `${each.module} (${each.mode}): ${headline(each)}`,
            ...(each.isLocal ? ["  Its local rules need no labels."] : evidence(each)),
          ],
    ),
    ...(advice.some(({ action }) => action === "collect") ? ["/jev review collects labels."] : []),
    ...advice
      .filter(({ action }) => action === "promote")
      .map(({ module }) => `Next, in Pi: /jev live ${module} --save`),
    ...(Object.keys(paste).length > 0 ? ["In jev.json, all of this advice is:", JSON.stringify(paste, null, 2)] : []),
  ];
}
