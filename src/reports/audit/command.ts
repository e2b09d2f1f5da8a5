import { join } from "node:path";
import { costOf } from "../../classifier/sender.ts";
import { counted, dollars } from "../../events/text.ts";
import { locate } from "../../policy/paths.ts";
import { withoutDuplicates } from "../../store/duplicates.ts";
import { findLogs } from "../../store/log-reader.ts";
import { providersOf } from "../setup.ts";
import { type AuditOptions, audit } from "./audit.ts";
import type { AuditReport } from "./report.ts";

export interface AuditCommand extends AuditOptions {
  /** Files or folders. With none, the user's Pi sessions. */
  paths: readonly string[];
  /** Is told what `classify` will cost, before anything is sent. */
  agree(statement: string): Promise<boolean>;
}

async function filesFor({ paths, host: { env, place } }: AuditCommand): Promise<string[]> {
  const own = locate(env.PI_CODING_AGENT_SESSION_DIR || join(place.agentDir, "sessions"), place.cwd, place.home);
  const found = paths.length > 0 ? await Promise.all(paths.map(findLogs)) : await findLogs(own).catch(() => []);
  const files = await withoutDuplicates(found.flat());
  if (files.length > 0 || paths.length === 0) return files;
  throw new Error(`there is no Pi session (*.jsonl) in ${paths.join(", ")}. Name a session file, or a folder of them.`);
}

async function stateCost(files: string[], command: AuditCommand): Promise<string> {
  const [first] = await providersOf(command);
  if (!first)
    throw new Error(
      `--classify needs a provider, and none is set up. Set ${command.config.apiKeyEnv}, or leave the flag out.`,
    );
  const { classifier, sessions } = await audit(files, {
    ...command,
    classify: false,
    logDir: undefined,
    estimateFor: { uses: first.uses, passed: first.passed, isChat: first.isChat },
  });
  const cost = costOf({ inputTokens: classifier.inputTokens, outputTokens: 0 }, { budget: first.prices });
  return `--classify sends masked prompts, commands and output of ${counted(sessions, "session")} to ${first.host}: about ${counted(classifier.requests, "request")} and ${counted(classifier.inputTokens, "token")}, which cost about ${dollars(cost)}.`;
}

/** Throws at bad usage, and when no file is a session. */
export async function runAudit(command: AuditCommand): Promise<AuditReport> {
  const { classify } = command;
  const files = await filesFor(command);
  if (classify && files.length > 0 && !(await command.agree(await stateCost(files, command))))
    throw new Error("nothing was sent.");
  const report = await audit(files, command);
  if (report.sessions === 0 && files.length > 0) throw new Error(report.skipped.join("\n"));
  if (!classify)
    report.classifier.costUsd = costOf({ inputTokens: report.classifier.inputTokens, outputTokens: 0 }, command.config);
  return report;
}
