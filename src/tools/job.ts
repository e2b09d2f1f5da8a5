import pLimit from "p-limit";
import { type Ask, maxStateChars } from "../classifier/asker.ts";
import { type Bill, sumOf } from "../classifier/budget.ts";
import type { Link } from "../classifier/chain.ts";
import { costOf } from "../classifier/sender.ts";
import type { Answers } from "../events/answers.ts";
import { CAUSES, type Cause, type Failure, whyNot } from "../events/causes.ts";
import { type EventOf, failed } from "../events/events.ts";
import { dollars } from "../events/text.ts";
import { type Amount, plus, sizeOf } from "../machines/health/budget.ts";
import type { Runtime } from "../modules/runtime.ts";
import { LIMITS } from "../policy/limits.ts";
import { maySendFrom } from "../policy/residency.ts";
import { deadlineIn } from "../runtime/deadline.ts";
import type { Performed } from "../runtime/module.ts";
import { git } from "../workspace/git.ts";

export interface CommandOutput {
  output: string;
  exitCode: number;
  truncated: boolean;
}

/** What a tool's call gets from its host. */
export interface Caller {
  toolCallId: string;
  signal?: AbortSignal | undefined;
  progress?(done: number, total: number): void;
  /** Runs a command as a call of the agent's own, through the gate. A string says why there is no output. */
  run(command: string): Promise<CommandOutput | string>;
}

/** What a tool concludes. */
export interface Report {
  headline: string;
  lines: string[];
  /** The same for a script. */
  data: Record<string, unknown>;
  facts?: Pick<EventOf<"tool.used">, "dropped" | "shadow">;
}

/** A fault in the call itself, found before anything was sent. The message says how to mend it. */
export class Refusal extends Error {
  readonly because: Cause | undefined;

  constructor(message: string, because?: Cause) {
    super(message);
    this.because = because;
  }
}

/** An answer was needed and none came. */
export class Unanswered extends Error {
  readonly because: Cause;

  constructor(failure: Failure, more = "") {
    super(`${whyNot(failure)}.${more && ` ${more}`}`);
    this.because = failure.cause;
  }
}

/** What the service bills for a request beside its text. */
const REQUEST_TOKENS = 300;

function inWords({ usd, requests, tokens }: Amount): string {
  return `${dollars(Math.max(0, usd))}, ${Math.max(0, requests)} requests and ${Math.max(0, tokens)} tokens`;
}

/** One call of a tool: its hold on the budget, its requests, and what they came to. */
export class Job {
  readonly runtime: Runtime;
  readonly caller: Caller;
  bill: Bill = sumOf([]);
  readonly redacted = { credentials: 0, personal: 0 };
  readonly models = new Set<string>();
  cached = 0;
  /** These providers, in place of the whole chain. */
  via: Link[] | undefined;
  /** The provider that is asked first. */
  readonly #first: Link | undefined;
  readonly #holds: ((bill: Bill) => void)[] = [];
  #done = 0;
  #total = 0;

  constructor(runtime: Runtime, caller: Caller, [first]: readonly Link[]) {
    this.#first = first;
    this.runtime = runtime;
    this.caller = caller;
  }

  get maxStateChars(): number {
    return Math.min(LIMITS.toolStateChars, maxStateChars(this.runtime.config));
  }

  /** How many windows one search may have rated. */
  get mostWindows(): number {
    return this.#first?.isChat ? LIMITS.chatRatedWindows : LIMITS.ratedWindows;
  }

  stopIfAborted(): void {
    if (this.caller.signal?.aborted) throw new Unanswered({ cause: "aborted" });
  }

  /** Git's output, from the root of the repository, as the user's own git would give it. Rejects if it fails. */
  git(...args: string[]): Promise<string> {
    const signals = [AbortSignal.timeout(LIMITS.toolCommandMs), this.caller.signal ?? []].flat();
    const options = { maxBytes: LIMITS.diffBytes, runsFilters: true, env: { GIT_LITERAL_PATHSPECS: "0" } };
    const { root } = this.runtime.host.place;
    return git(root, ["-c", "core.quotePath=false", ...args], { ...options, signal: AbortSignal.any(signals) });
  }

