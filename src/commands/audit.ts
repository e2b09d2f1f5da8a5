import { resolve } from "node:path";
import { counted } from "../events/text.ts";
import type { Command } from "./command.ts";
import { advising, reportCommand } from "./report.ts";

export const audit: Command = reportCommand<{ classify?: boolean; yes?: boolean; log?: string }>({
  name: "audit",
  about: "what the modules would have done in your past sessions",
  operands: ["[sessions...]", "session files, or folders of them (default: your Pi sessions)"],
  options: [
    { flags: "--classify", about: "ask the provider too, after stating the cost; without it nothing is sent" },
    { flags: "-y, --yes", about: "with --classify, do not wait for a yes" },
    { flags: "--log <dir>", about: "write an event log for each session, for replay and what-if" },
  ],
  async find(paths, { classify, yes, log }, terminal) {
    const { runAudit } = await import("../reports/audit/command.ts");
    const { auditReport } = await import("../reports/audit/parts.ts");
    const setup = await terminal.setup();
    const { config, host } = setup;
    const troubles = new Set<string>();
    const json = await runAudit({
      paths: paths.map(terminal.locate),
      config,
      host,
      classify,
      logDir: log && resolve(terminal.locate(log)),
      async agree(statement) {
        terminal.warn(statement);
        return yes || !terminal.canAsk || terminal.agree("ask the classifier?");
      },
      onProgress({ file, files, toolCalls }) {
        terminal.progress(`auditing file ${file} of ${files}, ${counted(toolCalls, "tool call")} so far`);
      },
      onTrouble(text) {
        if (!troubles.has(text)) terminal.warn(text);
        troubles.add(text);
      },
    });
    const next = json.sessions > 0 ? advising(setup, { audit: json }) : undefined;
    return { json, report: auditReport(json), next };
  },
});
