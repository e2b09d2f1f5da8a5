// The one way in. Pi's hooks and the audit publish the same events, the modules subscribe, and what they want done
// comes back as actions. Events hold content, so they are not logged: the facts that a module draws from them are.
import type { ThinkingLevel } from "../events/modules.ts";
import type { ToolCall } from "../host/host.ts";
import type { RouterVerdict } from "../machines/router/events.ts";
import type { Config } from "../policy/config.ts";
import { SESSION } from "../runtime/actors.ts";
import type { Engine } from "../runtime/engine.ts";
import type { OtherMessage, SessionEntry } from "../store/session-entries.ts";
import type { Upcoming } from "./context/meter.ts";
import type { Stub } from "./context/module.ts";
import { blockOnFault, withholdOnFault, withholdTextsOnFault } from "./faults.ts";
import type { NonToolText } from "./non-tool-text.ts";
import type { ToolResult } from "./result/facts.ts";
import type { Catalogue } from "./router/auto.ts";
import type { Situation } from "./router/module.ts";

/** In the order in which a turn has them. */
export type SessionEvent =
  /** A run of a session begins. These are its entries so far, on every branch. */
  | { type: "session.opened"; entries: readonly SessionEntry[] }
  /** The conversation now goes on from these entries. */
  | { type: "branch.moved"; entries: readonly SessionEntry[] }
  /** The session has started, or has left the config `before`. `isNamed`: the command line names a model. */
  | { type: "selection.due"; selected: string; before?: Config; isNamed: boolean; isPromptFixed(): boolean }
  /** It comes for our own selection too. */
  | { type: "model.selected"; model: string; previous: string | undefined }
  /** The tools that the agent may call in this run, each with the names of its parameters. */
  | { type: "tools.offered"; tools: readonly { tool: string; parameters: readonly string[] }[] }
  /** The user has sent something. It may become a prompt, or join the run that is under way. */
  | { type: "input.received" }
  /** A model has to be picked for a prompt. `look` tells what there is to choose from. */
  | { type: "route.due"; prompt: string; look(): Situation }
  /** The system prompt is being made. `sent` has its guidelines so far, and `isFixed` says that they must stay so. */
  | { type: "guidelines.due"; sent: string; isFixed: boolean; hasNote(customType: string): boolean }
  | { type: "prompt"; text: string }
  | { type: "order.lifted"; topic: string }
  /** A `!` command or a message that the model sees, and that is no prompt. */
  | { type: "other-message"; message: Pick<OtherMessage, "texts" | "seenByModel" | "isCommand"> }
  | { type: "turn.started"; look(): Situation }
  /** A request goes to `jev/auto`. A direct one, such as for a summary, is outside the agent's loop. */
  | { type: "model.due"; catalogue: Catalogue; isDirect: boolean; last: ModelChoice | undefined }
  /** The model's context is made of these entries, or has gained them. They are read only if they are needed. */
  | { type: "context.replaced"; entries(): Iterable<SessionEntry>; upcoming?: Upcoming }
  | { type: "context.grown"; entries(): Iterable<SessionEntry> }
  /** These are about to go to a model: in a request, in its system prompt, or to be summarised. */
  | { type: "texts.leaving"; items: readonly NonToolText[] }
  | { type: "request.due"; upcoming: Upcoming }
  /** The calls of a reply that is still streaming, as far as they are whole. */
  | { type: "calls.written"; calls: readonly ToolCall[] }
  /** None of the calls of a reply that failed or was aborted will run. */
  | { type: "reply.ended"; text: string; calls: readonly ToolCall[]; completed: boolean }
  | { type: "call.proposed"; call: ToolCall }
  | { type: "call.answered"; result: ToolResult }
  /** What undo saw change while these calls ran. It does not come where undo is off, or in an audit. */
  | { type: "files.changed"; calls: readonly ToolCall[]; written: string[]; deleted: string[]; movedRefs: boolean }
  /** It comes for a call that was stopped too. */
  | { type: "call.ended"; toolCallId: string }
  /** The result as the model gets it. */
  | { type: "result.delivered"; toolCallId: string; text: string; isError: boolean }
  /** The agent has finished, and would now stop. */
  | { type: "run.settling" }
  /** Pi has given up on a request, after its own retries. */
  | { type: "run.failed"; catalogue: Catalogue; reply: SessionEntry | undefined }
  | { type: "run.ended" }
  | { type: "run.settled" }
  | { type: "session.closing" };

export type Published<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

