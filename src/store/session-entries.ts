// The part of Pi's session format that pi-jev reads, in one shape for formats 1 to 3 and for a running Pi.

export interface RecordedCall {
  toolCallId: string;
  tool: string;
  input: Record<string, unknown>;
}

type ByKind = Record<"input" | "output" | "cacheRead" | "cacheWrite", number>;

export interface Content {
  texts: string[];
  images: number;
}

export interface AssistantEntry extends Content {
  kind: "assistant";
  /** `provider/id`. */
  model: string;
  /** When the request was sent. */
  sentAt: number;
  calls: RecordedCall[];
  thinkingChars: number;
  /** It holds reasoning that goes back to the provider, which may have bound it to all that came before. */
  signedThinking: boolean;
  /** Tokens, and their cost in dollars. */
  usage: ByKind & { cost: ByKind };
  /** False when it was aborted or failed. Pi runs none of its calls, and leaves it out of later requests. */
  completed: boolean;
  /** The provider's words, if it failed. */
  error: string;
}

export interface ResultEntry extends Content {
  kind: "result";
  toolCallId: string;
  tool: string;
  isError: boolean;
  details: unknown;
  /** The calls that its script made. Pi keeps no results of them. */
  nested: RecordedCall[];
}

/** Anything else that the model may see: a `!` command, an extension's message, the summary of a branch. */
export interface OtherMessage extends Content {
  kind: "other-message";
  seenByModel: boolean;
  isCommand?: true;
}

export type EntryBody =
  | AssistantEntry
  | ResultEntry
  | ({ kind: "user" } & Content)
  | OtherMessage
  | { kind: "compaction"; summary: string; firstKeptId: string | undefined }
  /** With no `content`, the target is left out of the context. */
  | { kind: "edit"; targetId: string; content: Content | undefined }
  | { kind: "thinking"; level: string }
  /** Pi renewed the prompt cache. */
  | { kind: "warmed" }
  | { kind: "custom"; customType: string; data: unknown }
  | { kind: "other" };

export type SessionEntry = EntryBody & {
  id: string;
  parentId: string | undefined;
  /** Milliseconds since the epoch, or 0 if the entry does not say. */
  at: number;
};

type Raw = Record<string, unknown>;

const isRecord = (value: unknown): value is Raw => typeof value === "object" && value !== null;
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const optional = (value: unknown): string | undefined => text(value) || undefined;
const record = (value: unknown): Raw => (isRecord(value) ? value : {});
const records = (value: unknown): Raw[] => (Array.isArray(value) ? value.filter(isRecord) : []);
const amount = (value: unknown): number => (Number.isFinite(value) ? Math.max(0, value as number) : 0);

/** The format of all our own entries. One whose data states none has the first. */
const ENTRY_FORMAT = 1;

export function isOfLaterFormat(data: unknown): boolean {
  return amount(record(data).format) > ENTRY_FORMAT;
}

function contentOf(content: unknown): Content {
  if (typeof content === "string") return { texts: [content], images: 0 };
  const blocks = records(content);
  return {
    texts: blocks.filter(({ type }) => type === "text").map((block) => text(block.text)),
    images: blocks.filter(({ type }) => type === "image").length,
  };
}

/** All zero if one of them is not a number: part of a count would pass for the whole. */
function amountsOf({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }: Raw): ByKind {
  if (![input, output, cacheRead, cacheWrite].every(Number.isFinite)) return amountsOf({});
  return { input: amount(input), output: amount(output), cacheRead: amount(cacheRead), cacheWrite: amount(cacheWrite) };
}

function callOf(block: Raw, fallbackId: string): RecordedCall {
  return { toolCallId: text(block.id) || fallbackId, tool: text(block.name), input: record(block.arguments) };
}

function assistantOf(message: Raw, id: string, at: number): AssistantEntry {
  const blocks = records(message.content);
  const usage = record(message.usage);
  return {
    kind: "assistant",
    ...contentOf(message.content),
    model: `${text(message.provider)}/${text(message.model)}`,
    sentAt: amount(message.timestamp) || at,
    calls: blocks.filter(({ type }) => type === "toolCall").map((block, index) => callOf(block, `${id}/${index}`)),
    thinkingChars: blocks.reduce((sum, block) => sum + text(block.thinking).length, 0),
    signedThinking: blocks.some((block) => block.type === "thinking" && text(block.thinkingSignature) !== ""),
    usage: { ...amountsOf(usage), cost: amountsOf(record(usage.cost)) },
    completed: message.stopReason !== "aborted" && message.stopReason !== "error",
    error: text(message.errorMessage),
  };
}

function resultOf(message: Raw): ResultEntry {
  const toolCallId = text(message.toolCallId);
  return {
    kind: "result",
    ...contentOf(message.content),
    toolCallId,
    tool: text(message.toolName),
    isError: message.isError === true,
    details: message.details,
    nested: records(record(message.nestedCalls).calls).map((call, index) => callOf(call, `${toolCallId}/${index + 1}`)),
  };
}

function messageOf(message: Raw, id: string, at: number): EntryBody {
  switch (message.role) {
    case "assistant":
      return assistantOf(message, id, at);
    case "toolResult":
      return resultOf(message);
    case "user":
      return { kind: "user", ...contentOf(message.content) };
    case "system":
      return { kind: "other" };
    case "bashExecution": {
      const texts = [text(message.command), text(message.output)];
      const seenByModel = message.excludeFromContext !== true;
      return { kind: "other-message", seenByModel, isCommand: true, texts, images: 0 };
    }
    default:
      return { kind: "other-message", seenByModel: true, ...contentOf(message.content) };
  }
}

function bodyOf(raw: Raw, id: string, at: number): EntryBody {
  switch (raw.type) {
    case "message":
      return messageOf(record(raw.message), id, at);
    case "custom_message":
    case "branch_summary":
      return { kind: "other-message", seenByModel: true, ...contentOf(raw.content ?? raw.summary) };
    case "compaction":
      return { kind: "compaction", summary: text(raw.summary), firstKeptId: optional(raw.firstKeptEntryId) };
    case "context_edit": {
      const content = isRecord(raw.replacement) ? contentOf(raw.replacement.content) : undefined;
      return { kind: "edit", targetId: text(raw.targetId), content };
    }
    case "thinking_level_change":
      return { kind: "thinking", level: text(raw.thinkingLevel) };
    case "usage":
      return { kind: raw.kind === "cache_warm" ? "warmed" : "other" };
    case "custom":
      return { kind: "custom", customType: text(raw.customType), data: raw.data };
    default:
      return { kind: "other" };
  }
}

/** One of Pi's entries, from its session manager or from a file of format 2 or later. Never throws. */
export function entryOf(entry: object): SessionEntry {
  const raw = entry as Raw;
  const [id, at] = [text(raw.id), Date.parse(text(raw.timestamp)) || 0];
  return { ...bodyOf(raw, id, at), id, parentId: optional(raw.parentId), at };
}
