import * as v from "valibot";
import { CAUSES, isFailure } from "../events/causes.ts";
import type { MaskClass } from "../events/modules.ts";
import type { Worked } from "../host/workers.ts";
import { certainMasks } from "../machines/shield/table.ts";
import { modeOf } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { SESSION } from "../runtime/actors.ts";
import type { Source } from "../workers/source.ts";
import { MESSAGE } from "./result/facts.ts";
import type { Services } from "./services.ts";

/** Text that reaches the model with no tool call: a `!` command, a prompt with attached files, an extension's message. */
export interface Aside {
  kind: "command" | "attachments" | "extension";
  at: number;
  texts: string[];
  fullOutputPath?: string | undefined;
}

/** Where an aside stands in a request. */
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

/** How an aside was sent: under which masks, and as which texts where those differ from its own. */
const Sent = v.object({ key: v.string(), masks: v.string(), texts: v.optional(v.array(v.string())) });
type Sent = v.InferOutput<typeof Sent>;

const UNMASKED = "";
const FAILED = "failed";

/** How Pi puts a file, or a skill's instructions, into the user's message. */
const ATTACHMENT = /<(?:file name|skill name="[^"\n]{1,200}" location)="([^\n]{1,4096}?)">\n/g;

export function hasAttachments(text: string): boolean {
  return text.search(ATTACHMENT) >= 0;
}

const unmaskable = (why: string): string => `[pi-jev withheld this text, because it could not be masked: ${why}.]`;

/** What stands in for an aside after a fault of our own. */
export const BROKEN_ASIDE: string = unmaskable(CAUSES.internal);

/** Masks asides. Pi sends them again with every request, and each must read the same every time, also after a resume. */
export class MessageMasker {
  readonly #services: Services;
  readonly #sent = new Map<string, Sent>();
  #keep: (record: Sent) => void = () => {};
  /** How many texts could not be masked so far. */
  #failures = 0;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Takes up the records of earlier runs, and says where new ones go. */
  resume(records: readonly unknown[], keep: (record: unknown) => void): void {
    this.#keep = keep;
    for (const record of records) if (v.is(Sent, record)) this.#sent.set(record.key, record);
  }

  get isLive(): boolean {
    return modeOf(this.#services.engine.config, "shield") === "live";
  }

  /** The texts of an aside for the next request. */
  async forRequest(aside: Aside, position: Position, signal?: AbortSignal): Promise<string[]> {
    const key = this.#services.secrets.hash([aside.at, aside.texts]);
    const before = this.#sent.get(key);
    if (before && (position.isFixed || before.masks === this.#masks)) return before.texts ?? aside.texts;

    const mayMask = !position.isFixed || (position.wasMasked && aside.kind !== "extension");
    const masks = this.isLive && mayMask;
    if (!masks && !before && position.isNew && aside.kind === "extension") await this.#screen(aside, key);
    const sent = masks ? await this.#masked(aside, key, signal) : { key, masks: UNMASKED };
    this.#sent.set(key, sent);
    if (masks || before || position.mayBeFixed) this.#keep(sent);
    return sent.texts ?? aside.texts;
  }

  /** The same for a summary, which is a conversation of its own. */
  async forSummary(aside: Aside): Promise<string[]> {
    const key = this.#services.secrets.hash([aside.at, aside.texts]);
    const before = this.#sent.get(key);
    const sent = before?.masks === this.#masks ? before : await this.#masked(aside, key);
    return sent.texts ?? aside.texts;
  }

  /** A text that Pi puts into the system prompt. Personal data there is the user's to send. */
  forSystemPrompt(text: string, file?: string): Promise<string> {
    return this.#mask(text, "attachment", { file }, ["credentials"]);
  }

  get #masks(): string {
    return this.isLive ? String(certainMasks(this.#services.engine.config.modules.shield)) : UNMASKED;
  }

  async #masked(aside: Aside, key: string, signal?: AbortSignal): Promise<Sent> {
    const { kind, fullOutputPath } = aside;
    const earlierFailures = this.#failures;
    const maskOne = (text: string): Promise<string> =>
      kind === "command" ? this.#mask(text, kind, { fullOutputPath }) : this.#attachments(text);
    const texts = await (kind === "extension"
      ? this.#screen(aside, key, signal)
      : Promise.all(aside.texts.map(maskOne)));
    const failed = signal?.aborted || this.#failures > earlierFailures;
    const differs = texts.some((text, at) => text !== aside.texts[at]);
    return { key, masks: failed ? FAILED : this.#masks, ...(differs && { texts }) };
  }

  /** It goes to the shield as a tool's result does. */
  async #screen({ texts }: Aside, key: string, signal?: AbortSignal): Promise<string[]> {
    const call = { toolCallId: `message-${key}`, tool: MESSAGE, input: {} };
    const replacement = await this.#services.results.screen({ call, texts, isError: false }, signal);
    if (!replacement) return texts;
    if ("withheld" in replacement) return texts.map((_, at) => (at === 0 ? replacement.withheld : "[withheld]"));
    const { before, parts } = replacement;
    return parts.texts.map((text, at) => (at === 0 ? [...before, text].join("\n") : text));
  }

  /** What the user typed around the attachments is theirs to send. */
  async #attachments(text: string): Promise<string> {
    const starts = [...text.matchAll(ATTACHMENT)];
    let [result, at] = ["", 0];
    for (const [number, { index, 0: tag, 1: file }] of starts.entries()) {
      // A file can hold the closing tag itself, so it runs to the last one before the next attachment.
      const [start, next] = [index + tag.length, starts[number + 1]?.index ?? text.length];
      const length = text.slice(start, next).lastIndexOf(tag.startsWith("<skill") ? "\n</skill>" : "\n</file>");
      const end = length < 0 ? next : start + length;
      result += text.slice(at, start) + (await this.#mask(text.slice(start, end), "attachment", { file }));
      at = end;
    }
    return result + text.slice(at);
  }

  async #mask(text: string, kind: "command" | "attachment", source: Source, only?: MaskClass[]): Promise<string> {
    if (!text) return text;
    const { engine, workers, ledger } = this.#services;
    const masks = only ?? certainMasks(engine.config.modules.shield);
    const masked: Worked<"mask"> =
      text.length > LIMITS.resultChars
        ? { cause: "too-large" }
        : await workers.run("mask", { parts: { texts: [text] }, masks, source });
    if (isFailure(masked)) {
      this.#failures++;
      return unmaskable(CAUSES[masked.cause]);
    }
    const { parts, issued } = masked.output;
    ledger.issue(issued, source.file, kind === "command" ? "the output of your own command" : "the system prompt");
    if (issued.length > 0)
      engine.dispatch(SESSION, { type: "message.masked", source: kind, placeholders: issued.length });
    return parts.texts.join("");
  }
}
