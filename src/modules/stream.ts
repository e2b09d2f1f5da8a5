// The one way in. Pi's hooks and the audit publish the same events, the modules subscribe, and what they want done
// comes back as actions. Events hold content, so they are not logged: the facts that a module draws from them are.
import { EventEmitter } from "eventemitter3";
import type { Bus } from "../events/bus.ts";
import type { ToolCall } from "../host/host.ts";
import type { RouterVerdict } from "../machines/router/events.ts";
import { SESSION } from "../runtime/actors.ts";
import type { Engine } from "../runtime/engine.ts";
import type { SessionEntry } from "../store/session-entries.ts";
import type { Upcoming } from "./context/meter.ts";
import type { Stub } from "./context/module.ts";
import { blockOnFault, withholdOnFault } from "./faults.ts";
import type { ToolResult } from "./result/facts.ts";
import type { Situation } from "./router/module.ts";

/** In the order in which a turn has them. */
export type SessionEvent =
  /** A run of a session begins. These are its entries so far, on every branch. */
  | { type: "session.opened"; entries: readonly SessionEntry[] }
  /** The conversation now goes on from these entries. */
  | { type: "branch.moved"; entries: readonly SessionEntry[] }
  /** The tools that the agent may call in this run, each with the names of its parameters. */
  | { type: "tools.offered"; tools: readonly { tool: string; parameters: readonly string[] }[] }
  /** A model has to be picked for a prompt. `look` tells what there is to choose from. */
  | { type: "route.due"; prompt: string; look(): Situation }
  | { type: "prompt"; text: string }
  | { type: "order.lifted"; topic: string }
  /** A `!` command or a message that the model sees, and that is no prompt. */
  | { type: "aside"; aside: Pick<Extract<SessionEntry, { kind: "aside" }>, "texts" | "seenByModel" | "isCommand"> }
  | { type: "turn.started"; look(): Situation }
  /** The model's context is made of these entries, or has gained them. They are read only if they are needed. */
  | { type: "context.replaced"; entries(): Iterable<SessionEntry>; upcoming?: Upcoming }
  | { type: "context.grown"; entries(): Iterable<SessionEntry> }
  | { type: "request.due"; upcoming: Upcoming }
  /** The calls of a reply that is still streaming, as far as they are whole. */
  | { type: "calls.written"; calls: readonly ToolCall[] }
  /** None of the calls of a reply that failed or was aborted will run. */
  | { type: "reply.ended"; text: string; calls: readonly ToolCall[]; completed: boolean }
  | { type: "call.proposed"; call: ToolCall }
  | { type: "call.answered"; result: ToolResult }
  /** It comes for a call that was stopped too. */
  | { type: "call.ended"; toolCallId: string }
  /** The result as the model gets it. */
  | { type: "result.delivered"; toolCallId: string; text: string; isError: boolean }
  /** The agent has finished, and would now stop. */
  | { type: "run.settling" }
  | { type: "run.ended" }
  | { type: "run.settled" };

/** What the model gets in place of a result. */
export type Replacement =
  | { withheld: string }
  /** `parts.texts` has one entry for each block of the result, or one for them all when it was trimmed. */
  | { parts: Pick<ToolResult, "texts" | "details" | "structuredContent">; before: string[]; after: string[] };

/** All that the stream can ask of Pi. `isFault`: a module failed, and this keeps its guard up. */
export type Action = { isFault?: true } & (
  | { type: "block"; reason: string }
  | { type: "rewrite-input"; input: ToolCall["input"] }
  | { type: "replace-output"; replacement: Replacement }
  | { type: "edit-context"; stubs: Stub[] }
  | { type: "advise"; text: string }
  | { type: "route"; verdict: RouterVerdict }
);

export type Subscriber =
  "conversation" | "origin" | "gate" | "placeholders" | "undo" | "results" | "context" | "router" | "watchdog";

// biome-ignore lint/suspicious/noConfusingVoidType: most handlers only take note
type Answer = Action | undefined | void;
export type Handlers = {
  [Type in SessionEvent["type"]]?: (
    event: Extract<SessionEvent, { type: Type }>,
    signal?: AbortSignal,
  ) => Answer | Promise<Answer>;
};
type Listener = (event: SessionEvent, signal?: AbortSignal) => Promise<Action | undefined>;

export function actionOf<Type extends Action["type"]>(
  actions: readonly Action[],
  type: Type,
): Extract<Action, { type: Type }> | undefined {
  return actions.find((action): action is Extract<Action, { type: Type }> => action.type === type);
}

function callIdOf(event: SessionEvent): string | undefined {
  if (event.type === "call.proposed") return event.call.toolCallId;
  return event.type === "call.answered" ? event.result.call.toolCallId : undefined;
}

export class Stream {
  readonly #emitter = new EventEmitter();
  readonly #engine: Engine;
  readonly #bus: Bus;

  constructor(engine: Engine, bus: Bus) {
    this.#engine = engine;
    this.#bus = bus;
  }

  /** Subscribers hear an event in the order in which they subscribed. */
  subscribe(by: Subscriber, handlers: Handlers): void {
    for (const [type, handler] of Object.entries(handlers))
      this.#emitter.on(type, (event, signal) => this.#deliver(by, handler as Listener, event, signal));
  }

  /**
   * Waits for each subscriber in turn, and never rejects. A block ends the round, and those after a rewrite see the
   * new input. Each action is in the log before it is returned.
   */
  async publish(first: SessionEvent, signal?: AbortSignal): Promise<Action[]> {
    const actions: Action[] = [];
    let event = first;
    for (const listener of this.#emitter.listeners(event.type) as Listener[]) {
      const action = await listener(event, signal);
      if (action) actions.push(action);
      if (action?.type === "block") break;
      if (action?.type === "rewrite-input" && event.type === "call.proposed")
        event = { ...event, call: { ...event.call, input: action.input } };
    }
    return actions;
  }

  async #deliver(
    by: Subscriber,
    handler: Listener,
    event: SessionEvent,
    signal?: AbortSignal,
  ): Promise<Action | undefined> {
    let action: Action | undefined;
    try {
      action = await handler(event, signal);
    } catch (error) {
      this.#bus.publish("notice", { level: "error", text: `internal error: ${error}` });
      if (event.type === "call.proposed") action = blockOnFault(by, event.call, this.#engine.config);
      if (event.type === "call.answered") action = withholdOnFault(this.#engine.config);
    }
    const toolCallId = callIdOf(event);
    if (action)
      this.#engine.dispatch(SESSION, {
        type: "action.taken",
        action: action.type,
        by,
        ...(toolCallId && { toolCallId }),
      });
    return action;
  }
}
