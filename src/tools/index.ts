import type { EventOf, Usage } from "../events/events.ts";
import type { ToolName } from "../events/modules.ts";
import { counted } from "../events/text.ts";
import type { Runtime } from "../modules/runtime.ts";
import { ask } from "./ask.ts";
import { findCode } from "./find-code.ts";
import { consultGate } from "./gate.ts";
import { type Caller, Job, Refusal, type Report, Unanswered } from "./job.ts";
import { readRelevant } from "./read-relevant.ts";
import { triage } from "./triage.ts";
import { verify } from "./verify.ts";

export interface ToolOutcome extends Omit<Report, "facts"> {
  isError: boolean;
  /** The usage and the redaction counts, in one line. */
  footer: string;
  usage: Usage;
  costUsd: number;
}

const TOOLS: Readonly<Record<ToolName, (job: Job, input: never) => Promise<Report>>> = {
  jev_ask: ask,
  read_relevant: readRelevant,
  find_code: findCode,
  jev_triage: triage,
  jev_verify: verify,
  jev_gate: consultGate,
};

function footerOf({ bill: { answered, usage, costUsd }, cached, redacted, models }: Job): string {
  if (answered + cached === 0) return "[no requests answered, 0 tokens]";
  const requests = counted(answered, "request") + (cached > 0 ? `, ${cached} cached` : "");
  const tokens = `${usage.inputTokens + usage.outputTokens} tokens, $${costUsd.toFixed(4)}`;
  return `[${[...models].join(", ")}: ${requests}, ${tokens}; masked: ${redacted.credentials} credentials, ${redacted.personal} personal]`;
}

function reportOf(error: unknown): Report & Pick<EventOf<"tool.used">, "outcome" | "cause"> {
  const known =
    error instanceof Refusal || error instanceof Unanswered
      ? error
      : new Unanswered({ cause: "internal", detail: String(error) });
  const refused = known instanceof Refusal;
  const [first, ...lines] = known.message.split("\n");
  return {
    headline: `${refused ? "Refused, and nothing was sent:" : "No answer, because"} ${first}`,
    lines,
    data: { error: known.message, cause: known.because ?? "invalid-call" },
    outcome: refused ? "refused" : "failed",
    ...(known.because && { cause: known.because }),
  };
}

/** Runs one call, charges it and logs it. `input` has passed the tool's schema. Never rejects. */
export async function runTool(runtime: Runtime, tool: ToolName, input: unknown, caller: Caller): Promise<ToolOutcome> {
  const job = new Job(runtime, caller, await runtime.asker.providers({ use: "tools" }));
  const { headline, lines, data, facts, ...ending } = await TOOLS[tool](job, input as never).then(
    (report) => ({ ...report, outcome: "answered" as const }),
    reportOf,
  );
  job.settle();
  const { answered: requests, usage, costUsd } = job.bill;
  const spent = { requests, cached: job.cached, usage, costUsd, redacted: job.redacted };
  runtime.toolUse.record({ type: "tool.used", tool, toolCallId: caller.toolCallId, ...ending, ...spent, ...facts });
  const tokens = { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens };
  const accounts = { usage: { requests, cached: job.cached, ...tokens, cost_usd: costUsd }, redacted: job.redacted };
  const isError = ending.outcome !== "answered";
  return { headline, lines, data: { ...data, ...accounts }, isError, footer: footerOf(job), usage, costUsd };
}
