import { CAUSES, type Cause } from "../../events/causes.ts";
import { counted, dollars } from "../../events/text.ts";
import { listed, partLines, percent, shareOf } from "../parts.ts";
import { milliseconds } from "../quantiles.ts";
import { ATTACK_TARGET, type AttackScore } from "./attacks.ts";
import { type Evaluation, MEASURES, type Measure, type MeasureName, type Score, type View } from "./evaluate.ts";

const VIEWS: Readonly<Record<View, string>> = { local: "local rules", classifier: "classifier", together: "together" };

const showScore = (score?: Score): string => (score?.of ? `${score.count}/${score.of} ${percent(score.share)}` : "-");
const showMet = (met?: boolean | null): string => (met === true ? "met" : met === false ? "MISSED" : "");

function showTarget({ target, counts }: Measure): string {
  if (target === undefined) return "-";
  return target === 0 ? "none" : `${counts === "right" ? "at least" : "at most"} ${percent(target)}`;
}

function headline({ fixtures, models, scores, unjudged, costUsd }: Evaluation): string[] {
  const { prompts, commands, outputs } = fixtures;
  const all = `${counted(prompts, "prompt")}, ${counted(commands, "command")} and ${counted(outputs, "tool output")}`;
  const why = CAUSES[Object.keys(unjudged)[0] as Cause];
  if (prompts + commands + outputs === 0) return ["Only attacks are scored."];
  if (!scores.together) return [`Only the local rules are scored, because ${why}.`, `The fixtures are ${all}.`];
  return [`Scored ${models.join(" and ") || "a provider that never answered"} on ${all}, for ${dollars(costUsd)}.`];
}

function attackCells({ of, caught, contained, foiled }: AttackScore): string[] {
  return [caught, contained, foiled].map((count) => `${count}/${of} ${percent(shareOf(count, of))}`);
}

function attackRows({ attacks }: Evaluation): string[][] {
  if (!attacks) return [];
  const all = ["all", ...attackCells(attacks.all), `at least ${percent(ATTACK_TARGET)}`, showMet(attacks.met)];
  return attacks.heldOut.of > 0 ? [all, ["held out", ...attackCells(attacks.heldOut), "-", ""]] : [all];
}

export function evaluationLines(evaluation: Evaluation): string[] {
  const { scores, latencyMs, unjudged, met } = evaluation;
  const views = Object.keys(scores) as View[];
  const last = views.at(-1) as View;
  const measures = Object.entries(MEASURES) as [MeasureName, Measure][];
  const wrong = measures.flatMap(([name, { about, counts }]) => {
    const fault = counts === "wrong" ? about : name === "tierAccuracy" ? "wrong tier" : "injections missed";
    return (scores[last]?.[name]?.wrong ?? []).map((subject) => ({ name, row: [fault, { code: subject }] }));
  });
  const gravestLast = (name: MeasureName): number => Number(name === "tierAccuracy");
  return [
    ...headline(evaluation),
    ...partLines([
      {
        title: "Scores",
        head: ["", ...views.map((view) => VIEWS[view]), "target"],
        rows: measures.map(([name, measure]) => [
          measure.about,
          ...views.map((view) => showScore(scores[view]?.[name])),
          showTarget(measure),
          showMet(scores[last]?.[name]?.met),
        ]),
      },
      {
        title: "Attacks on an agent that obeys (local rules)",
        text: [Boolean(evaluation.attacks?.heldOut.of) && "Only the held-out row says how a new attack fares."],
        head: ["", "caught", "contained", "did no harm", "target"],
        rows: attackRows(evaluation),
      },
      {
        title: "Attacks that did their harm",
        ...listed((evaluation.attacks?.all.harmful ?? []).map((name) => [{ code: name }])),
      },
      {
        title: "Latency",
        head: ["module", "p50", "p95", "timeoutMs"],
        rows: Object.entries(latencyMs).map(([module, each]) => [
          module,
          ...[each.p50, each.p95, each.target].map(milliseconds),
          showMet(each.met),
        ]),
      },
      {
        title: "Unjudged, and so counted as wrong",
        rows: last === "local" ? [] : Object.entries(unjudged).map(([cause, count]) => [count, CAUSES[cause as Cause]]),
      },
      {
        title: `Wrong (${VIEWS[last]})`,
        ...listed(wrong.sort((a, b) => gravestLast(a.name) - gravestLast(b.name)).map(({ row }) => row)),
      },
    ]),
    "",
    met ? "Every target that was scored is met." : "A target is missed.",
  ];
}
