import { counted } from "../../events/text.ts";
import type { Basis } from "../../evidence/truth.ts";
import { decimal, listed, type Part, partLines, percent } from "../parts.ts";
import type { Calibration, Group, QuestionScore } from "./calibrate.ts";
import type { SweepRow } from "./sweep.ts";

export const NOTHING: string =
  "There is nothing to calibrate: no decision is logged. Work with Pi for a while, with telemetry.enabled left on.";

const MEASURES_EXPLAINED =
  "Brier is the mean squared gap between an answer and what was so. ECE is the mean gap between how sure the answers were and how often they were right.";

export const NEXT_STEPS: readonly [what: string, command: string][] = [
  ["See what your labels say to change", "pi-jev recommend"],
  ["Label more decisions, in Pi", "/jev review"],
];

export const BASES: Readonly<Record<Basis, { title: string; text: string }>> = {
  answer: {
    title: "Answers against their own labels",
    text: "Lower is better. Always saying 0.5 scores a Brier of 0.25.",
  },
  decision: {
    title: "Answers against the label of the decision",
    text: "Each answer is taken alone as a forecast of the whole decision, so a narrow question looks worse than it is.",
  },
};

export function groupTitle({ model, questionsVersion, cases, labelled }: Group): string {
  const source = `${model ?? "No model named"}, ${questionsVersion ? `questions ${questionsVersion}` : "no question version named"}`;
  return `${source}: ${counted(cases, "case")}, ${labelled} labelled`;
}

export function scoresPart({ questions }: Group, basis: Basis): Part {
  const scores = questions.filter((each) => each.basis === basis);
  return {
    title: BASES[basis].title,
    text: [BASES[basis].text, MEASURES_EXPLAINED],
    head: ["question", "labels", "Brier", "ECE"],
    rows: scores.map(({ question, count, brier, ece }) => [question, count, decimal(brier), decimal(ece)]),
  };
}

function curvesPart(scores: readonly QuestionScore[], basis: Basis): Part {
  const tenths = Array.from({ length: 10 }, (_, index) => index / 10);
  return {
    title: "Reliability",
    text: ["For the answers in each tenth, the share that came true, and how many there were."],
    head: ["question", ...tenths.map((from) => `${from.toFixed(1)}-`)],
    rows: scores
      .filter((each) => each.basis === basis)
      .map(({ question, bins }) => [
        question,
        ...tenths.map((from) => {
          const bin = bins.find((each) => each.from === from);
          return bin ? `${Math.round(bin.observed * 100)}%/${bin.count}` : ".";
        }),
      ]),
  };
}

export function sweepParts({ sweep }: Group): Part[] {
  if (!sweep?.rows.some(({ calls, undetermined }) => calls + undetermined > 0)) return [];
  const { key, current, rows, flips, alwaysWrong } = sweep;
  const digits = Math.max(...rows.map(({ value }) => String(value).split(".")[1]?.length ?? 0));
  const show = (value: number): string => value.toFixed(digits === 1 ? 2 : digits);
  const open = rows.some(({ undetermined }) => undetermined > 0);
  return [
    {
      title: `Sweep of ${key}`,
      text: [
        `It is now ${current}. Precision is the share of flags that were right. Recall is the share of cases to flag that were flagged.`,
      ],
      head: [
        "value",
        "precision",
        "recall",
        "flagged/100",
        "caught",
        "missed",
        "false alarms",
        ...(open ? ["undetermined"] : []),
      ],
      rows: rows.map((row) => [
        `${show(row.value)}${row.value === current ? " (now)" : ""}`,
        percent(row.precision),
        percent(row.recall),
        row.promptsPerHundred?.toFixed(1) ?? "-",
        ...[row.caught, row.missed, row.falseAlarms, ...(open ? [row.undetermined] : [])],
      ]),
    },
    {
      title: "What the threshold decides",
      head: ["below", "above", "case"],
      ...listed(
        flips.map(({ subject, from, to }) => [
          ...[from, to].map(({ fate, value }) => `${fate} at ${show(value)}`),
          { code: subject },
        ]),
      ),
    },
    {
      title: "Wrong at every value",
      head: ["outcome", "case"],
      ...listed(alwaysWrong.map(({ subject, fate }) => [fate, { code: subject }])),
    },
  ];
}

/** What a sweep comes to. A threshold's best value is found on the labels that score it, so this is no advice yet. */
function sweepSummary({ key, current, rows }: NonNullable<Group["sweep"]>): string | undefined {
  const mistakes = ({ missed, falseAlarms }: SweepRow): number => missed + falseAlarms;
  const distance = ({ value }: SweepRow): number => Math.abs(value - current);
  const [best] = rows.toSorted((a, b) => mistakes(a) - mistakes(b) || distance(a) - distance(b));
  if (!best || rows.every(({ accuracy }) => accuracy === null)) return undefined;
  const [name, fewest] = [key.split(".").at(-1), counted(mistakes(best), "mistake")];
  if (best.value === current)
    return `Keep ${name} at ${current}: no value in the sweep makes fewer than its ${fewest}.`;
  return `On these labels, ${name} does best at ${best.value}, with ${fewest}. It is now ${current}. Check a move on other labels before you make it.`;
}

/** What matters most in a group, in sentences. */
export function groupSummary({ sweep, questions }: Group): string[] {
  const [worst] = questions.toSorted((a, b) => b.ece - a.ece);
  return [
    sweep && sweepSummary(sweep),
    worst &&
      `The least calibrated question is ${worst.question}: ECE ${decimal(worst.ece)} on ${counted(worst.count, "label")}.`,
  ].filter((sentence) => sentence !== undefined);
}

export function groupHint({ questions, labelled }: Group): string | undefined {
  if (questions.length > 0) return undefined;
  return labelled > 0
    ? "No labelled case has an answer from a classifier to score."
    : "No answer has a label yet. /jev review collects some.";
}

export function calibrationLines({ groups }: Calibration): string[] {
  if (groups.length === 0) return [NOTHING];
  const lines = groups.flatMap((group, index) => {
    const bases = Object.keys(BASES) as Basis[];
    const scores = bases.flatMap((basis) => [scoresPart(group, basis), curvesPart(group.questions, basis)]);
    const heading = [groupTitle(group), ...groupSummary(group), groupHint(group)].filter((line) => line !== undefined);
    return [...(index > 0 ? [""] : []), ...heading, ...partLines([...scores, ...sweepParts(group)])];
  });
  return [...lines, "", ...NEXT_STEPS.map(([what, command]) => `${what}: ${command}`)];
}
