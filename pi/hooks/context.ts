import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Upcoming } from "../../src/modules/context/meter.ts";
import type { Stub } from "../../src/modules/context/module.ts";
import { actionOf } from "../../src/modules/stream.ts";
import { modeOf } from "../../src/policy/config.ts";
import { type CacheTerms, cacheTermsOf } from "../../src/policy/cost.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { hasPointers } from "../../src/workers/trim/pointers.ts";
import { bindingOfNamed, upcomingModel } from "../binding.ts";
import type { Extension } from "../extension.ts";
import { textOf, textsOf } from "../messages.ts";
import type { Session } from "../session.ts";

/** A virtual model does not say who will answer, and sets the thinking level itself. The last reply stands in for it. */
function upcomingOf(ctx: ExtensionContext): Upcoming {
  const { modelRegistry } = ctx;
  const model = upcomingModel(ctx);
  const termsOf = (name: string): CacheTerms => {
    const [provider = "", ...id] = name.split("/");
    const terms = cacheTermsOf(
      modelRegistry.find(provider, id.join("/")) ?? { id: name },
      process.env.PI_CACHE_RETENTION,
    );
    return model === undefined ? { ...terms, survivesThinkingChange: true } : terms;
  };
  return { at: Date.now(), model, termsOf, bindingOf: (name) => bindingOfNamed(ctx, name, "messages") };
}

/** Whether an entry takes something out of the context. */
const removes = ({ type }: SessionEntry): boolean => type === "compaction" || type === "context_edit";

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

/**
 * Only when a request is due is it known whether the cache has gone cold, and Pi takes a `context_edit` only at the
 * end of a turn. So a batch is laid over its first request, and the same bytes are stored when that turn ends.
 */
export function hookContext(extension: Extension): void {
  const { pi, turnEnd } = extension;
  /** The last entry that the runner was given. Undefined when it has to start again. */
  let followed: string | null | undefined;
  let unstored: Stub[] = [];
  let lostEntries = false;

  const catchUp = async ({ runtime }: Session, ctx: ExtensionContext): Promise<void> => {
    const { sessionManager } = ctx;
    if (modeOf(runtime.config, "prune") === "off") {
      followed = undefined;
      return;
    }
    const fresh: SessionEntry[] = [];
    let id = sessionManager.getLeafId();
    while (id !== null && id !== followed) {
      const entry = sessionManager.getEntry(id);
      if (entry) fresh.push(entry);
      id = entry?.parentId ?? null;
    }
    lostEntries ||= fresh.some(removes);
    const entries = () => fresh.reverse().map(entryOf);
    const isContinued = id === followed;
    followed = sessionManager.getLeafId();
    if (!isContinued) await runtime.stream.publish({ type: "context.replaced", entries, upcoming: upcomingOf(ctx) });
    else if (fresh.length > 0) await runtime.stream.publish({ type: "context.grown", entries });
  };

  const startAgain = extension.guarded((_, session, ctx) => {
    followed = undefined;
    unstored = [];
    return catchUp(session, ctx);
  });
  pi.on("session_start", startAgain);
  pi.on("session_tree", startAgain);

  // A changed list from the plain `context` hook would have Pi fold its system messages, and lose the cache twice.
  pi.on(
    "context_with_system",
    extension.guarded(async ({ messages }, session, ctx) => {
      await catchUp(session, ctx);
      unstored = missingFrom(ctx, unstored);
      if (followed !== undefined) {
        // Only then can a pointer have lost its source, and only then does a request wait to find out.
        const dangles =
          lostEntries && messages.some((each) => each.role === "toolResult" && hasPointers(textsOf(each.content)));
        lostEntries = false;
        const upcoming = { ...upcomingOf(ctx), lostEntries: dangles };
        const actions = await session.runtime.stream.publish({ type: "request.due", upcoming }, ctx.signal);
        unstored.push(...(actionOf(actions, "edit-context")?.stubs ?? []));
      }
      if (unstored.length === 0) return undefined;
      turnEnd.set("stubs", () => unstored.map(editOf));
      const texts = new Map<string, string>();
      for (const { entryId, text } of unstored) {
        const entry = ctx.sessionManager.getEntry(entryId);
        if (entry?.type === "message" && entry.message.role === "toolResult") texts.set(keyOf(entry.message), text);
      }
      return {
        messages: messages.map((message) => {
          const text = message.role === "toolResult" && texts.get(keyOf(message));
          return text ? { ...message, content: [{ type: "text" as const, text }] } : message;
        }),
      };
    }),
  );

  pi.on(
    "agent_end",
    extension.guarded(async (_, session, ctx) => {
      await session.runtime.stream.publish({ type: "run.ended" });
      await catchUp(session, ctx);
    }),
  );
}
