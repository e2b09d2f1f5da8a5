import { devNull } from "node:os";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { costOf } from "../../classifier/sender.ts";
import type { Served } from "../../classifier/uses.ts";
import { counted, dollars } from "../../events/text.ts";
import { distinctFilesAt } from "../../evidence/logs.ts";
import type { Host } from "../../host/host.ts";
import { Workers } from "../../host/workers.ts";
import { stoppedPart } from "../../modules/gate/reasons.ts";
import { type Config, type Layer, MODULE_NAMES, modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { locate } from "../../policy/paths.ts";
import { resolveConfig } from "../../policy/presets.ts";
import { Excerpts } from "../excerpts.ts";
import { providersOf, secretsOf } from "../setup.ts";
import { addFound, type Found, nothingFound, type Stop } from "./found.ts";
import { pruneFigures } from "./pruning.ts";
import type { AuditReport, SecretFinding, SessionFigures, Spot } from "./report.ts";
import { type Audited, AuditPool, auditSession, type Terms } from "./session.ts";
import { auditInThreads, threadsFor } from "./threads.ts";

interface AuditOptions extends Pick<Terms, "onWords"> {
  config: Config;
  /** Where the user is, and where keys come from. */
  host: Host;
  classify?: boolean;
  /** Without `classify`, the provider whose requests are estimated. By default a decision model. */
  estimateFor?: Served;
  /** An absolute path. Without it nothing is written. */
  logDir?: string;
  /** `file` is counted from 1. */
  onProgress?(file: number, toolCalls: number): void;
  /** Hears once of each trouble with the log, a provider or pi-jev itself. */
  onTrouble?(text: string): void;
}

/** A command is shown from the part that was stopped, unless that is within this many characters of its start. */
const WHOLE_COMMAND_CHARS = 60;

/** With no path, the user's Pi sessions. */
export async function sessionsAt(paths: string[], { env, place }: Host): Promise<string[]> {
  const own = locate(env.PI_CODING_AGENT_SESSION_DIR || join(place.agentDir, "sessions"), place.cwd, place.home);
  if (paths.length === 0) return distinctFilesAt([own]).catch(() => []);
  const files = await distinctFilesAt(paths);
  if (files.length > 0) return files;
  throw new Error(`there is no Pi session (*.jsonl) in ${paths.join(", ")}. Name a session file, or a folder of them.`);
}

/** The user's rules and thresholds, with every module in shadow, where it saves nothing and asks nobody. */
function configFor({ config, classify, logDir }: AuditOptions): Config {
  const on = { enabled: true, shadow: true };
  const modules = {
    ...Object.fromEntries(MODULE_NAMES.map((name) => [name, on])),
    prune: { ...on, trim: on, context: on },
  };
  const telemetry = { enabled: logDir !== undefined, ...(logDir && { dir: logDir }) };
  const layer: Layer = { enabled: true, modules, telemetry, ...(!classify && { providers: [] }) };
  return resolveConfig(config, layer);
}

async function termsFor(files: readonly string[], options: AuditOptions): Promise<Terms> {
  const { host, classify, estimateFor = {}, onWords } = options;
  const config = configFor(options);
  const secrets = await secretsOf(options, devNull);
  return {
    config,
    // Each task looks through the variables, which is slow in `process.env` itself.
    host: { ...host, env: { ...host.env } },
    spec: await secrets.spec(config),
    names: new Set(files.map((file) => basename(file))),
    estimateFor: classify ? undefined : estimateFor,
    onWords,
  };
}

async function* auditInTurn(files: readonly string[], terms: Terms, pool: AuditPool): AsyncGenerator<Audited> {
  for (const file of files) yield auditSession(file, terms, pool);
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

function byPlace(a: Spot, b: Spot): number {
  if (a.file === b.file) return a.line - b.line;
  return a.file < b.file ? -1 : 1;
}

/** The findings as they may be shown, now that every session has given away its secrets. */
async function masked(found: Found, excerpts: Excerpts): Promise<AuditReport["findings"]> {
  const most = LIMITS.auditExcerptChars;
  const show = async <F extends { subject: string }>(finding: F): Promise<F> => ({
    ...finding,
    subject: finding.subject && oneLine(await excerpts.show([finding.subject], most)),
  });
  const showStop = async ({ call: { tool, command, place }, ...stop }: Stop) => {
    const partOf = (masked: string): string | undefined => {
      const part = stoppedPart(masked, stop.rule, place);
      if (!part || masked.slice(0, WHOLE_COMMAND_CHARS).includes(part)) return undefined;
      return `${tool} … ${part}`;
    };
    const part = command.length > WHOLE_COMMAND_CHARS && (await excerpts.showPart(command, partOf, most));
    return part ? { ...stop, subject: oneLine(part) } : show(stop);
  };
  const showSecret = async (secret: SecretFinding) => {
    const name = secret.name && (await excerpts.show([secret.name], most));
    return show({ ...secret, name });
  };
  const inTurn = pLimit(1);

  excerpts.know(found.mayLackSecrets ? undefined : [...found.secrets.keys()]);
  const secrets = [...found.secrets.values()].slice(0, LIMITS.auditFindings);
  return {
    stopped: await inTurn.map(found.stopped.sort(byPlace), showStop),
    secrets: await inTurn.map(secrets.sort(byPlace), showSecret),
    injections: await inTurn.map(found.injections.sort(byPlace), show),
    watchdog: await inTurn.map(found.watchdog.sort(byPlace), show),
  };
}

async function auditWith(pool: AuditPool, files: readonly string[], options: AuditOptions): Promise<AuditReport> {
  const found = nothingFound();
  const figures: SessionFigures[] = [];
  const skipped: string[] = [];
  const troubles = new Set<string>();
  let done = 0;
  const onCalls = (calls: number): void => options.onProgress?.(done + 1, found.counts.toolCalls + calls);
  const terms = { ...(await termsFor(files, options)), onCalls };
  // No thread can reach Pi's logins, or what Pi knows of its tools.
  const needsPi = options.classify || options.onWords || options.host.hintsOf;
  const threads = needsPi ? 1 : await threadsFor(files);
  const sessions = threads > 1 ? auditInThreads(files, terms, threads) : auditInTurn(files, terms, pool);
  if (files.length > 0) onCalls(0);
  for await (const audited of sessions) {
    addFound(found, audited.found);
    if (audited.figures) figures.push(audited.figures);
    if (audited.skipped) skipped.push(audited.skipped);
    for (const text of audited.troubles) {
      if (!troubles.has(text)) options.onTrouble?.(text);
      troubles.add(text);
    }
    if (++done < files.length) onCalls(0);
  }

  const { toolCalls, gate, router, shield, classifier } = found.counts;
  gate.unknown = toolCalls - gate.allow - gate.confirm - gate.block;
  router.prompts = router.cheap + router.standard + router.strong + router.unjudged;
  shield.secrets = found.secrets.size;
  if (!options.classify) classifier.costUsd = costOf({ ...classifier, outputTokens: 0 }, options.config);
  return {
    sessions: figures.length,
    classified: options.classify === true,
    live: MODULE_NAMES.filter((module) => modeOf(options.config, module) === "live"),
    ...found.counts,
    rules: found.rules.sort((a, b) => a.outcome.localeCompare(b.outcome) || b.calls - a.calls),
    prune: pruneFigures(found.pruned),
    findings: await masked(found, new Excerpts(new Workers(pool, async () => terms.spec))),
    files: figures,
    skipped,
  };
}

/** Runs the modules over recorded Pi sessions, which it only reads. A file that cannot be read is listed in `skipped`. */
export function audit(files: readonly string[], options: AuditOptions): Promise<AuditReport> {
  const pool = new AuditPool();
  return auditWith(pool, files, options).finally(() => pool.end());
}

/** What `classify` would send and cost, in a sentence. Nothing is sent to find that out. */
export async function costOfAsking(files: readonly string[], options: AuditOptions): Promise<string> {
  const [first] = await providersOf(options);
  const { apiKeyEnv } = options.config;
  if (!first)
    throw new Error(`--classify needs a provider, and none is set up. Set ${apiKeyEnv}, or leave the flag out.`);
  const { uses, passed, isChat, prices, host } = first;
  // The audit that follows meets the same troubles, and tells of them.
  const estimating = { ...options, estimateFor: { uses, passed, isChat }, onTrouble: undefined };
  const { classifier, sessions } = await audit(files, estimating);
  const cost = dollars(costOf({ ...classifier, outputTokens: 0 }, { budget: prices }));
  const size = `${counted(classifier.requests, "request")} and ${counted(classifier.inputTokens, "token")}`;
  const sent = `masked prompts, commands and output of ${counted(sessions, "session")}`;
  return `--classify sends ${sent} to ${host}: about ${size}, which cost about ${cost}.`;
}
