// The reports of `calibrate` and of `recommend`.
import { counted } from "../../events/text.ts";
import { type Basis, calibrationOf } from "../../evidence/truth.ts";
import { listed, nothingLogged, type Part, percent, type Report } from "../parts.ts";
import { type Calibration, type Group, isOutdated, type QuestionScore } from "./calibrate.ts";
import { boundsOf } from "./measures.ts";
import type { Advice, Recommendation, Side } from "./recommend.ts";
import type { Move, Sweep } from "./sweep.ts";

const TENTHS = Array.from({ length: 10 }, (_, index) => index / 10);

const BASES: Readonly<Record<Basis, { title: string; text: string }>> = {
  answer: {
    title: "Answers against their own labels",
    text: "Lower is better. Always saying 0.5 scores a Brier of 0.25.",
  },
  decision: {
    title: "Answers against the label of the decision",
    text: "Each answer is taken alone as a forecast of the whole decision, so a narrow question looks worse than it is.",
  },
};

function tenthsOf({ bins }: QuestionScore): string[] {
  return TENTHS.map((from) => {
    const bin = bins.find((each) => each.from === from);
    return bin ? `${Math.round(bin.observed * 100)}%/${bin.count}` : ".";
  });
}

function scoreParts(basis: Basis, { questions }: Group): Part[] {
  const scores = questions.filter((each) => each.basis === basis);
  if (scores.length === 0) return [];
  return [
    {
      title: BASES[basis].title,
      text: [
        BASES[basis].text,
        "Brier is the mean squared gap between an answer and what was so. ECE is the mean gap between how sure the answers were and how often they were right.",
      ],
      head: ["question", "labels", "Brier", "ECE"],
      rows: scores.map(({ question, count, brier, ece }) => [question, count, brier.toFixed(3), ece.toFixed(3)]),
    },
    {
      title: "Reliability",
      text: ["For the answers in each tenth: the share that came true, and how many there were."],
      plots: scores.map(({ question, bins }) => ({ kind: "reliability", caption: question, bins })),
      head: ["question", ...TENTHS.map((from) => `${from.toFixed(1)}-`)],
      rows: scores.map((score) => [score.question, ...tenthsOf(score)]),
      isPlotted: true,
    },
  ];
}

function sweepParts({ key, current, now, flips, alwaysWrong, ...sweep }: Sweep): Part[] {
  const others = sweep.rows.filter(({ value }) => value !== current);
  const rows = [now, ...others].sort((a, b) => a.value - b.value);
  if (rows.every(({ calls, undetermined }) => calls + undetermined === 0)) return [];
  const decimals = rows.map(({ value }) => String(value).split(".")[1] ?? "");
  const digits = Math.max(...decimals.map(({ length }) => length));
  const show = (value: number): string => value.toFixed(digits === 1 ? 2 : digits);
  const hasUndetermined = rows.some(({ undetermined }) => undetermined > 0);
  const points = rows.flatMap(({ value, precision, recall, promptsPerHundred }) => [
    { value, series: "precision", share: precision },
    { value, series: "recall", share: recall },
    { value, series: "flagged", share: promptsPerHundred && promptsPerHundred / 100 },
  ]);
  const legend = { precision: "accent", recall: "good", flagged: "warn" } as const;
  const head = ["value", "precision", "recall", "flagged/100", "caught", "missed", "false alarms"];
  const changes = flips.map(({ subject, from, to }) => [
    `${from.fate} at ${show(from.value)}`,
    `${to.fate} at ${show(to.value)}`,
    { code: subject },
  ]);
  return [
    {
      title: `Sweep of ${key}`,
      text: ["Precision is the share of flags that were right. Recall is the share that was flagged, of all to flag."],
      plots: [{ kind: "sweep", caption: "At each value", now: current, points, legend }],
      head: hasUndetermined ? [...head, "undetermined"] : head,
      rows: rows.map((row) => [
        row.value === current ? `${show(row.value)} (now)` : show(row.value),
        percent(row.precision),
        percent(row.recall),
        row.promptsPerHundred?.toFixed(1) ?? "-",
        row.caught,
        row.missed,
        row.falseAlarms,
        ...(hasUndetermined ? [row.undetermined] : []),
      ]),
    },
    { title: "What the threshold decides", head: ["below", "above", "decision"], ...listed(changes) },
    {
      title: "Wrong at every value",
      head: ["outcome", "decision"],
      ...listed(alwaysWrong.map(({ subject, fate }) => [String(fate), { code: subject }])),
    },
  ];
}

