import { counted } from "../../events/text.ts";
import type { Basis } from "../../evidence/truth.ts";
import { listed, type Part, percent, type Report } from "../parts.ts";
import type { Calibration, Group, QuestionScore } from "./calibrate.ts";
import type { SweepRow } from "./sweep.ts";

type Sweep = NonNullable<Group["sweep"]>;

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

function scoreParts(basis: Basis, scores: readonly QuestionScore[]): Part[] {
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

function sweepParts({ key, current, rows, flips, alwaysWrong }: Sweep): Part[] {
  if (rows.every(({ calls, undetermined }) => calls + undetermined === 0)) return [];
  const digits = Math.max(...rows.map(({ value }) => String(value).split(".")[1]?.length ?? 0));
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
      ...listed(alwaysWrong.map(({ subject, fate }) => [fate, { code: subject }])),
    },
  ];
}

/** What a sweep comes to. A threshold's best value is found on the labels that score it, so this is no advice yet. */
function sweepSummary({ key, current, rows }: Sweep): string | undefined {
  const mistakes = ({ missed, falseAlarms }: SweepRow): number => missed + falseAlarms;
  const distance = ({ value }: SweepRow): number => Math.abs(value - current);
  const [best] = rows.toSorted((a, b) => mistakes(a) - mistakes(b) || distance(a) - distance(b));
  if (!best || rows.every(({ accuracy }) => accuracy === null)) return undefined;
  const [name, fewest] = [key.split(".").at(-1), counted(mistakes(best), "mistake")];
  if (best.value === current)
    return `Keep ${name} at ${current}: no value in the sweep makes fewer than its ${fewest}.`;
  return `On these labels, ${name} does best at ${best.value}, with ${fewest}. It is now ${current}. Check a move on other labels before you make it.`;
}

function scoresSummary({ questions, labelled }: Group): string {
  const [worst] = questions.toSorted((a, b) => b.ece - a.ece);
  if (worst)
    return `The least calibrated question is ${worst.question}: ECE ${worst.ece.toFixed(3)} on ${counted(worst.count, "label")}.`;
  return labelled > 0 ? "No labelled decision has an answer from a classifier." : "No answer has a label yet.";
}

function groupPart(group: Group): Part {
  const { model, questionsVersion, cases, labelled, questions, sweep } = group;
  const version = questionsVersion ? `questions ${questionsVersion}` : "no question version named";
  const byBasis = [...Map.groupBy(questions, ({ basis }) => basis)].sort(([a], [b]) => a.localeCompare(b));
  return {
    title: `${model ?? "No model named"}, ${version}: ${counted(cases, "decision")}, ${labelled} labelled`,
    text: [sweep && sweepSummary(sweep), scoresSummary(group)],
    parts: [...(sweep ? sweepParts(sweep) : []), ...byBasis.flatMap(([basis, scores]) => scoreParts(basis, scores))],
  };
}

export function calibrationReport(calibration: Calibration): Report {
  const known = { name: "calibration", problems: calibration };
  if (calibration.groups.length === 0) {
    const none = "No decision is logged. Work with Pi for a while, with telemetry.enabled left on.";
    return { ...known, headline: [none], parts: [] };
  }
  return {
    ...known,
    headline: ["How well the classifier's answers match the labels."],
    parts: calibration.groups.map(groupPart),
    next: [
      { what: "See what your labels say to change", command: "pi-jev recommend" },
      { what: "Label more decisions, in Pi", command: "/jev review" },
    ],
  };
}
