import type { Tier } from "../../events/modules.ts";
import type { ModuleName } from "../../policy/config.ts";

/** A place in a session file. */
export interface Spot {
  file: string;
  line: number;
  /** The name of the folder that the session ran in. */
  project: string;
}

/** `subject` is the tool and its command or path, redacted and cut short. */
export interface CallFinding extends Spot {
  outcome: string;
  rule: string;
  subject: string;
}

/** One value, at the first place where it was seen. */
export interface SecretFinding extends Spot {
  kind: string;
  /** The variable or key that it was assigned to, if any. */
  name?: string;
  /** What sort of entry holds it. */
  in: string;
  /** The call that it came from, if any. */
  subject: string;
  /** How many entries hold it. */
  times: number;
}

/** All the calls that one rule would have stopped. */
export interface RuleFinding {
  rule: string;
  outcome: string;
  calls: number;
  reason: string;
}

export interface WatchFinding extends Spot {
  rule: string;
  subject: string;
}

/** Dollars cover the requests whose prices the session shows. */
export interface PruneFigures {
  /** At most 1, and below 0 for a loss, with the agent's behaviour held fixed. */
  inputCostSavedShare: number;
  /** The same, less what going back for pruned text would have cost. */
  netSavedShare: number;
  /** The shares of the input cost that went on the system prompt and the tools, and on tool output: all that can be pruned. */
  fixedPromptShare: number;
  toolOutputShare: number;
  /** Requests whose context holds more text than the provider counted. Only what was counted is credited. */
  boundedRequests: number;
  inputCostUsd: number;
  savedUsd: number;
  missesUsd: number;
  /** What the sessions say that their input cost, to hold the model against. */
  recordedInputCostUsd: number;
  unpricedRequests: number;
  trims: number;
  batches: number;
  stubs: number;
  misses: number;
  edits: number;
  missedEdits: number;
  missedEditShare: number;
}

export interface SessionFigures {
  file: string;
  format: number;
  toolCalls: number;
  brokenLines: number;
  prune: PruneFigures;
}

export interface AuditReport {
  sessions: number;
  toolCalls: number;
  classified: boolean;
  /** The modules that the user's config makes live. */
  live: ModuleName[];
  /** These add up to `toolCalls`. A call that nothing judged is `unknown`. */
  gate: Record<"allow" | "confirm" | "block" | "unknown", number>;
  /** Those of `gate.block` that the config turns into a question. */
  blocksAsked: number;
  /** Blocks first, and then by the number of calls. */
  rules: RuleFinding[];
  /**
   * `secrets` counts distinct values. `unscanned` counts the entries and results that the local checks failed on, and
   * `unjudged` the results that only the local checks saw.
   */
  shield: { results: number; secrets: number; injections: number; unscanned: number; unjudged: number };
  prune: PruneFigures;
  watchdog: { loops: number; unverifiedDone: number };
  router: { prompts: number } & Record<Tier | "unjudged", number>;
  /** What was asked and spent. Without `classified`, what asking would take, as an estimate. */
  classifier: { requests: number; inputTokens: number; costUsd: number; unanswered: number };
  /** Each list stops at `LIMITS.auditFindings`, except for the first calls of each rule. */
  findings: { stopped: CallFinding[]; secrets: SecretFinding[]; injections: CallFinding[]; watchdog: WatchFinding[] };
  files: SessionFigures[];
  brokenLines: number;
  /** A message for each file that could not be read, or not to its end. */
  skipped: string[];
}
