import type {
  ContextEvent,
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../../src/policy/limits.ts";
import { visible } from "../../src/reports/text.ts";
import { accessOf, commandOf } from "../../src/runtime/calls.ts";
import type { ToolCall } from "../../src/runtime/host.ts";
import type { MessageMasker } from "../../src/runtime/masks/messages.ts";
import type { Carried, Consent } from "../../src/runtime/masks/restorer.ts";
import { GUIDELINE, stopReason } from "../../src/runtime/masks/wording.ts";
import { callOf } from "../calls.ts";
import type { Extension } from "../extension.ts";

type Message = ContextEvent["messages"][number];

const ENTRY = "jev-placeholders";
const [DENY, ALLOW] = ["Deny", "Allow once"];

function question(call: ToolCall, carried: Carried[]): string {
  const where = commandOf(call) ?? (accessOf(call) ? String(call.input.path) : JSON.stringify(call.input, null, 1));
  const secrets = carried.map(
    ({ placeholder, origins }) => `${placeholder}, from ${origins.join(" and ") || "a tool's output"}`,
  );
  const indented = (text: string): string => text.replace(/^/gm, "  ");
  const what = carried.length > 1 ? "masked values" : "a masked value";
  return visible(
    `pi-jev: put ${what} into this ${call.tool} call?\n\n${indented(where)}\n\nThe agent would pass on, unseen:\n${indented(secrets.join("\n"))}`,
  );
}

/** A masked copy. The message itself may be the one in Pi's session. */
async function masked(message: Message, masker: MessageMasker): Promise<Message> {
  if (message.role === "bashExecution" && !message.excludeFromContext) {
    const command = await masker.command(message.command);
    return { ...message, command, output: await masker.command(message.output, message.fullOutputPath) };
  }
  if (message.role !== "user") return message;
  if (typeof message.content === "string") return { ...message, content: await masker.attachments(message.content) };
  const blocks = message.content.map(async (block) =>
    block.type === "text" ? { ...block, text: await masker.attachments(block.text) } : block,
  );
  return { ...message, content: await Promise.all(blocks) };
}

function hookMessages(extension: Extension): void {
  const { pi } = extension;
  pi.on(
    "context",
    extension.guarded(async ({ messages }, { runtime: { results } }) => {
      // These are copies. Changing them in place leaves the list, and so the prompt cache, as it is.
      if (results.messages.isLive)
        for (const message of messages) Object.assign(message, await masked(message, results.messages));
      return undefined;
    }),
  );
  pi.on(
    "session_before_compact",
    extension.guarded(async ({ preparation }, { runtime: { results } }) => {
      if (!results.messages.isLive) return undefined;
      for (const list of [preparation.messagesToSummarize, preparation.turnPrefixMessages])
        for (const [at, message] of list.entries()) list[at] = await masked(message, results.messages);
      return undefined;
    }),
  );
  pi.on(
    "session_before_tree",
    extension.guarded(
      async ({ preparation: { entriesToSummarize: list, userWantsSummary } }, { runtime: { results } }) => {
        if (!results.messages.isLive || !userWantsSummary) return undefined;
        for (const [at, entry] of list.entries())
          if (entry.type === "message") list[at] = { ...entry, message: await masked(entry.message, results.messages) };
        return undefined;
      },
    ),
  );
}

export function hookMasks(extension: Extension): void {
  const { pi } = extension;
  /** The inputs of running calls as the model wrote them. */
  const written = new LRUCache<string, ToolCall["input"]>({ max: LIMITS.queuedCases });
  // Nested calls arrive together, and are asked about one at a time.
  let lastDialog: Promise<unknown> = Promise.resolve();
  const consentIn = ({ hasUI, ui, signal }: ExtensionContext): Consent => {
    if (!hasUI) return undefined;
    return async (call, carried) => {
      const choice = lastDialog.then(() =>
        signal?.aborted ? DENY : ui.select(question(call, carried), [DENY, ALLOW], { signal }),
      );
      lastDialog = choice.catch(() => {});
      return (await choice) === ALLOW;
    };
  };

  pi.on(
    "session_start",
    extension.guarded((_, { runtime }, ctx) => {
      // Every branch counts, since a branch summary can carry a placeholder from one to another.
      const entries = ctx.sessionManager.getEntries();
      const records = entries.flatMap((entry) =>
        entry.type === "custom" && entry.customType === ENTRY ? [entry.data] : [],
      );
      runtime.results.ledger.resume(records, (record) => pi.appendEntry(ENTRY, record));
    }),
  );
  pi.on(
    "before_agent_start",
    extension.guarded(({ systemPromptOptions: options }, { runtime: { results } }) => {
      // It stays once there are placeholders, so that switching the shield off costs no prompt cache.
      if (results.messages.isLive || !results.ledger.isEmpty) options.promptGuidelines.push(GUIDELINE);
      return undefined;
    }),
  );
  pi.on(
    "tool_call",
    extension.guarded<ToolCallEvent, ToolCallEventResult | undefined>(
      async (event, { runtime: { results } }, ctx) => {
        const call = callOf(event);
        if (!results.restorer.concerns(call)) return undefined;
        const restoration = await results.restorer.check(call, consentIn(ctx), ctx.signal);
        if (!restoration) return undefined;
        if ("stop" in restoration) return { block: true, reason: restoration.stop };
        written.set(call.toolCallId, { ...call.input });
        Object.assign(event.input, restoration.input);
        return undefined;
      },
      () => ({ block: true, reason: stopReason("failed") }),
    ),
  );
  // The tool has run, and no later hook needs the values.
  pi.on(
    "tool_result",
    extension.guarded(({ toolCallId, input }) => {
      Object.assign(input, written.get(toolCallId));
      written.delete(toolCallId);
      return undefined;
    }),
  );
  hookMessages(extension);
}
