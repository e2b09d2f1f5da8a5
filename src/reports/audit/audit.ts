import { realpath } from "node:fs/promises";
import { devNull } from "node:os";
import { basename } from "node:path";
import { Chain } from "../../classifier/chain.ts";
import type { Served } from "../../classifier/uses.ts";
import type { Topics } from "../../events/bus.ts";
import type { Host } from "../../host/host.ts";
import { Secrets } from "../../host/secrets.ts";
import { Workers } from "../../host/workers.ts";
import { Runtime } from "../../modules/runtime.ts";
import type { Config, Layer } from "../../policy/config.ts";
import { MODULE_NAMES, modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { folderAt, isWithin } from "../../policy/paths.ts";
import { rootOf } from "../../policy/place.ts";
import { resolveConfig } from "../../policy/presets.ts";
import type { Place } from "../../shell/analysis.ts";
import { whyUnread } from "../../store/lines.ts";
import { openSession } from "../../store/session-file.ts";
import { Excerpts } from "../excerpts.ts";
import { estimateAsking } from "./estimate.ts";
import type { Subjects } from "./findings.ts";
import { Findings } from "./findings.ts";
import { forksIn, Player } from "./player.ts";
import { AuditPool } from "./pool.ts";
import { Pruning } from "./pruning.ts";
import type { AuditReport, Progress } from "./report.ts";
import { SecretTally, type Stretch, stretchOf } from "./secrets.ts";

export interface AuditOptions {
  config: Config;
  /** Where the user is, and where keys come from. */
  host: Host;
  classify?: boolean | undefined;
  /** Without `classify`, the provider whose requests are estimated. By default a decision model. */
  estimateFor?: Served;
  /** An absolute path. Without it nothing is written. */
  logDir?: string | undefined;
  onProgress?(progress: Progress): void;
  onWords?(worded: Topics["worded"]): void;
  /** Trouble with the log, a provider or pi-jev itself. */
  onTrouble?(text: string): void;
}

/** How many entries may be under way at once. */
const IN_FLIGHT = 32;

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

/** A session from another machine has another home folder, which its own path usually shows. */
function placeOf(recordedCwd: string, user: Place): Place {
  const cwd = folderAt(user.cwd, recordedCwd);
  const home = isWithin(user.home, cwd) ? undefined : /^\/(?:Users|home)\/[^/]+/.exec(cwd)?.[0];
  const elsewhere = home && { home, agentDir: `${home}/.pi/agent` };
  return { ...user, ...elsewhere, cwd, root: rootOf(cwd, home ?? user.home) };
}

function emptyReport({ classify, config }: AuditOptions): AuditReport {
  return {
    sessions: 0,
    toolCalls: 0,
    classified: classify === true,
    live: MODULE_NAMES.filter((module) => modeOf(config, module) === "live"),
    gate: { allow: 0, confirm: 0, block: 0, unknown: 0 },
    blocksAsked: 0,
    rules: [],
    shield: { results: 0, secrets: 0, injections: 0, unscanned: 0, unjudged: 0 },
    prune: new Pruning().figures,
    watchdog: { loops: 0, unverifiedDone: 0 },
    router: { prompts: 0, cheap: 0, standard: 0, strong: 0, unjudged: 0 },
    classifier: { requests: 0, inputTokens: 0, costUsd: 0, unanswered: 0 },
    findings: { stopped: [], secrets: [], injections: [], watchdog: [] },
    files: [],
    brokenLines: 0,
    skipped: [],
  };
}

interface AuditRun {
  options: AuditOptions;
  config: Config;
  pool: AuditPool;
  report: AuditReport;
  pruning: Pruning;
  secrets: SecretTally;
  subjects: Subjects;
  /** Of all the files in the audit. */
  names: ReadonlySet<string>;
  progress(toolCalls: number): void;
}

async function auditSession(file: string, run: AuditRun): Promise<void> {
  const { options, config, pool, report, pruning, secrets, subjects, names, progress } = run;
  const { header, entries, broken } = await openSession(file, LIMITS.sessionLineChars);
  const place = { ...placeOf(header.cwd, options.host.place), asOf: header.at };
  const runtime = new Runtime(
    {
      ...options.host,
      confirm: undefined,
      place,
      session: { id: header.id, file: await realpath(file) },
      stateless: true,
    },
    config,
    pool,
  );
  const { bus, scheduler } = runtime;
  const session = { file, project: basename(place.cwd) };
  const findings = new Findings(report, subjects, session, place);
  const own = new Pruning();
  const prunings = [own, pruning];
  bus.on("step", ({ event }) => {
    for (const each of prunings) each.noteEvent(event);
  });
  bus.on("decided", (decision) => {
    findings.noteDecision(decision);
    if (!options.classify) {
      const { requests, inputTokens } = estimateAsking(decision, config, options.estimateFor);
      report.classifier.requests += requests;
      report.classifier.inputTokens += inputTokens;
    }
    for (const each of prunings) each.noteVerdict(decision.verdict);
  });
  bus.on("worded", (worded) => options.onWords?.(worded));
  bus.on("billed", ({ inputTokens, costUsd }) => {
    report.classifier.requests++;
    report.classifier.inputTokens += inputTokens;
    report.classifier.costUsd += costUsd;
  });
  // What the gate says in shadow quotes the session, and is in the report, redacted.
  bus.on("notice", ({ text }) => text.startsWith("the gate ") || options.onTrouble?.(text));

  const forks = header.format > 1 ? await forksIn(file).catch(() => new Map()) : new Map();
  const player = new Player(runtime, findings.sources, forks);
  const unscanned: Stretch[] = [];
  const scan = (stretches: Stretch[]): Promise<void> => secrets.scan(stretches, session);
  // A fork begins with a copy of its past, which counts in the session that it came from.
  const ownFrom = header.parent && names.has(basename(header.parent)) ? header.at : Number.NEGATIVE_INFINITY;
  try {
    for await (const entry of entries) {
      if (entry.at < ownFrom && player.inherit(entry)) continue;
      await player.play(entry);
      if (entry.kind === "assistant") for (const each of prunings) each.noteReply(entry);
      unscanned.push(
        stretchOf(entry, entry.kind === "result" ? findings.sources.calls.get(entry.toolCallId)?.call : undefined),
      );
      if (unscanned.length < IN_FLIGHT) continue;
      await Promise.all([scheduler.idle(), scan(unscanned.splice(0))]);
      progress(report.toolCalls + player.toolCalls);
    }
  } finally {
    await player.endTurn();
    await scan([...unscanned, ...broken.map(({ text, number }) => ({ text, line: number, in: "a broken line" }))]);
    await runtime.close();
    report.sessions++;
    report.toolCalls += player.toolCalls;
    report.brokenLines += broken.length;
    report.files.push({
      file,
      format: header.format,
      toolCalls: player.toolCalls,
      brokenLines: broken.length,
      prune: own.figures,
    });
  }
}

/** Runs the modules over recorded Pi sessions, which it only reads. A file that cannot be read is listed in `skipped`. */
export async function audit(files: readonly string[], options: AuditOptions): Promise<AuditReport> {
  const report = emptyReport(options);
  const pool = new AuditPool();
  const config = configFor(options);
  const { host } = options;
  const secrets = new Secrets(host, devNull);
  // This reads the providers' keys, which are masked from then on.
  await new Chain(host, secrets, options.config).links(options.config);
  const excerpts = new Excerpts(new Workers(pool, () => secrets.spec(config)));
  const subjects: Subjects = new Map();
  const names = new Set(files.map((file) => basename(file)));
  const run = {
    options,
    config,
    pool,
    report,
    pruning: new Pruning(),
    secrets: new SecretTally(report, excerpts, subjects),
    subjects,
    names,
  };
  try {
    for (const [at, file] of files.entries()) {
      const progress = (toolCalls: number) => options.onProgress?.({ file: at + 1, files: files.length, toolCalls });
      progress(report.toolCalls);
      await auditSession(file, { ...run, progress }).catch((error) => report.skipped.push(whyUnread(file, error)));
    }
    await run.secrets.showNames();
    for (const [finding, subject] of subjects) {
      const most = LIMITS.auditExcerptChars;
      const text = await (typeof subject === "string" ? excerpts.show([subject], most) : subject(excerpts, most));
      finding.subject = text.replace(/\s+/g, " ").trim();
    }
  } finally {
    await pool.end();
  }
  const { gate, router, findings } = report;
  gate.unknown = report.toolCalls - gate.allow - gate.confirm - gate.block;
  router.prompts = router.cheap + router.standard + router.strong + router.unjudged;
  report.rules.sort((a, b) => a.outcome.localeCompare(b.outcome) || b.calls - a.calls);
  report.prune = run.pruning.figures;
  for (const list of Object.values(findings))
    list.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  return report;
}
