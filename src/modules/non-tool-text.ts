// Masks the text that reaches a model with no tool call.
import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { CAUSES, type Cause, type Failure, isFailure } from "../events/causes.ts";
import { certainMasks } from "../machines/shield/table.ts";
import { modeOf } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { SESSION } from "../runtime/actors.ts";
import { PLACEHOLDER } from "../workers/redact/placeholders.ts";
import type { Source } from "../workers/source.ts";
import { MESSAGE } from "./result/facts.ts";
import type { Services } from "./services.ts";
import type { Handlers } from "./stream.ts";

/** A `!` command, a prompt with attached files, an extension's message, or a part of the system prompt. */
export interface NonToolText extends Source {
  kind: "command" | "attachments" | "extension" | "instructions";
  at?: number;
  texts: string[];
  /** Of a message in a request. One without it is to be summarised. */
  position?: Position;
  /** Of instructions: the system prompt as it was sent, if the model has bound its reasoning to that. */
  boundPrompt?: string | undefined;
}

/** Where a message stands in a request. */
export interface Position {
  /** The model has not answered since. */
  isNew: boolean;
  /** Later reasoning is bound to it, so it must read exactly as it did. */
  isFixed: boolean;
  /** The model that answers now may bind its reasoning to it. */
  mayBeFixed: boolean;
  /** Without a record, whether it was masked. The first release kept no records. */
  wasMasked: boolean;
}

const Texts = v.array(v.string());

/** How a message was sent: under which masks, and as which texts where those differ from its own. */
const Sent = v.object({ key: v.string(), masks: v.string(), texts: v.optional(Texts) });
type Sent = v.InferOutput<typeof Sent>;

/** A part of a text. One with no source is what the user typed, which is theirs to send. */
interface Stretch {
  text: string;
  source?: Source;
}

const UNMASKED = "";
const FAILED = "failed";

/** How Pi puts a file, or a skill's instructions, into the user's message. */
const ATTACHMENT = /<(?:file name|skill name="[^"\n]{1,200}" location)="([^\n]{1,4096}?)">\n/g;

export function hasAttachments(text: string): boolean {
  return text.search(ATTACHMENT) >= 0;
}

export function unmaskable(cause: Cause): string {
  return `[pi-jev withheld this text, because it could not be masked: ${CAUSES[cause]}.]`;
}

function stretchesOf(text: string, { kind, file, fullOutputPath }: NonToolText): Stretch[] {
  if (kind !== "attachments") return [{ text, source: { file, fullOutputPath } }];
  const starts = [...text.matchAll(ATTACHMENT)];
  const stretches: Stretch[] = [];
  let at = 0;
  for (const [number, { index, 0: tag, 1: attached }] of starts.entries()) {
    const start = index + tag.length;
    const next = starts[number + 1]?.index ?? text.length;
    // A file can hold the closing tag itself, so it runs to the last one before the next attachment.
    const length = text.slice(start, next).lastIndexOf(tag.startsWith("<skill") ? "\n</skill>" : "\n</file>");
    const end = length < 0 ? next : start + length;
    stretches.push({ text: text.slice(at, start) }, { text: text.slice(start, end), source: { file: attached } });
    at = end;
  }
  return [...stretches, { text: text.slice(at) }];
}

/** The stretch of an earlier prompt that is this text with masks in it. Masks never change the number of lines. */
function asSent(text: string, prompt: string): string | undefined {
  const lines = text.split("\n");
  const sent = prompt.split("\n");
  const agrees = (line: string, at: number): boolean => {
    const [start = "", ...rest] = sent[at]?.split(PLACEHOLDER) ?? ["\n"];
    const end = rest.at(-1);
    return end === undefined ? line === start : line.startsWith(start) && line.endsWith(end);
  };
  const from = sent.findIndex((_, at) => lines.every((line, offset) => agrees(line, at + offset)));
  return from < 0 ? undefined : sent.slice(from, from + lines.length).join("\n");
}

/** Pi sends these texts again with every request, and each must read the same every time, also after a resume. */
export class MessageMasker {
  readonly #services: Services;
  readonly #sent = new Map<string, Sent>();
  #keep: (record: Sent) => void = () => {};

