import type { ContextEvent, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Upcoming } from "../../src/modules/context/meter.ts";
import type { Stub } from "../../src/modules/context/module.ts";
import { actionOf } from "../../src/modules/stream.ts";
import { modeOf } from "../../src/policy/config.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { hasPointers } from "../../src/workers/trim/pointers.ts";
import { bindingOfNamed, cacheTermsOfNamed, upcomingModel } from "../binding.ts";
import { type Message, removes, textOf, textsOf } from "../messages.ts";
import type { Session } from "../session.ts";

/** A virtual model does not say who will answer, and sets the thinking level itself. The last reply stands in for it. */
function upcomingOf(ctx: ExtensionContext): Upcoming {
  const model = upcomingModel(ctx);
  return {
    at: Date.now(),
    model,
    termsOf: (name) => ({ ...cacheTermsOfNamed(ctx, name), ...(!model && { survivesThinkingChange: true }) }),
    bindingOf: (name) => bindingOfNamed(ctx, name, "messages"),
  };
}

const pointsBack = (message: Message): boolean =>
  message.role === "toolResult" && hasPointers(textsOf(message.content));

const editOf = ({ entryId, text }: Stub) => ({
  type: "context_edit" as const,
  targetId: entryId,
  replacement: { content: [{ type: "text" as const, text }] },
});

/** The stubs that the branch does not hold. Another extension's `turn_end` can keep our entries out of it. */
function missingFrom({ sessionManager }: ExtensionContext, stubs: Stub[]): Stub[] {
  if (stubs.length === 0) return stubs;
  const edits = sessionManager.getBranch().filter((entry) => entry.type === "context_edit");
  const isStored = ({ entryId, text }: Stub): boolean =>
    edits.some(({ targetId, replacement }) => targetId === entryId && textOf(replacement?.content ?? "") === text);
  return stubs.filter((stub) => !isStored(stub));
}

const keyOf = ({ toolCallId, timestamp }: { toolCallId: string; timestamp: number }): string =>
  `${toolCallId} ${timestamp}`;

type Request = Pick<ContextEvent, "messages">;

function withStubs(messages: Message[], stubs: readonly Stub[], ctx: ExtensionContext): Message[] {
  const texts = new Map<string, string>();
  for (const { entryId, text } of stubs) {
    const entry = ctx.sessionManager.getEntry(entryId);
    if (entry?.type === "message" && entry.message.role === "toolResult") texts.set(keyOf(entry.message), text);
  }
  return messages.map((message) => {
    const text = message.role === "toolResult" && texts.get(keyOf(message));
    return text ? { ...message, content: [{ type: "text" as const, text }] } : message;
  });
}

/**
 * Only when a request is due is it known whether the cache has gone cold, and Pi takes a `context_edit` only at the
 * end of a turn. So a batch is laid over its first request, and the same bytes are stored when that turn ends.
 */
export class ContextFeed {
  readonly #session: Session;
  /** The last entry that was published. Undefined when it has to start again. */
  #followed: string | null | undefined;
  #unstored: Stub[] = [];
  #lostEntries = false;

  constructor(session: Session) {
    this.#session = session;
  }

  restart(): Promise<void> {
    this.#followed = undefined;
    this.#unstored = [];
    return this.catchUp();
  }

  async catchUp(): Promise<void> {
    const { ctx, runtime } = this.#session;
    const { sessionManager } = ctx;
    const { config, stream } = runtime;
    if (modeOf(config, "prune") === "off") {
      this.#followed = undefined;
      return;
    }
    const fresh: SessionEntry[] = [];
    let id = sessionManager.getLeafId();
    while (id !== null && id !== this.#followed) {
      const entry = sessionManager.getEntry(id);
      if (entry) fresh.push(entry);
      id = entry?.parentId ?? null;
    }
    this.#lostEntries ||= fresh.some(removes);
    const entries = () => fresh.reverse().map(entryOf);
    const isContinued = id === this.#followed;
    this.#followed = sessionManager.getLeafId();
    if (!isContinued) await stream.publish({ type: "context.replaced", entries, upcoming: upcomingOf(ctx) });
    else if (fresh.length > 0) await stream.publish({ type: "context.grown", entries });
  }

  /** For `context_with_system`. A changed list from `context` would have Pi fold its system messages, and lose the cache. */
  async beforeRequest({ messages }: Request, signal?: AbortSignal): Promise<Request | undefined> {
    const { ctx, runtime, turnEnd } = this.#session;
    await this.catchUp();
    this.#unstored = missingFrom(ctx, this.#unstored);
    if (this.#followed !== undefined) {
      // Only then can a pointer have lost its source, and only then does a request wait to find out.
      const upcoming = { ...upcomingOf(ctx), lostEntries: this.#lostEntries && messages.some(pointsBack) };
      this.#lostEntries = false;
      const actions = await runtime.stream.publish({ type: "request.due", upcoming }, signal);
      this.#unstored.push(...(actionOf(actions, "edit-context")?.stubs ?? []));
    }
    if (this.#unstored.length === 0) return undefined;
    turnEnd.set("stubs", () => this.#unstored.map(editOf));
    return { messages: withStubs(messages, this.#unstored, ctx) };
  }
}
