// The audit of one session. It runs in the caller's thread or in one of its own.
import { realpath } from "node:fs/promises";
import { basename } from "node:path";
import { questionsNamed } from "../../classifier/questions.ts";
import { type Served, serves } from "../../classifier/uses.ts";
import type { Topics } from "../../events/bus.ts";
import { findEffect } from "../../events/effects.ts";
import type { Use } from "../../events/modules.ts";
import type { Decision } from "../../events/steps.ts";
import type { Host } from "../../host/host.ts";
import { Workers } from "../../host/workers.ts";
import { stringsIn } from "../../modules/context/items.ts";
import { Runtime } from "../../modules/runtime.ts";
import type { Config } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { folderAt, isWithin, rootOf } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { whyUnread } from "../../store/lines.ts";
import { openSession } from "../../store/session-file.ts";
import { Pool } from "../../workers/pool.ts";
import type { RedactionSpec } from "../../workers/redact/redactor.ts";
import { runTask, type TaskInput, type TaskName, type TaskOutput } from "../../workers/tasks.ts";
import { Excerpts } from "../excerpts.ts";
import { Findings, type Stretch, stretchOf } from "./findings.ts";
import { type Found, nothingFound } from "./found.ts";
import { forksIn, Player } from "./player.ts";
import { countPruning, countReply, pruneFigures } from "./pruning.ts";
import type { SessionFigures } from "./report.ts";

/** The built-in patterns take a fraction of a second over this much. */
const INLINE_CHARS = 1024 * 1024;

/**
 * The audit waits for every task, so a thread gains it nothing and the trip there costs more than a small task does.
 * What may have to be stopped still goes to a thread: a large text, and the user's own patterns.
 */
export class AuditPool extends Pool {
  override async run<N extends TaskName>(name: N, input: TaskInput<N>, signal: AbortSignal): Promise<TaskOutput<N>> {
    const chars = stringsIn(input).reduce((sum, text) => sum + text.length, 0);
    if (chars > INLINE_CHARS || input.spec.custom.length > 0) return super.run(name, input, signal);
    return runTask({ name, input }) as TaskOutput<N>;
  }

  /** It outlives the runtime of each session, which would close it. */
  override async close(): Promise<void> {}

  end(): Promise<void> {
    return super.close();
  }
}

/** What is the same for every session of an audit. */
export interface Terms {
  config: Config;
  host: Host;
  /** The user's own secrets and patterns, to search the sessions for. */
  spec: RedactionSpec;
  /** Of all the files in the audit. */
  names: ReadonlySet<string>;
  /** The provider whose requests are estimated. Left out where a real one is asked. */
  estimateFor: Served | undefined;
  /** Hears now and then how many calls of the session have been played. */
  onCalls?(toolCalls: number): void;
  onWords?(worded: Topics["worded"]): void;
}

export interface Audited {
  found: Found;
  /** Left out if the file is no session. */
  figures?: SessionFigures;
  /** Why the file could not be read, or not to its end. */
  skipped?: string;
  /** With the log, a provider or pi-jev itself. */
  troubles: Set<string>;
}

/** How many entries may be under way at once. */
const IN_FLIGHT = 32;

/** A session from another machine has another home folder, which its own path usually shows. */
function placeOf(recordedCwd: string, user: Place): Place {
  const cwd = folderAt(user.cwd, recordedCwd);
  const home = isWithin(user.home, cwd) ? undefined : /^\/(?:Users|home)\/[^/]+/.exec(cwd)?.[0];
  const elsewhere = home && { home, agentDir: `${home}/.pi/agent` };
  return { ...user, ...elsewhere, cwd, root: rootOf(cwd, home ?? user.home) };
}

/** About what a state holds beside a tool's output: the setting, the user's request, a command. */
const STATE_CHARS = 1500;

