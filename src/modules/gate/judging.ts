// Takes a call to the gate: as it comes, ahead of Pi's hook, or only to learn what the gate would say.
import { commandOf, isOwnTool, isWrapper } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { WEIGHED_RULES } from "../../machines/gate/stake.ts";
import { questionsFor } from "../../machines/gate/table.ts";
import { required } from "../../machines/machine.ts";
import { LIMITS } from "../../policy/limits.ts";
import { effectsOf } from "../../shell/effects.ts";
import type { Services } from "../services.ts";
import { type GateCase, type GateInput, type GateResult, gate, openCase } from "./module.ts";
import type { CallContext, Observed } from "./subject.ts";
import { concernOf } from "./wording.ts";

/** Undefined for a call that the gate does not judge. */
type Prepared = GateInput["caseFor"] | undefined;

/** A case opened from the assistant's message, which waits for Pi's hook. */
export interface HeldCase {
  restsOnSame(now: Prepared): boolean;
  release(): Promise<GateResult | undefined>;
  drop(): void;
}

/** The calls inside a wrapper are gated one by one, and our own tools only read. */
export const isGated = (call: ToolCall): boolean => !isWrapper(call) && !isOwnTool(call);

const isLive = ({ engine }: Services): boolean => gate.mode(engine.config) === "live";

/** All that a verdict rests on, beside the config. */
const groundsOf = ({ opening, subject }: GateCase): string =>
  JSON.stringify([opening, subject.rules, subject.messages, subject.recentCommands, subject.orders, subject.scripts]);

const openedAhead = ({ subject, opening }: GateCase): GateCase => ({ subject, opening: { ...opening, ahead: true } });

function contextOf(call: ToolCall, commands: readonly string[], services: Services): CallContext {
  const { engine, conversation, orders } = services;
  // Of calls that share an id, any may be this one, so all before the last count as earlier.
  const position = conversation.calls.findLastIndex(({ toolCallId }) => toolCallId === call.toolCallId);
  return {
    orders: engine.config.modules.gate.promptOrders ? orders.all : [],
    earlier: conversation.calls.slice(0, Math.max(0, position)),
    messages: conversation.messages,
    recentCommands: commands.filter((command) => command !== commandOf(call)).slice(-LIMITS.recentCommands),
  };
}

let weighing: Promise<typeof import("./stake/weigh.ts")> | undefined;

/** What the call would destroy, beside the others of its message. What does the measuring loads on first use. */
async function weighStake(call: ToolCall, services: Services): Promise<CallContext["stake"]> {
  const { host, engine, conversation, undo } = services;
  const { runs = [], parts = [] } = readCall(call, host.place) ?? {};
  const takes = effectsOf(runs, "replace", "erase", "delete").length > 0;
  if (!takes && !parts.some(({ rule }) => WEIGHED_RULES.includes(rule))) return undefined;
  const others = conversation.calls.filter(({ toolCallId }) => toolCallId !== call.toolCallId);
  const siblings = others.length < conversation.calls.length ? others : [];
  weighing ??= import("./stake/weigh.ts");
  const owning = undo.isLive ? () => undo.use((recording) => recording.ownership()) : undefined;
  return (await weighing).weigh(call, siblings, host.place, engine.config, owning);
}

let observing: Promise<typeof import("./git/observe.ts")> | undefined;

/** Undefined for a call that neither commits nor pushes. */
export async function observe(
  call: ToolCall,
  earlier: readonly ToolCall[],
  services: Services,
): Promise<Observed | undefined> {
  const runs = readCall(call, services.host.place)?.runs ?? [];
  if (effectsOf(runs, "commit", "push").length === 0) return undefined;
  observing ??= import("./git/observe.ts");
  return (await observing).observeGit(call, earlier, services);
}

/** Gathers what led up to a call that Pi is about to make. */
export async function prepare(call: ToolCall, services: Services): Promise<Prepared> {
  if (!isGated(call)) return undefined;
  const { conversation } = services;
  const context = contextOf(call, conversation.commands, services);
  conversation.noteCommand(commandOf(call));
  // A later hook may change the input before a case in shadow opens.
  const copy = { ...call, input: { ...call.input } };
  // In shadow the call is already running, so its stake can no longer be measured.
  if (isLive(services)) {
    context.stake = await weighStake(copy, services);
    context.observed = await observe(copy, context.earlier, services);
  }
  return (live) => openCase(copy, context, live, services);
}

/** Undefined, and at once, unless the gate is live. */
export async function judge(
  caseFor: Prepared,
  services: Services,
  signal?: AbortSignal,
): Promise<GateResult | undefined> {
  return caseFor && services.scheduler.submit(gate, { caseFor }, { signal });
}

/** The gate alone, for a call that is never run. */
export async function judgeAlone(
  services: Services,
  call: ToolCall,
  signal?: AbortSignal,
): Promise<GateResult | undefined> {
  return judge(await prepare(call, services), services, signal);
}

/** The case of a call that has only been written, if it needs the classifier. `commands` are those before it. */
export function caseAhead(call: ToolCall, commands: readonly string[], services: Services): GateCase | undefined {
  const opened = openCase(call, contextOf(call, commands, services), true, services);
  return questionsFor(opened.opening, services.engine.config.modules.gate).length > 0 ? opened : undefined;
}

export function holdCase(opened: GateCase, { engine, scheduler }: Services, signal?: AbortSignal): HeldCase {
  const { config } = engine;
  const { promise: held, resolve } = Promise.withResolvers<"call.reached" | "call.dropped">();
  const result = scheduler.submit(gate, { caseFor: () => openedAhead(opened), held }, { signal });
  void scheduler.watch(result);
  return {
    restsOnSame(now) {
      if (!now || config !== engine.config) return false;
      return groundsOf(now(true)) === groundsOf(opened);
    },
    release() {
      resolve("call.reached");
      return result;
    },
    drop: () => resolve("call.dropped"),
  };
}

/**
 * What the gate would say to a call that nobody is making. It is a case opened ahead whose call never comes, so it
 * opens no dialog and counts as no judgment.
 */
export async function consult(
  call: ToolCall,
  ask: GateInput["ask"],
  services: Services,
): Promise<GateResult & { concern: string | undefined }> {
  const context = contextOf(call, services.conversation.commands, services);
  const opened = openCase(call, context, isLive(services), services);
  const input = { caseFor: () => openedAhead(opened), held: Promise.resolve("call.dropped" as const), ask };
  const { verdict, subject } = required(await services.scheduler.submit(gate, input, { mode: "live" }));
  const isClear = verdict.outcome === "allow" && verdict.by !== "failure";
  return { verdict, subject, concern: isClear ? undefined : concernOf(verdict, subject) };
}
