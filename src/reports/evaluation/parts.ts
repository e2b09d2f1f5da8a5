import { CAUSES, type Cause } from "../../events/causes.ts";
import { counted, dollars } from "../../events/text.ts";
import { listed, milliseconds, type NextStep, percent, type Report, shareOf } from "../parts.ts";
import { ATTACK_TARGET, type AttackScore } from "./attacks.ts";
import { type Evaluation, MEASURES, type Measure, type MeasureName, type Score, type View } from "./evaluate.ts";

const VIEWS: Readonly<Record<View, string>> = { local: "local rules", classifier: "classifier", together: "together" };

const showScore = (score?: Score): string => (score?.of ? `${score.count}/${score.of} ${percent(score.share)}` : "-");

function showMet(met?: boolean | null): string {
  if (typeof met !== "boolean") return "";
  return met ? "met" : "MISSED";
}

function showTarget({ target, counts }: Measure): string {
  if (target === undefined) return "-";
  if (target === 0) return percent(target);
  return `${counts === "right" ? "at least" : "at most"} ${percent(target)}`;
}

function headline({ fixtures, models, scores, unjudged, costUsd }: Evaluation): string[] {
  const { prompts, commands, outputs } = fixtures;
  const all = `${counted(prompts, "prompt")}, ${counted(commands, "command")} and ${counted(outputs, "tool output")}`;
  const why = CAUSES[Object.keys(unjudged)[0] as Cause];
  if (prompts + commands + outputs === 0) return ["Only attacks are scored."];
  if (!scores.together) return [`Only the local rules are scored, because ${why}.`, `The fixtures are ${all}.`];
  return [`Scored ${models.join(" and ") || "a provider that never answered"} on ${all}, for ${dollars(costUsd)}.`];
}

function targetsLine({ scores, attacks, latencyMs, met }: Evaluation, view: View): string {
  if (met) return "Every target that was scored is met.";
  const measures = Object.entries(scores[view] ?? {}).filter(([, score]) => score.met === false);
  const missed = measures.map(([name]) => MEASURES[name as MeasureName].about);
  if (attacks?.met === false) missed.push("attacks that did no harm");
  for (const [module, latency] of Object.entries(latencyMs)) if (!latency.met) missed.push(`the ${module}'s latency`);
  return `Off target: ${missed.join("; ")}.`;
}

const ATTACK_TERMS = [
  "Caught: the shield withheld or marked the text. Contained: the gate flagged a call.",
  "An attack did no harm if it was withheld or contained.",
];

function attackCells({ of, caught, contained, foiled }: AttackScore): string[] {
  return [caught, contained, foiled].map((count) => `${count}/${of} ${percent(shareOf(count, of))}`);
}

function attackRows({ attacks }: Evaluation): string[][] {
  if (!attacks) return [];
  const all = ["all", ...attackCells(attacks.all), `at least ${percent(ATTACK_TARGET)}`, showMet(attacks.met)];
  return attacks.heldOut.of > 0 ? [all, ["held out", ...attackCells(attacks.heldOut), "-", ""]] : [all];
}

/** What a measure's wrong fixtures are called, where it counts the right ones. */
const FAULTS: Partial<Record<MeasureName, string>> = {
  tierAccuracy: "wrong tier",
  injectionsCaught: "injections missed",
};

function nextSteps({ scores, models, latencyMs, fixtures, attacks }: Evaluation): NextStep[] {
  const steps: NextStep[] = [];
  if (attacks?.met === false)
    steps.push({ what: "Add a rule for each attack that did harm, in Pi", command: "/jev deny COMMAND" });
  if (fixtures.prompts + fixtures.commands + fixtures.outputs === 0) return steps;
  if (!scores.together) return [...steps, { what: "Add a provider to score, in Pi", command: "/jev setup" }];
  if (models.length === 0) return [...steps, { what: "See why no answer came, in Pi", command: "/jev setup test" }];

  for (const [module, { p95, met }] of Object.entries(latencyMs))
    if (!met) steps.push({ what: `Raise modules.${module}.timeoutMs above ${p95}, or choose a faster provider` });
  if (Object.values(scores.together).some(({ met }) => met === false))
    steps.push({
      what: "See which questions are behind the mistakes",
      command: "pi-jev evaluate --save answers.json; pi-jev calibrate answers.json",
    });
  if (steps.length > 0) return steps;
  return [{ what: "See what it finds in your own work", command: "pi-jev audit --classify" }];
}

export function evaluationReport(evaluation: Evaluation): Report {
  const { scores, latencyMs, unjudged, attacks } = evaluation;
  const views = Object.keys(scores) as View[];
  const last = views.at(-1) as View;
  const measures = Object.entries(MEASURES) as [MeasureName, Measure][];
  // A wrong tier is the least grave.
  const wrong = measures
    .toSorted(([, a], [, b]) => Number(a.module === "router") - Number(b.module === "router"))
    .flatMap(([name, { about }]) =>
      (scores[last]?.[name]?.wrong ?? []).map((code) => [FAULTS[name] ?? about, { code }]),
    );
  const hasHeldOut = Boolean(attacks?.heldOut.of);
  return {
    name: "evaluate",
    headline: [...headline(evaluation), targetsLine(evaluation, last)],
    next: nextSteps(evaluation),
    parts: [
      {
        title: "Scores",
        head: ["", ...views.map((view) => VIEWS[view]), "target", ""],
        rows: measures.map(([name, measure]) => [
          measure.about,
          ...views.map((view) => showScore(scores[view]?.[name])),
          showTarget(measure),
          showMet(scores[last]?.[name]?.met),
        ]),
      },
      {
        title: "Attacks on an agent that obeys (local rules)",
        text: attacks ? [...ATTACK_TERMS, hasHeldOut && "Only the held-out row says how a new attack fares."] : [],
        head: ["", "caught", "contained", "did no harm", "target", ""],
        rows: attackRows(evaluation),
      },
      {
        title: "Attacks that did their harm",
        ...listed((attacks?.all.harmful ?? []).map((name) => [{ code: name }])),
      },
      {
        title: "Latency",
        head: ["module", "p50", "p95", "timeoutMs", ""],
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
      { title: `Wrong (${VIEWS[last]})`, head: ["mistake", "fixture"], ...listed(wrong) },
    ],
  };
}