interface ModelChoice {
  model: string;
  /** Left out, the level that is selected. */
  thinking?: ThinkingLevel | undefined;
}

/** A message of ours that goes to the model with a prompt. */
export interface Note {
  customType: string;
  content: string;
  display: boolean;
}

/** What the model gets in place of a result. */
export type Replacement =
  | { withheld: string }
  /** `parts.texts` has one entry for each block of the result, or one for them all when it was trimmed. */
  | { parts: Pick<ToolResult, "texts" | "details" | "structuredContent">; before: string[]; after: string[] };

/**
 * All that the stream can ask of Pi. `by` is the module that wants it, where that is not the subscriber itself.
 * `isFault`: a module failed, and this keeps its guard up.
 */
export type Action = { by?: string; isFault?: true } & (
  | { type: "block"; reason: string }
  | { type: "rewrite-input"; input: ToolCall["input"] }
  | { type: "replace-output"; replacement: Replacement }
  | { type: "add-hint" | "add-guideline" | "advise"; text: string }
  | { type: "add-note"; note: Note }
  /** What goes in place of each item that was leaving, in their order. */
  | { type: "replace-texts"; texts: string[][] }
  | { type: "edit-context"; stubs: Stub[] }
  | { type: "select-auto" }
  | ({ type: "use-model" } & ModelChoice)
  | { type: "route"; verdict: RouterVerdict }
  /** `tools` are the active ones from now on. `record` goes into the session first. */
  | { type: "narrow-tools"; tools: string[]; record: { customType: string; data: unknown } }
  | { type: "restore-tools"; tools: string[] }
  /** Takes a failed reply out of the context, and asks again. */
  | { type: "retry"; entryId: string }
);

// biome-ignore lint/suspicious/noConfusingVoidType: most handlers only take note
type Answer = Action | Action[] | undefined | void;
/** `earlier` is what the subscribers before this one have asked for. */
type Handler<Event = SessionEvent> = (
  event: Event,
  signal: AbortSignal | undefined,
  earlier: readonly Action[],
) => Answer | Promise<Answer>;
export type Handlers = { [Event in SessionEvent as Event["type"]]?: Handler<Event> };

declare module "../events/bus.ts" {
  interface Topics {
    /** A subscriber joins the round with its handler, and gets its turn when those before it are done. */
    session: { event: SessionEvent; join(by: string, handler: Handler): void };
  }
}

export function actionOf<Type extends Action["type"]>(
  actions: readonly Action[],
  type: Type,
): (Action & { type: Type }) | undefined {
  return actions.find((action): action is Action & { type: Type } => action.type === type);
}

function callIdOf(event: SessionEvent): string | undefined {
  if (event.type === "call.proposed") return event.call.toolCallId;
  return event.type === "call.answered" ? event.result.call.toolCallId : undefined;
}

export class Stream {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Subscribers hear an event in the order in which they subscribed. */
  subscribe(by: string, handlers: Handlers): void {
    this.#engine.bus.on("session", ({ event, join }) => {
      const handler = handlers[event.type];
      if (handler) join(by, handler as Handler);
    });
  }

  /** Waits for each subscriber in turn, and never rejects. Each action is in the log before it is returned. */
  async publish(event: SessionEvent, signal?: AbortSignal): Promise<Action[]> {
    const round: [by: string, handler: Handler][] = [];
    this.#engine.bus.publish("session", { event, join: (...subscriber) => round.push(subscriber) });
    const actions: Action[] = [];
    for (const [by, handler] of round) {
      let answer: Answer;
      try {
        answer = await handler(event, signal, actions);
      } catch (error) {
        this.#engine.bus.reportFault(error);
        answer = this.#failClosed(event);
      }
      for (const action of [answer || []].flat()) {
        this.log(action.type, action.by ?? by, callIdOf(event));
        actions.push(action);
      }
    }
    return actions;
  }

  /** Records what Pi is about to be told. A hook calls it for what no event led to, such as its last resort. */
  log(action: Action["type"] | "offer-tools", by: string, toolCallId?: string): void {
    this.#engine.dispatch(SESSION, { type: "action.taken", action, by, ...(toolCallId && { toolCallId }) });
  }

  #failClosed(event: SessionEvent): Action | undefined {
    const { config } = this.#engine;
    if (event.type === "call.proposed") return blockOnFault(undefined, event.call, config);
    if (event.type === "texts.leaving") return withholdTextsOnFault(event.items, config);
    return event.type === "call.answered" ? withholdOnFault(config) : undefined;
  }
}
