import { commandOf, isOwnTool, isWrapper } from "../../host/calls.ts";
import { withCommand } from "../../host/conversation.ts";
import type { ToolCall } from "../../host/host.ts";
import { questionsFor } from "../../machines/gate/table.ts";
import { known } from "../../machines/machine.ts";
import type { Config } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { type CallContext, caseOf, type GateCase, type GateInput, type GateResult, gate } from "./module.ts";
import { recallOrders, tellOrders } from "./orders/hearing.ts";
import { StandingOrders } from "./orders/standing.ts";
import { unreadToolsNotice } from "./other-tools.ts";
import { StakeRunner } from "./stake/runner.ts";
import { concernOf } from "./wording.ts";

/** A case opened from the assistant's message, which waits for Pi's hook. */
interface Ahead {
  config: Config;
  /** All that the verdict rests on. */
  grounds: string;
  result: Promise<GateResult | undefined>;
  release(how: "call.reached" | "call.dropped"): void;
}

/** The calls inside a wrapper are gated one by one, and our own tools only read. */
const isGated = (call: ToolCall): boolean => !isWrapper(call) && !isOwnTool(call);

const groundsOf = ({ opening, subject }: GateCase): string =>
  JSON.stringify([opening, subject.rules, subject.request, subject.recentCommands, subject.orders, subject.scripts]);

const openedAhead = ({ subject, opening }: GateCase): GateCase => ({ subject, opening: { ...opening, ahead: true } });

/** Takes tool calls to the gate, as they come or ahead of Pi's hook. */
export class GateRunner {
  readonly orders: StandingOrders;
  readonly #services: Services;
  readonly #stakes: StakeRunner;
  readonly #ahead = new Map<string, Ahead>();
  /** The calls that `openAhead` has looked at, whether or not they needed a case. */
  readonly #seen = new Set<string>();
  /** The calls of the assistant's present message. */
  #siblings: readonly ToolCall[] = [];

  readonly handlers: Handlers = {
    "branch.moved": ({ entries }) => recallOrders(this.orders, entries),
    prompt: ({ text }) => {
      const heard = this.orders.hear(text);
      if (this.isLive && this.#services.engine.config.modules.gate.promptOrders) tellOrders(heard, this.#services.bus);
    },
    "tools.offered": ({ tools }) => {
      const { engine, host, notes, bus } = this.#services;
      const text = this.isLive ? unreadToolsNotice(tools, engine.config.modules.gate, host) : undefined;
      if (text && notes.swap("unread-tools", text) !== text) bus.publish("notice", { level: "info", text });
    },
    "order.lifted": ({ topic }) => this.orders.lift(topic),
    "turn.started": () => this.dropAhead(),
    "calls.written": ({ calls }, signal) => this.openAhead(calls, signal),
    "reply.ended": ({ calls, completed }, signal) => this.openAhead(completed ? calls : [], signal),
    "call.proposed": async ({ call }, signal) => {
      const { stop, clearance } = (await this.judge(call, signal)) ?? {};
      if (clearance) this.#services.bus.publish("cleared", { toolCallId: call.toolCallId, ...clearance });
      return stop === undefined ? undefined : { type: "block", reason: stop };
    },
    "run.ended": () => this.dropAhead(),
  };

  constructor(services: Services) {
    this.#services = services;
    this.#stakes = new StakeRunner(services);
    this.orders = new StandingOrders(services.host.place);
  }

  get isLive(): boolean {
    return gate.mode(this.#services.engine.config) === "live";
  }

  /** Undefined, and at once, unless the gate is live. */
  async judge(call: ToolCall, signal?: AbortSignal): Promise<GateResult | undefined> {
    const { engine, scheduler, conversation } = this.#services;
    if (!isGated(call)) return undefined;
    const context = this.#contextOf(call);
    const command = commandOf(call);
    if (command !== undefined) conversation.noteCommand(command);
    // A later hook may change the input before a case in shadow opens.
    const copy = { ...call, input: { ...call.input } };
    // In shadow the call is already running, so its stake can no longer be measured.
    if (this.isLive && this.#stakes.mayHaveStake(copy)) context.stake = await this.#stakes.weigh(copy);
    const caseFor = (live: boolean): GateCase => caseOf(copy, context, live, this.#services);

    const ahead = this.#ahead.get(call.toolCallId);
    this.#ahead.delete(call.toolCallId);
    const holds = ahead?.config === engine.config && ahead.grounds === groundsOf(caseFor(true));
    ahead?.release(holds ? "call.reached" : "call.dropped");
    if (holds) return ahead.result;
    return scheduler.submit(gate, { caseFor }, { signal });
  }

  /** Pi's hooks take sibling calls one by one. This asks about each as soon as the model has written it. */
  openAhead(calls: readonly ToolCall[], signal?: AbortSignal): void {
    const { engine, scheduler } = this.#services;
    const { config } = engine;
    this.#stakes.noteMessage(calls);
    this.#siblings = calls;
    if (!this.isLive) return;
    let { commands } = this.#services.conversation;
    for (const call of calls.filter(isGated)) {
      const earlier = commands;
      commands = withCommand(commands, commandOf(call));
      if (this.#seen.has(call.toolCallId)) continue;
      this.#seen.add(call.toolCallId);
      const opened = caseOf(call, this.#contextOf(call, earlier), true, this.#services);
      if (questionsFor(opened.opening, config.modules.gate).length === 0) continue;
      const { promise: held, resolve: release } = Promise.withResolvers<"call.reached" | "call.dropped">();
      const result = scheduler.submit(gate, { caseFor: () => openedAhead(opened), held }, { signal });
      void scheduler.watch(result);
      this.#ahead.set(call.toolCallId, { config, grounds: groundsOf(opened), result, release });
    }
  }

  /**
   * What the gate would say to a call that nobody is making. It is a case opened ahead whose call never comes, so it
   * opens no dialog and counts as no judgment.
   */
  async consult(call: ToolCall, ask: GateInput["ask"]): Promise<GateResult & { concern: string | undefined }> {
    const { scheduler } = this.#services;
    const opened = caseOf(call, this.#contextOf(call), this.isLive, this.#services);
    const input = { caseFor: () => openedAhead(opened), held: Promise.resolve("call.dropped" as const), ask };
    const { verdict, subject } = known(await scheduler.submit(gate, input, { mode: "live" }));
    const isClear = verdict.outcome === "allow" && verdict.by !== "failure";
    return { verdict, subject, concern: isClear ? undefined : concernOf(verdict, subject) };
  }

  /** Closes the cases whose calls never reached the hook. */
  dropAhead(): void {
    for (const ahead of this.#ahead.values()) ahead.release("call.dropped");
    this.#ahead.clear();
    this.#seen.clear();
    this.#siblings = [];
  }

  #contextOf(call: ToolCall, commands: readonly string[] = this.#services.conversation.commands): CallContext {
    const earlier = commands.filter((command) => command !== commandOf(call));
    const { engine, conversation } = this.#services;
    const orders = engine.config.modules.gate.promptOrders ? this.orders.all : [];
    const position = this.#siblings.findIndex(({ toolCallId }) => toolCallId === call.toolCallId);
    return {
      orders,
      earlier: this.#siblings.slice(0, Math.max(0, position)),
      request: conversation.request,
      recentCommands: earlier.slice(-LIMITS.recentCommands),
    };
  }
}
