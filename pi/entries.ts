// What pi-jev keeps in Pi's own session file.

import type { Usage as PiUsage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import type { Bill } from "../src/classifier/budget.ts";
import type { Topics } from "../src/events/bus.ts";
import type { Usage } from "../src/events/events.ts";
import { type Decision, latencyMs } from "../src/events/steps.ts";
import type { Workers } from "../src/host/workers.ts";
import { LOG_SCHEMAS } from "../src/machines/index.ts";
import { isToolFact, type ToolFact } from "../src/modules/tool-use.ts";
import { masked, WORDS_ENTRY } from "../src/reports/words.ts";

const USAGE_KIND = "pi-jev";
const IN_SHADOW = "in shadow";
const TOOL_ENTRY = "jev-tool";

export function piUsage({ inputTokens: input, outputTokens: output }: Usage, costUsd: number): PiUsage {
  const cost = { input: costUsd, output: 0, cacheRead: 0, cacheWrite: 0, total: costUsd };
  return { input, output, cacheRead: 0, cacheWrite: 0, totalTokens: input + output, cost };
}

/** The tools' budget and counts last through a resume. */
export function appendToolFact(pi: ExtensionAPI, fact: ToolFact): void {
  pi.appendEntry(TOOL_ENTRY, { ...fact, dropped: undefined });
}

/** From earlier runs of this session, on any branch. */
export function toolFactsSoFar(ctx: ExtensionContext): ToolFact[] {
  return entriesOfType(ctx.sessionManager.getEntries(), TOOL_ENTRY).flatMap((data) => {
    const schema = LOG_SCHEMAS.event(String((data as ToolFact | undefined)?.type));
    const fact = schema && v.safeParse(schema, data);
    return fact?.success && isToolFact(fact.output) ? [fact.output] : [];
  });
}

/** The format of all our entries. One whose data states none has the first. */
const ENTRY_FORMAT = 1;

const LaterSchema = v.object({ format: v.pipe(v.number(), v.gtValue(ENTRY_FORMAT)) });

/** A warning, if a later release has written entries that this one cannot apply. */
export function laterEntriesNotice(entries: readonly SessionEntry[]): string | undefined {
  const later = entries.flatMap((entry) =>
    entry.type === "custom" && /^jev-[a-z-]{1,40}$/.test(entry.customType) && v.is(LaterSchema, entry.data)
      ? entry.customType
      : [],
  );
  if (later.length === 0) return undefined;
  return `a later release wrote this session's ${[...new Set(later)].join(", ")} entries, so they do not apply. Update pi-jev.`;
}

/** The data of each custom entry of this type, oldest first. */
export function entriesOfType(entries: readonly SessionEntry[], customType: string): unknown[] {
  return entries
    .flatMap((entry) => (entry.type === "custom" && entry.customType === customType ? [entry.data] : []))
    .filter((data) => !v.is(LaterSchema, data));
}

/** The data of the latest custom entry of this type. */
export function latestEntry(entries: readonly SessionEntry[], customType: string): unknown {
  const entry = entries.findLast((each) => each.type === "custom" && each.customType === customType);
  return entry?.type === "custom" && !v.is(LaterSchema, entry.data) ? entry.data : undefined;
}

export function appendDecision(pi: ExtensionAPI, decision: Decision): void {
  const { id, opening, verdict } = decision;
  const about = "toolCallId" in opening && { toolCallId: opening.toolCallId, tool: opening.tool };
  pi.appendEntry("jev-decision", { id, ...about, ...verdict, latencyMs: latencyMs(decision) });
}

export async function appendWords(pi: ExtensionAPI, worded: Topics["worded"], workers: Workers): Promise<void> {
  pi.appendEntry(WORDS_ENTRY, await masked(worded, workers));
}

/** Pi before 1.8 has no usage entries, so there the same record is a custom one. */
export function appendUsage(pi: ExtensionAPI, billed: Topics["billed"]): void {
  const record = {
    kind: USAGE_KIND,
    provider: billed.provider,
    model: billed.model,
    usage: piUsage(billed, billed.costUsd),
    ...(!billed.live && { note: IN_SHADOW }),
  };
  if (typeof pi.appendUsage === "function") pi.appendUsage(record);
  else pi.appendEntry("jev-usage", record);
}

const UsageRecord = v.object({
  kind: v.literal(USAGE_KIND),
  usage: v.object({ input: v.number(), output: v.number(), cost: v.optional(v.object({ total: v.number() })) }),
  note: v.optional(v.string()),
});

/** What the live modules, or those in shadow, spent in earlier runs of this session, on any branch. */
export function usageSoFar(ctx: ExtensionContext, live: boolean): Bill {
  const spent = ctx.sessionManager.getEntries().flatMap((entry) => {
    const record = entry.type === "custom" && entry.customType === "jev-usage" ? entry.data : entry;
    return v.is(UsageRecord, record) && (record.note !== IN_SHADOW) === live ? [record.usage] : [];
  });
  const sum = (field: "input" | "output"): number => spent.reduce((total, usage) => total + usage[field], 0);
  const costUsd = spent.reduce((total, { cost }) => total + (cost?.total ?? 0), 0);
  return { answered: spent.length, costUsd, usage: { inputTokens: sum("input"), outputTokens: sum("output") } };
}
