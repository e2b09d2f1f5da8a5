// The work of `audit`, which is loaded on first use.
import { join, resolve } from "node:path";
import { costOf } from "../classifier/sender.ts";
import { counted, dollars } from "../events/text.ts";
import type { Host } from "../host/host.ts";
import { locate } from "../policy/paths.ts";
import { type AuditOptions, audit } from "../reports/audit/audit.ts";
import { auditReport } from "../reports/audit/parts.ts";
import { providersOf } from "../reports/setup.ts";
import { withoutDuplicates } from "../store/duplicates.ts";
import { findLogs } from "../store/log-reader.ts";
import type { Terminal } from "./command.ts";
import { advising, type Found } from "./report.ts";

export interface Flags {
  classify?: boolean;
  yes?: boolean;
  log?: string;
}

/** With no path, the user's Pi sessions. */
async function filesFor(paths: string[], { env, place }: Host): Promise<string[]> {
  const own = locate(env.PI_CODING_AGENT_SESSION_DIR || join(place.agentDir, "sessions"), place.cwd, place.home);
  const found = paths.length > 0 ? await Promise.all(paths.map(findLogs)) : await findLogs(own).catch(() => []);
  const files = await withoutDuplicates(found.flat());
  if (files.length > 0 || paths.length === 0) return files;
  throw new Error(`there is no Pi session (*.jsonl) in ${paths.join(", ")}. Name a session file, or a folder of them.`);
}

async function stateCost(files: string[], options: AuditOptions): Promise<string> {
  const [first] = await providersOf(options);
  if (!first)
    throw new Error(
      `--classify needs a provider, and none is set up. Set ${options.config.apiKeyEnv}, or leave the flag out.`,
    );
  const { uses, passed, isChat, prices, host } = first;
  const { classifier, sessions } = await audit(files, { ...options, estimateFor: { uses, passed, isChat } });
  const cost = costOf({ inputTokens: classifier.inputTokens, outputTokens: 0 }, { budget: prices });
  return `--classify sends masked prompts, commands and output of ${counted(sessions, "session")} to ${host}: about ${counted(classifier.requests, "request")} and ${counted(classifier.inputTokens, "token")}, which cost about ${dollars(cost)}.`;
}

/** Throws at bad usage, and when no file is a session. */
export async function runAudit(paths: string[], { classify, yes, log }: Flags, terminal: Terminal): Promise<Found> {
  const setup = await terminal.setup();
  const { config, host } = setup;
  const files = await filesFor(paths.map(terminal.locate), host);
  const troubles = new Set<string>();
  const options: AuditOptions = {
    config,
    host,
    onProgress({ file, toolCalls }) {
      terminal.progress(`auditing file ${file} of ${files.length}, ${counted(toolCalls, "tool call")} so far`);
    },
    onTrouble(text) {
      if (!troubles.has(text)) terminal.warn(text);
      troubles.add(text);
    },
  };
  if (classify && files.length > 0) {
    terminal.warn(await stateCost(files, options));
    const agrees = yes || !terminal.canAsk || (await terminal.agree("ask the classifier?"));
    if (!agrees) throw new Error("nothing was sent.");
  }
  const json = await audit(files, { ...options, classify, logDir: log && resolve(terminal.locate(log)) });
  if (json.sessions === 0 && files.length > 0) throw new Error(json.skipped.join("\n"));
  if (!classify)
    json.classifier.costUsd = costOf({ inputTokens: json.classifier.inputTokens, outputTokens: 0 }, config);
  return { json, report: auditReport(json), next: json.sessions > 0 ? advising(setup, { audit: json }) : undefined };
}
