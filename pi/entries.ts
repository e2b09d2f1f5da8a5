// What pi-jev keeps in Pi's own session file.
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Topics } from "../src/events/bus.ts";
import type { Usage } from "../src/events/events.ts";
import type { Decision } from "../src/events/steps.ts";
import { latencyMs } from "../src/reports/decisions.ts";

const USAGE_KIND = "pi-jev";

/** The data of the latest custom entry of this type. */
export function latestEntry(entries: readonly SessionEntry[], customType: string): unknown {
  const entry = entries.findLast((each) => each.type === "custom" && each.customType === customType);
  return entry?.type === "custom" ? entry.data : undefined;
}

export function appendDecision(pi: ExtensionAPI, decision: Decision): void {
  const { id, opening, verdict } = decision;
  const about = "toolCallId" in opening && { toolCallId: opening.toolCallId, tool: opening.tool };
  pi.appendEntry("jev-decision", { id, ...about, ...verdict, latencyMs: latencyMs(decision) });
}

/** Pi before 1.8 has no usage entries, so there the same record is a custom one. */
export function appendUsage(
  pi: ExtensionAPI,
  { provider, model, inputTokens: input, outputTokens: output, costUsd }: Topics["billed"],
): void {
  const cost = { input: costUsd, output: 0, cacheRead: 0, cacheWrite: 0, total: costUsd };
  const usage = { input, output, cacheRead: 0, cacheWrite: 0, totalTokens: input + output, cost };
  const record = { kind: USAGE_KIND, provider, model, usage };
  if (typeof pi.appendUsage === "function") pi.appendUsage(record);
  else pi.appendEntry("jev-usage", record);
}

/** What earlier runs of this session spent, on any branch. */
export function usageSoFar(ctx: ExtensionContext): { requests: number; usage: Usage; costUsd: number } {
  const spent = ctx.sessionManager.getEntries().flatMap((entry) => {
    if (entry.type === "usage" && entry.kind === USAGE_KIND) return [entry.usage];
    return entry.type === "custom" && entry.customType === "jev-usage"
      ? [(entry.data as { usage: Record<"input" | "output", number> & { cost?: { total: number } } }).usage]
      : [];
  });
  const sum = (field: "input" | "output"): number => spent.reduce((total, usage) => total + usage[field], 0);
  const costUsd = spent.reduce((total, { cost }) => total + (cost?.total ?? 0), 0);
  return { requests: spent.length, costUsd, usage: { inputTokens: sum("input"), outputTokens: sum("output") } };
}