  async gitPaths(command: string, ...args: string[]): Promise<string[]> {
    return (await this.git(command, "-z", ...args)).split("\0").filter(Boolean);
  }

  /** Holds the most that the call can come to, or refuses it. It must come before the first request. */
  afford(requests: number, chars: number): void {
    const { config, host, health } = this.runtime;
    // A tool stays on offer with the layer off, where taking it away would have the model's provider refuse the request.
    if (!config.enabled || !config.tools.enabled) throw new Refusal("the user has switched these tools off.");
    if (!maySendFrom(config, host.place)) throw new Refusal(`${CAUSES.residency}.`, "residency");
    const tokens = Math.ceil(chars / LIMITS.charsPerToken) + requests * REQUEST_TOKENS;
    const usd = this.#first ? costOf({ inputTokens: tokens, outputTokens: 0 }, { budget: this.#first.prices }) : 0;
    const wanted = { requests, tokens, usd };
    const settle = health.budgets.tools.hold(wanted, true);
    if (settle) return void this.#holds.push(settle);
    const left = plus(sizeOf(config, "tools"), health.budgets.tools.spent, -1);
    throw new Refusal(
      `the call could take about ${inWords(wanted)}, and the tools' budget (tools.budget) has ${inWords(left)} left. Ask about less.`,
      "budget",
    );
  }

  async perform(ask: Omit<Ask, "kind" | "live">): Promise<Performed> {
    const { asker, config, health } = this.runtime;
    // The hold was at the first provider's prices, and a dearer one may be answering.
    const spent = health.budgets.tools.spent.usd + this.bill.costUsd;
    if (this.bill.costUsd > 0 && spent >= config.tools.budget.maxUsdPerSession) return { event: failed("budget") };
    const limit = {
      deadline: deadlineIn(config.tools.timeoutMs),
      signal: this.caller.signal && AbortSignal.any([this.caller.signal]),
    };
    const performed = await asker.ask({ ...ask, kind: "tool", live: true, via: this.via }, limit);
    const { event } = performed;
    if (event.type !== "answered" && event.type !== "failed") return performed;
    const isFresh = event.type === "answered" && event.source === "provider";
    this.bill = sumOf([this.bill, { answered: Number(isFresh), usage: event.usage, costUsd: event.costUsd }]);
    if (event.type === "failed") return performed;
    if (!isFresh) this.cached++;
    this.redacted.credentials += event.redacted.credentials;
    this.redacted.personal += event.redacted.personal;
    this.models.add(event.model);
    return performed;
  }

  /** One request for each, a few at a time. Throws on abort. */
  async askEach(asks: readonly Omit<Ask, "kind" | "live">[]): Promise<Heard[]> {
    this.#total += asks.length;
    this.caller.progress?.(this.#done, this.#total);
    const heard = await pLimit(LIMITS.toolRequestsAtOnce).map(asks, async (ask): Promise<Heard> => {
      if (this.caller.signal?.aborted) return failed("aborted");
      const { event } = await this.perform(ask);
      this.caller.progress?.(++this.#done, this.#total);
      if (event.type === "answered") return { answers: event.pieces[0] as Answers, model: event.model };
      return event.type === "failed" ? event : failed("internal");
    });
    this.stopIfAborted();
    return heard;
  }

  /** Charges what was used, and frees the rest. */
  settle(): void {
    for (const [at, settle] of this.#holds.splice(0).entries()) settle(at === 0 ? this.bill : sumOf([]));
  }
}

export type Heard = { answers: Answers; model: string } | Failure;

export function probabilityIn({ answers }: { answers: Answers }, id: string): number {
  const answer = answers[id];
  if (answer?.type !== "noul") throw new Unanswered({ cause: "malformed" });
  return answer.noul;
}