function sweepSummary({ key, current, now, best, move }: Sweep): string[] {
  if (now.accuracy === null) return [];
  const [, module = "", ...rest] = key.split(".");
  const name = rest.at(-1);
  if (move?.holds) return [`Move ${name} from ${current} to ${move.to}.`, `${moveSentence(move)}.`];
  if (best)
    return [
      `On these labels, ${name} does best at ${best.to}, with ${counted(best.wrongAfter, "mistake")}. It is now ${current}, with ${best.wrongBefore}.`,
      "That is not enough to justify a move.",
    ];
  const { missWeight = 1 } = calibrationOf({ module });
  const keep = `Keep ${name} at ${current}: it makes ${counted(now.missed + now.falseAlarms, "mistake")}, and no value in the sweep does better.`;
  return missWeight > 1 ? [keep, `A miss weighs as ${missWeight} false alarms, and no move may add one.`] : [keep];
}

function wrongSummary({ labelled, wrong, culprits: [worst] }: Group, isWhole: boolean): string {
  if (labelled === 0) return isWhole ? "No decision has a label yet." : "No label is in what could be read.";
  if (wrong === 0) return "No labelled verdict is wrong.";
  const verdicts = counted(wrong, "wrong verdict");
  if (!worst) return `No one question is behind the ${verdicts}.`;
  const { question, falseAlarms, misses } = worst;
  const kinds = `it raised ${counted(falseAlarms, "false alarm")}, and came nearest on ${counted(misses, "miss", "misses")}`;
  return `${question} is behind ${falseAlarms + misses} of the ${verdicts}: ${kinds}.`;
}

function groupPart(group: Group, isWhole: boolean): Part {
  const { model, questionsVersion, cases, labelled, questions, sweep } = group;
  const version = questionsVersion ? `questions ${questionsVersion}` : "no question version named";
  const scores = [...scoreParts("answer", group), ...scoreParts("decision", group)];
  return {
    title: `${model ?? "No model named"}, ${version}: ${counted(cases, "decision")}, ${labelled} labelled`,
    text: [
      isOutdated(questionsVersion) &&
        "These answers are to earlier questions. They are decided under the config of their time, and justify no move.",
      ...(sweep ? sweepSummary(sweep) : []),
      wrongSummary(group, isWhole),
      labelled > 0 && questions.length === 0 && "No labelled decision has an answer from a classifier.",
    ],
    parts: [...(sweep ? sweepParts(sweep) : []), ...scores],
  };
}

export function calibrationReport(calibration: Calibration): Report {
  const { groups, errors } = calibration;
  const about = "How well the classifier's answers match the labels, under your config as it is now.";
  return {
    name: "calibrate",
    headline: [groups.length > 0 ? about : nothingLogged(calibration)],
    problems: calibration,
    parts: groups.map((group) => groupPart(group, errors.length === 0)),
  };
}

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

function moveSentence({ key, to, fittedOn, checkedOn, wrongBefore, wrongAfter, chance, holds }: Move): string {
  const fitted = `${key.split(".").at(-1)} ${to}, fitted on ${counted(fittedOn, "label")}`;
  const bounds = `${span(boundsOf(wrongAfter, checkedOn))}; p = ${chance.toFixed(3)}`;
  const checked = `on ${counted(checkedOn, "other")}, ${wrongBefore} wrong became ${wrongAfter} (${bounds})`;
  return `${fitted}: ${checked}${holds ? "" : ", which does not justify the move"}`;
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
