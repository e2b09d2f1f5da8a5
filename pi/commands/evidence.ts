import { saveExport } from "../../src/reports/export.ts";
import { notify } from "../display.ts";
import { label, review } from "./labelling.ts";
import { numberFrom, parseOptions, pathFrom, problemLines } from "./options.ts";
import { type Invocation, type Subcommand, UsageError } from "./subcommand.ts";

const TEXT = { type: "string" } as const;

async function save(
  file: string | undefined,
  invocation: Invocation,
  content: () => Promise<string>,
): Promise<string[]> {
  if (file === undefined) return [];
  const path = pathFrom(file, invocation);
  saveExport(path, await content());
  return ["", `Wrote ${path}`];
}

const stats: Subcommand = {
  name: "stats",
  usage: "[days] [--csv file] [--html file]",
  about: "decisions, labels, latency, cost and savings",
  complete: () => ["--csv", "--html"],
  async run(invocation) {
    const { runtime } = invocation.session;
    const { values, positionals } = parseOptions(invocation, { days: TEXT, csv: TEXT, html: TEXT });
    const period = { paths: [], days: numberFrom(values.days ?? positionals[0]) };
    if (positionals.length > 1 || (period.days ?? 1) <= 0) throw new UsageError("expected one number of days above 0.");
    const report = await (await import("../../src/reports/stats/tally.ts")).gatherStats(period, runtime);
    const page = async () => (await import("../../src/reports/stats/page.ts")).statsPage(report);
    const csv = async () => {
      const chunks: string[] = [];
      await (await import("../../src/reports/stats/csv.ts")).exportCsv(period, runtime, (text) => chunks.push(text));
      return chunks.join("");
    };
    return [
      ...problemLines(report),
      ...(await import("../../src/reports/stats/parts.ts")).statsLines(report),
      ...(await save(values.html, invocation, page)),
      ...(await save(values.csv, invocation, csv)),
    ];
  },
};

const calibration: Subcommand = {
  name: "calibration",
  usage: "[inputs] [--sweep key --from --to --step] [--html file]",
  about: "score answers against your labels, or sweep a threshold",
  complete: () => ["--sweep", "--from", "--to", "--step", "--html"],
  async run(invocation) {
    const { values, positionals } = parseOptions(invocation, {
      sweep: TEXT,
      from: TEXT,
      to: TEXT,
      step: TEXT,
      html: TEXT,
    });
    const [from, to, step] = [values.from, values.to, values.step].map(numberFrom);
    const { rangeFor } = await import("../../src/reports/calibration/threshold.ts");
    const { calibrate } = await import("../../src/reports/calibration/calibrate.ts");
    const paths = positionals.map((path) => pathFrom(path, invocation));
    const report = await calibrate(
      paths,
      rangeFor({ sweep: values.sweep, from, to, step }),
      invocation.session.runtime,
    );
    const page = async () => (await import("../../src/reports/calibration/page.ts")).calibrationPage(report);
    return [
      ...problemLines(report),
      ...(await import("../../src/reports/calibration/parts.ts")).calibrationLines(report),
      ...(await save(values.html, invocation, page)),
    ];
  },
};

const recommend: Subcommand = {
  name: "recommend",
  usage: "",
  about: "which modules to make live, and which thresholds to move",
  async run({ session: { runtime } }) {
    const advice = await (await import("../../src/reports/calibration/recommend.ts")).recommend(runtime);
    const { recommendLines } = await import("../../src/reports/calibration/advice-lines.ts");
    return [...problemLines(advice), ...recommendLines(advice)];
  },
};

const evaluate: Subcommand = {
  name: "evaluate",
  usage: "[folder] [--save file]",
  about: "score your provider and the local rules on fixtures",
  complete: () => ["--save"],
  async run(invocation) {
    const { session, ctx } = invocation;
    const { values, positionals } = parseOptions(invocation, { save: TEXT });
    const folder = positionals.length > 0 ? pathFrom(positionals.join(" "), invocation) : undefined;
    const evaluation = await (await import("../../src/reports/evaluation/evaluate.ts")).evaluate(
      folder,
      session.runtime,
      (done, all) => {
        if (ctx.hasUI && done % 25 === 1) notify(ctx, { level: "info", text: `${done} of ${all} fixtures` });
      },
    );
    return [
      ...(await import("../../src/reports/evaluation/lines.ts")).evaluationLines(evaluation),
      ...(await save(values.save, invocation, async () => `${JSON.stringify(evaluation)}\n`)),
    ];
  },
};

export const evidenceCommands: readonly Subcommand[] = [label, review, stats, calibration, recommend, evaluate];
