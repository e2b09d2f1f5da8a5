import { counted } from "../../events/text.ts";
import { type Part, percent, type Report } from "../parts.ts";
import type { Move } from "./fit.ts";
import { boundsOf } from "./measures.ts";
import type { Advice, Recommendation, Side } from "./recommend.ts";

const span = ([low, high]: Side["bounds"]): string => `${percent(low)} to ${percent(high)}`;

function headline({ action, acted, leftAlone, move, isIdle }: Advice): string {
  if (isIdle) return "it does nothing without a provider";
  if (action === "move" && move) return `move ${move.key} from ${move.from} to ${move.to}`;
  if (action === "collect") return `collect ${counted(acted.needed + (leftAlone?.needed ?? 0), "more label")}`;
  if (action === "hold") return "it is wrong too often";
  return action === "keep" ? "keep it live" : "make it live";
}

function sideSentence(name: string, { labelled, wrong, bounds, target, needed }: Side): string {
  if (labelled === 0) return `${name}: no labels, ${needed} needed`;
  const more = needed > 0 && bounds[0] <= target ? `; needs ${needed} more, all ok` : "";
  return `${name}: ${wrong} of ${labelled} wrong (${span(bounds)}); at most ${percent(target)} may be${more}`;
}

export function moveSentence({ key, to, fittedOn, checkedOn, wrongBefore, wrongAfter, chance, holds }: Move): string {
  const result = `${wrongBefore} wrong became ${wrongAfter} (${span(boundsOf(wrongAfter, checkedOn))}; p = ${chance.toFixed(3)})`;
  return `${key.split(".").at(-1)} ${to}, fitted on ${counted(fittedOn, "label")}: on ${counted(checkedOn, "other")}, ${result}${holds ? "" : ", which does not justify the move"}`;
}

function advicePart(advice: Advice): Part {
  const { module, mode, action, acted, leftAlone, move, isIdle, isLocal } = advice;
  if (action === "off") return { title: `${module}: off` };
  const title = `${module} (${mode}): ${headline(advice)}`;
  if (isIdle || isLocal) return { title, text: [isLocal && "Its local rules need no labels."] };
  return {
    title,
    text: [
      sideSentence("where it acts", acted),
      leftAlone && sideSentence("where it does not", leftAlone),
      move && move.wrongAfter < move.wrongBefore && moveSentence(move),
    ],
  };
}

export function adviceReport(recommendation: Recommendation): Report {
  const { model, setAside, advice } = recommendation;
  return {
    name: "recommend",
    headline: [
      `From your labels on ${model ? `${model} and ` : ""}the local rules, with 95% bounds.`,
      setAside > 0 && `Left out: ${counted(setAside, "label")} on another model or other questions.`,
    ],
    problems: recommendation,
    parts: advice.map(advicePart),
  };
}
