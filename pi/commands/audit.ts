import { parseArgs } from "node:util";
import { locate } from "../../src/policy/paths.ts";
import { notify } from "../display.ts";
import { type Subcommand, UsageError } from "./subcommand.ts";

const OPTIONS = {
  classify: { type: "boolean" },
  json: { type: "boolean" },
  log: { type: "string" },
  html: { type: "string" },
} as const;
const STATUS = "jev-audit";

/** Quotes keep a path with spaces together. */
function parse(rest: string) {
  const args = [...rest.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError(`${(error as Error).message.split(". ")[0]}.`);
  }
}

const audit: Subcommand = {
  name: "audit",
  usage: "[sessions] [--classify] [--html FILE] [--log DIR] [--json]",
  about: "what the modules would have done in your past sessions",
  complete: () => Object.keys(OPTIONS).map((name) => `--${name}`),
  async run({ rest, ctx, session: { runtime } }) {
    const { values, positionals } = parse(rest);
    const { cwd, home } = runtime.host.place;
    const [html, logDir] = [values.html, values.log].map((path) => path && locate(path, cwd, home));
    const { runAudit } = await import("../../src/reports/audit/command.ts");
    const { auditLines, progressLine } = await import("../../src/reports/audit/lines.ts");
    const troubles = new Set<string>();
    const report = await runAudit({
      paths: positionals.map((path) => locate(path, cwd, home)),
      config: runtime.config,
      host: runtime.host,
      classify: values.classify,
      logDir,
      html,
      async agree(text) {
        ctx.ui.setStatus(STATUS, undefined);
        if (ctx.hasUI) return ctx.ui.confirm("Ask the classifier?", text);
        notify(ctx, { level: "warning", text });
        return true;
      },
      onProgress: (progress) => ctx.ui.setStatus(STATUS, progressLine(progress)),
      onTrouble: (text) => troubles.add(text),
    }).finally(() => ctx.ui.setStatus(STATUS, undefined));
    if (values.json) return [JSON.stringify(report)];
    return [...auditLines(report), ...report.skipped, ...troubles, ...(html ? [`Wrote ${html}.`] : [])];
  },
};

export const auditCommands: readonly Subcommand[] = [audit];
