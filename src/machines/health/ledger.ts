import type { Cause } from "../../events/causes.ts";
import type { EventOf, Usage } from "../../events/events.ts";
import type { RequestKind } from "../../events/modules.ts";
import type { Config } from "../../policy/config.ts";

/** What the session has spent, and what has gone wrong with the provider. */
export interface Ledger {
  config: Config;
  requests: number;
  usage: Usage;
  /** Admitted and not ended. They count against the budget, so that concurrent calls cannot overrun it. */
  inFlight: number;
  outages: number;
  /** The last outage or the reason for stopping, until an answer clears it. */
  fault: Cause | undefined;
  stoppedKinds: RequestKind[];
}

export function emptyLedger(config: Config): Ledger {
  const usage = { inputTokens: 0, outputTokens: 0 };
  return { config, requests: 0, usage, inFlight: 0, outages: 0, fault: undefined, stoppedKinds: [] };
}

/** A refusal of one input is not among these, or three crafted inputs could switch judging off. */
export function isOutage(cause?: Cause): boolean {
  return cause === "outage" || cause === "deadline" || cause === "malformed";
}

export function isFatal(cause?: Cause): boolean {
  return cause === "bad-key" || cause === "no-credit";
}

export function spend(ledger: Ledger, requests: number, { inputTokens, outputTokens }: Usage): Ledger {
  const usage = {
    inputTokens: ledger.usage.inputTokens + inputTokens,
    outputTokens: ledger.usage.outputTokens + outputTokens,
  };
  return { ...ledger, requests: ledger.requests + requests, usage };
}

export function settle(before: Ledger, ended: EventOf<"request.ended">): Ledger {
  const ledger = { ...spend(before, ended.answered, ended.usage), inFlight: before.inFlight - ended.requests };
  if (isFatal(ledger.fault)) return ledger;
  if (ended.cause === undefined) return { ...ledger, outages: 0, fault: undefined };
  if (isOutage(ended.cause)) return { ...ledger, outages: ledger.outages + 1, fault: ended.cause };
  return isFatal(ended.cause) ? { ...ledger, fault: ended.cause } : ledger;
}

/** Whether this many more requests would pass the budget. */
export function exceeds({ config: { budget }, requests, usage }: Ledger, more: number): boolean {
  return (
    requests + more > budget.maxRequestsPerSession ||
    usage.inputTokens + usage.outputTokens >= budget.maxTokensPerSession
  );
}
