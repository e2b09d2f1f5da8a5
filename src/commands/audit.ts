import type { Flags } from "./auditing.ts";
import type { Command } from "./command.ts";
import { reportCommand } from "./report.ts";

export const audit: Command = reportCommand<Flags>({
  name: "audit",
  about: "what the modules would have done in your past sessions",
  operands: ["[sessions...]", "session files, or folders of them (default: your Pi sessions)"],
  options: [
    { flags: "--classify", about: "ask the provider too, after stating the cost; without it nothing is sent" },
    { flags: "-y, --yes", about: "with --classify, do not wait for a yes" },
    { flags: "--log <dir>", about: "write an event log for each session, for replay and what-if" },
  ],
  find: async (...given) => (await import("./auditing.ts")).runAudit(...given),
});