  readonly handlers: Handlers = {
    "texts.leaving": async ({ items }, signal) => {
      const texts: string[][] = [];
      for (const item of items) texts.push((await this.#replacementOf(item, signal)) ?? item.texts);
      const isUnchanged = items.every((item, at) => isDeepStrictEqual(item.texts, texts[at]));
      return isUnchanged ? undefined : { type: "replace-texts", texts };
    },
  };

  constructor(services: Services) {
    this.#services = services;
  }

  /** Takes up the records of earlier runs, and says where new ones go. */
  resume(records: readonly unknown[], keep: (record: unknown) => void): void {
    this.#keep = keep;
    for (const record of records) if (v.is(Sent, record)) this.#sent.set(record.key, record);
  }

  /** Names what is masked now. */
  get #masks(): string {
    const { config } = this.#services.engine;
    return modeOf(config, "shield") === "live" ? String(certainMasks(config.modules.shield)) : UNMASKED;
  }

  /** Undefined where its texts go as they are. */
  async #replacementOf(item: NonToolText, signal?: AbortSignal): Promise<string[] | undefined> {
    const { kind, texts, position, boundPrompt } = item;
    // A model that has bound its reasoning to the prompt refuses one that reads differently.
    const bound = boundPrompt && asSent(texts.join(""), boundPrompt);
    if (bound) return [bound];

    const key = this.#services.secrets.hash([item.at, texts]);
    const before = this.#sent.get(key);
    if (before && (position?.isFixed || before.masks === this.#masks)) return before.texts;
    const isLive = this.#masks !== UNMASKED;
    if (!position) return isLive ? (await this.#masked(item, key, signal)).texts : undefined;

    const masks = isLive && (!position.isFixed || (position.wasMasked && kind !== "extension"));
    if (!masks && !before && position.isNew && kind === "extension") await this.#screen(item, key);
    const sent = masks ? await this.#masked(item, key, signal) : { key, masks: UNMASKED };
    this.#sent.set(key, sent);
    if (masks || before || position.mayBeFixed) this.#keep(sent);
    return sent.texts;
  }

  async #masked(item: NonToolText, key: string, signal?: AbortSignal): Promise<Sent> {
    const { texts, hasFailed = false } =
      item.kind === "extension" ? { texts: await this.#screen(item, key, signal) } : await this.#mask(item);
    const masks = hasFailed || signal?.aborted ? FAILED : this.#masks;
    return isDeepStrictEqual(texts, item.texts) ? { key, masks } : { key, masks, texts };
  }

  /** It goes to the shield as a tool's result does. */
  async #screen({ texts }: NonToolText, key: string, signal?: AbortSignal): Promise<string[]> {
    const call = { toolCallId: `message-${key}`, tool: MESSAGE, input: {} };
    const replacement = await this.#services.results.screen({ call, texts, isError: false }, signal);
    if (!replacement) return texts;
    if ("withheld" in replacement) return texts.map((_, at) => (at === 0 ? replacement.withheld : "[withheld]"));
    const { before, parts } = replacement;
    return parts.texts.map((text, at) => (at === 0 ? [...before, text].join("\n") : text));
  }

  async #mask(item: NonToolText): Promise<{ texts: string[]; hasFailed: boolean }> {
    const texts: string[] = [];
    let hasFailed = false;
    for (const text of item.texts) {
      let result = "";
      for (const stretch of stretchesOf(text, item)) {
        const masked = await this.#maskStretch(stretch, item.kind);
        hasFailed ||= isFailure(masked);
        result += isFailure(masked) ? unmaskable(masked.cause) : masked.text;
      }
      texts.push(result);
    }
    return { texts, hasFailed };
  }

  async #maskStretch({ text, source }: Stretch, kind: NonToolText["kind"]): Promise<Stretch | Failure> {
    if (!text || !source) return { text };
    if (text.length > LIMITS.resultChars) return { cause: "too-large" };
    const { engine, workers, ledger } = this.#services;
    // Personal data in the system prompt is the user's to send.
    const masks = kind === "instructions" ? ["credentials" as const] : certainMasks(engine.config.modules.shield);
    const masked = await workers.run("mask", { parts: { texts: [text] }, masks, source });
    if (isFailure(masked)) return masked;
    const { parts, issued } = masked.output;
    const isCommand = kind === "command";
    ledger.issue(issued, source.file, isCommand ? "the output of your own command" : "the system prompt");
    const fact = { source: isCommand ? "command" : "attachment", placeholders: issued.length } as const;
    if (issued.length > 0) engine.dispatch(SESSION, { type: "message.masked", ...fact });
    return { text: parts.texts.join("") };
  }
}
