// What pi-jev keeps in Pi's own session file.

import type { Usage as PiUsage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import type { Bill } from "../src/classifier/budget.ts";
import type { Usage } from "../src/events/events.ts";
import { latencyMs } from "../src/events/steps.ts";
import { LOG_SCHEMAS } from "../src/machines/index.ts";
import type { Runtime } from "../src/modules/runtime.ts";
import { isToolFact, type ToolFact } from "../src/modules/tool-use.ts";
import { isJudgment } from "../src/modules/verdicts.ts";
import { masked, WORDS_ENTRY } from "../src/reports/words.ts";
import { isOfLaterFormat } from "../src/store/session-entries.ts";

const USAGE_KIND = "pi-jev";
const OUR_TYPE = /^jev-[a-z-]{1,40}$/;
const IN_SHADOW = "in shadow";

const Cost = v.object({ total: v.number() });
const UsageRecord = v.object({
  kind: v.literal(USAGE_KIND),
  usage: v.object({ input: v.number(), output: v.number(), cost: v.optional(Cost) }),
  note: v.optional(v.string()),
});

export function piUsage({ inputTokens: input, outputTokens: output }: Usage, costUsd: number): PiUsage {
  const cost = { input: costUsd, output: 0, cacheRead: 0, cacheWrite: 0, total: costUsd };
  return { input, output, cacheRead: 0, cacheWrite: 0, totalTokens: input + output, cost };
}

/** The data of the latest custom entry of this type. */
export function latestEntry(entries: readonly SessionEntry[], customType: string): unknown {
  const entry = entries.findLast((each) => each.type === "custom" && each.customType === customType);
  return entry?.type === "custom" && !isOfLaterFormat(entry.data) ? entry.data : undefined;
}

function toolFactIn(data: unknown): ToolFact[] {
  const schema = LOG_SCHEMAS.event(String((data as ToolFact | undefined)?.type));
  const fact = schema && v.safeParse(schema, data);
  return fact?.success && isToolFact(fact.output) ? [fact.output] : [];
}

function billIn(entry: SessionEntry, live: boolean): Partial<Bill>[] {
  const record = entry.type === "custom" && entry.customType === "jev-usage" ? entry.data : entry;
  if (!v.is(UsageRecord, record) || (record.note !== IN_SHADOW) !== live) return [];
  const { input: inputTokens, output: outputTokens, cost } = record.usage;
  return [{ answered: 1, usage: { inputTokens, outputTokens }, costUsd: cost?.total }];
}

/** Takes up what earlier runs kept. Every branch counts: all were paid for, and a summary can carry a placeholder across. */
export function resumeFrom(entries: readonly SessionEntry[], pi: ExtensionAPI, runtime: Runtime): void {
  const ours = entries.filter((entry) => entry.type === "custom").filter(({ customType }) => OUR_TYPE.test(customType));
  const { later = [], readable = [] } = Object.groupBy(ours, ({ data }) =>
    isOfLaterFormat(data) ? "later" : "readable",
  );
  const types = [...new Set(later.map(({ customType }) => customType))].join(", ");
  if (types)
    runtime.warnOnce(`a later release wrote this session's ${types} entries, so they do not apply. Update pi-jev.`);

  const dataOf = (type: string) => readable.filter(({ customType }) => customType === type).map(({ data }) => data);
  const keepAs = (type: string) => (record: unknown) => pi.appendEntry(type, record);
  runtime.ledger.resume(dataOf("jev-placeholders"), keepAs("jev-placeholders"));
  runtime.messages.resume(dataOf("jev-sent"), keepAs("jev-sent"));
  runtime.auto.resume(latestEntry(entries, "jev-model"), keepAs("jev-model"));
  runtime.toolUse.restore(dataOf("jev-tool").flatMap(toolFactIn));
  for (const live of [true, false]) {
    const bills = entries.flatMap((entry) => billIn(entry, live));
    runtime.health.budgets.modules.restore(bills, live);
  }
}

/** Writes this run's usage, decisions and their words into the session. */
export function keepInSession(pi: ExtensionAPI, { bus, scheduler, workers }: Runtime): void {
  bus.on("billed", ({ provider, model, costUsd, live, ...tokens }) => {
    const usage = piUsage(tokens, costUsd);
    const record = { kind: USAGE_KIND, provider, model, usage, ...(!live && { note: IN_SHADOW }) };
    // Pi before 1.8 has no usage entries.
    if (typeof pi.appendUsage === "function") pi.appendUsage(record);
    else pi.appendEntry("jev-usage", record);
  });
  bus.on("decided", (decision) => {
    if (!isJudgment(decision)) return;
    const { id, opening, verdict } = decision;
    const about = "toolCallId" in opening && { toolCallId: opening.toolCallId, tool: opening.tool };
    const record = { id, ...about, ...verdict, latencyMs: latencyMs(decision) };
    // The log has it already, so no hook needs to wait for this second write.
    scheduler.later(() => pi.appendEntry("jev-decision", record));
  });
  bus.on("worded", (worded) => {
    scheduler.later(async () => pi.appendEntry(WORDS_ENTRY, await masked(worded, workers)));
  });
  bus.on("step", ({ event }) => {
    if (isToolFact(event)) pi.appendEntry("jev-tool", { ...event, dropped: undefined });
  });
}
