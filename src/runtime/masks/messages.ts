import { LRUCache } from "lru-cache";
import { isFailure } from "../../classifier/provider.ts";
import { CAUSES } from "../../events/causes.ts";
import { certainMasks } from "../../machines/shield/table.ts";
import { modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Source } from "../../workers/source.ts";
import { SESSION } from "../actors.ts";
import type { Services } from "../services.ts";
import type { Worked } from "../workers.ts";
import type { Ledger } from "./ledger.ts";

/** How Pi puts a file that the user attached into a message. */
const ATTACHMENT = /<file name="([^\n]{1,4096}?)">\n/g;
const ATTACHMENT_END = "\n</file>";

/** Masks what reaches the model with no tool call: the output of the user's `!` commands, and attached files. */
export class MessageMasker {
  readonly #services: Services;
  readonly #ledger: Ledger;
  /** Pi sends the same messages with every request, and the prompt cache needs them to read the same each time. */
  readonly #masked = new LRUCache<string, { masks: string; text: string }>({
    maxSize: LIMITS.maskedMessageChars,
    sizeCalculation: ({ text }, key) => text.length + key.length,
  });

  constructor(services: Services, ledger: Ledger) {
    this.#services = services;
    this.#ledger = ledger;
  }

  get isLive(): boolean {
    return modeOf(this.#services.engine.config, "shield") === "live";
  }

  command(text: string, fullOutputPath?: string): Promise<string> {
    return this.#mask(text, "command", { fullOutputPath });
  }

  /** What the user typed around the attachments is theirs to send. */
  async attachments(text: string): Promise<string> {
    const starts = [...text.matchAll(ATTACHMENT)];
    let [result, at] = ["", 0];
    for (const [number, { index, 0: tag, 1: file }] of starts.entries()) {
      // A file can hold the closing tag itself, so it runs to the last one before the next attachment.
      const [start, next] = [index + tag.length, starts[number + 1]?.index ?? text.length];
      const length = text.slice(start, next).lastIndexOf(ATTACHMENT_END);
      const end = length < 0 ? next : start + length;
      result += text.slice(at, start) + (await this.#mask(text.slice(start, end), "attachment", { file }));
      at = end;
    }
    return result + text.slice(at);
  }

  async #mask(text: string, kind: "command" | "attachment", source: Source): Promise<string> {
    if (!text) return text;
    const { engine, workers } = this.#services;
    const masks = certainMasks(engine.config.modules.shield);
    const before = this.#masked.get(text);
    if (before?.masks === String(masks)) return before.text;

    const masked: Worked<"mask"> =
      text.length > LIMITS.resultChars
        ? { cause: "too-large" }
        : await workers.run("mask", { parts: { texts: [text] }, masks, source });
    if (isFailure(masked))
      return `[pi-jev withheld this text, because it could not be masked: ${CAUSES[masked.cause]}.]`;
    const { parts, issued } = masked.output;
    this.#ledger.issue(issued, source.file);
    if (issued.length > 0)
      engine.dispatch(SESSION, { type: "message.masked", source: kind, placeholders: issued.length });
    this.#masked.set(text, { masks: String(masks), text: parts.texts.join("") });
    return parts.texts.join("");
  }
}
