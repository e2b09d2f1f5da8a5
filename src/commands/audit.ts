import { resolve } from "node:path";
import { type Command, JSON_OPTION, printJson } from "./command.ts";

export const audit: Command<{ json?: boolean; classify?: boolean; yes?: boolean; log?: string; html?: string }> = {
  name: "audit",
  about: "what the modules would have done in your past sessions",
  operands: ["[sessions...]", "session files, or folders of them (default: your Pi sessions)"],
  options: [
    { flags: "--classify", about: "ask the provider too, after stating the cost; without it nothing is sent" },
    { flags: "-y, --yes", about: "with --classify, do not wait for a yes" },
    { flags: "--log <dir>", about: "write an event log for each session, for replay and what-if" },
    { flags: "--html <file>", about: "write the report as one self-contained page" },
    JSON_OPTION,
  ],
  async run(paths, { json, classify, yes, log, html }, terminal) {
    const { runAudit } = await import("../reports/audit/command.ts");
    const { auditLines, progressLine } = await import("../reports/audit/lines.ts");
    const { config, host } = await terminal.setup();
    const troubles = new Set<string>();
    const report = await runAudit({
      paths: paths.map(terminal.locate),
      config,
      host,
      classify,
      logDir: log && resolve(terminal.locate(log)),
      html: html && terminal.locate(html),
      async agree(statement) {
        terminal.warn(statement);
        return yes || !terminal.canAsk || terminal.agree("ask the classifier?");
      },
      onProgress: (progress) => terminal.progress(progressLine(progress)),
      onTrouble(text) {
        if (!troubles.has(text)) terminal.warn(text);
        troubles.add(text);
      },
    });
    for (const message of report.skipped) terminal.warn(message);
    if (html) terminal.warn(`wrote ${terminal.locate(html)}`);
    if (json) printJson(terminal, report);
    else terminal.print(auditLines(report));
  },
};