/** What a provider would have been sent for this case. It errs high: it knows of no cache and no shared request. */
function estimateAsking(decision: Decision, { modules }: Config, provider: Served) {
  const { opening, steps, verdict } = decision;
  const effects = steps.flatMap((step) => step.effects);
  const questions = findEffect(effects, "classify")?.questions;
  const weighed = findEffect(effects, "weigh")?.outputs.length ?? 0;
  const outputChars = opening.type === "result.seen" ? opening.chars : weighed * LIMITS.trimPieceChars;
  const requests = questions ? Math.max(1, Math.ceil(outputChars / LIMITS.trimPieceChars)) : weighed;
  const purpose = {
    use: verdict.module as Use,
    live: false,
    questions: questions ?? [],
    tool: "tool" in opening ? opening.tool : undefined,
    isLocalOutput: opening.type === "result.seen" && !opening.external && modules.shield.scope === "auto",
  };
  if (requests === 0 || !serves(provider, purpose)) return { requests: 0, inputTokens: 0 };
  const asked = questionsNamed(questions ?? ["relevance"]);
  const overhead = STATE_CHARS + JSON.stringify(asked).length;
  return { requests, inputTokens: Math.ceil((outputChars + requests * overhead) / LIMITS.charsPerToken) };
}

function listen({ bus, config }: Runtime, findings: Findings, terms: Terms, { found, troubles }: Audited): void {
  const { classifier } = found.counts;
  const spend = ({ requests = 1, inputTokens = 0, costUsd = 0 }): void => {
    classifier.requests += requests;
    classifier.inputTokens += inputTokens;
    classifier.costUsd += costUsd;
  };
  countPruning(found.pruned, bus);
  bus.on("billed", spend);
  bus.on("decided", (decision) => {
    findings.noteDecision(decision);
    if (terms.estimateFor) spend(estimateAsking(decision, config, terms.estimateFor));
  });
  if (terms.onWords) bus.on("worded", terms.onWords);
  // What the gate says in shadow quotes the session, and is in the report, redacted.
  bus.on("notice", ({ text }) => {
    if (!text.startsWith("the gate ")) troubles.add(text);
  });
}

async function play(file: string, terms: Terms, pool: AuditPool, audited: Audited): Promise<void> {
  const { found } = audited;
  const { header, entries, broken } = await openSession(file, LIMITS.sessionLineChars);
  const place = { ...placeOf(header.cwd, terms.host.place), asOf: header.at };
  const host = { ...terms.host, place, session: { id: header.id, file: await realpath(file) } };
  const runtime = new Runtime({ ...host, confirm: undefined, stateless: true }, terms.config, pool);
  const findings = new Findings(found, file, place);
  listen(runtime, findings, terms, audited);

  const forks = header.format > 1 && (await forksIn(file).catch(() => undefined));
  const player = new Player(runtime, findings.sources, forks || new Map());
  const excerpts = new Excerpts(new Workers(pool, async () => terms.spec));
  const unsearched: Stretch[] = [];
  const search = (): Promise<void> => findings.noteSecrets(unsearched.splice(0), excerpts);
  // A fork begins with a copy of its past, which counts in the session that it came from.
  const ownFrom = header.parent && terms.names.has(basename(header.parent)) ? header.at : -Infinity;
  try {
    for await (const entry of entries) {
      if (entry.at < ownFrom && player.inherit(entry)) continue;
      await player.play(entry);
      if (entry.kind === "assistant") countReply(found.pruned, entry);
      const source = entry.kind === "result" ? findings.sources.calls.get(entry.toolCallId) : undefined;
      if (unsearched.push(stretchOf(entry, source?.call)) < IN_FLIGHT) continue;
      await Promise.all([runtime.scheduler.idle(), search()]);
      terms.onCalls?.(player.toolCalls);
    }
  } finally {
    await player.endTurn();
    for (const { text, number } of broken) unsearched.push({ text, line: number, in: "a broken line" });
    await search();
    await runtime.close();
    const size = { toolCalls: player.toolCalls, brokenLines: broken.length };
    Object.assign(found.counts, size);
    audited.figures = { file, format: header.format, ...size, prune: pruneFigures(found.pruned) };
  }
}

/** What comes before any damage counts. */
export async function auditSession(file: string, terms: Terms, pool: AuditPool): Promise<Audited> {
  const audited: Audited = { found: nothingFound(), troubles: new Set() };
  try {
    await play(file, terms, pool, audited);
  } catch (error) {
    audited.skipped = whyUnread(file, error);
  }
  return audited;
}
