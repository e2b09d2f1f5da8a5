import type { Topics } from "../../events/bus.ts";
import type { Place } from "../../shell/analysis.ts";
import type { Content, SessionEntry } from "../../store/session-entries.ts";
import type { ToolCall } from "../host.ts";
import { charsOf, contentOf, type Item, outputOf } from "./items.ts";
import { Meter, type Size } from "./meter.ts";
import { readStub } from "./stubs.ts";

/** The context of one branch of a session, as its entries build it up and pruning cuts it down. */
export class Branch {
  /** Oldest first. An entry that the model does not see has an empty item, since a compaction may point at it. */
  items: Item[] = [];
  meter: Meter = new Meter();
  /** Count the model's replies, and the user's messages. */
  turn = 0;
  requests = 0;
  lastBatchTurn: number | undefined;
  readonly #place: Place;
  #calls: readonly ToolCall[] = [];

  constructor(place: Place) {
    this.#place = place;
  }

  /** A copy that can go another way. */
  fork(): Branch {
    const branch = new Branch(this.#place);
    branch.#calls = this.#calls;
    return Object.assign(branch, this, { items: this.items.map((item) => ({ ...item })), meter: this.meter.fork() });
  }

  get size(): Size {
    const size = { sentChars: 0, liveTokens: 0, shadowTokens: 0 };
    for (const item of this.items) {
      size.sentChars += item.sentChars;
      size.liveTokens += item.liveTokens;
      size.shadowTokens += item.shadowTokens;
    }
    return size;
  }

  add(entry: SessionEntry): void {
    if (entry.kind === "user") this.requests++;
    if (entry.kind === "thinking") this.meter.thinking = entry.level;
    if (entry.kind === "warmed") this.meter.warmed(entry.at);
    if (entry.kind === "compaction") this.#compact(entry.firstKeptId);
    if (entry.kind === "edit") this.#edit(entry.targetId, entry.content ?? { texts: [], images: 0 });
    const content = contentOf(entry);
    let chars = content ? charsOf(content) : 0;
    if (entry.kind === "assistant" && entry.completed) {
      this.turn++;
      this.#calls = entry.calls;
      chars += entry.thinkingChars;
    }
    const call = entry.kind === "result" && this.#calls.find(({ toolCallId }) => toolCallId === entry.toolCallId);
    const output = call ? outputOf(call, entry, this.#place) : undefined;
    const texts = content?.texts ?? [];
    this.items.push({
      id: entry.id,
      turn: this.turn,
      texts,
      chars,
      sentChars: chars,
      liveTokens: 0,
      shadowTokens: 0,
      output,
    });
  }

  /** False if the output has not arrived on this branch. */
  trim({ toolCallId, live, whole, kept, path }: Topics["trimmed"]): boolean {
    const item = this.items.findLast(({ output }) => output?.call.toolCallId === toolCallId);
    if (!item) return false;
    // The shield may have withheld the output instead.
    if (item.cut || (live && !item.texts.some((text) => text.includes(path)))) return true;
    item.cut = { kind: "trim", live, whole: [whole], savedAt: path, charged: false };
    const tokens = this.meter.tokensIn(whole.length - kept.length);
    Object.assign(item, live ? { liveTokens: tokens } : { shadowTokens: tokens, texts: [kept], chars: kept.length });
    return true;
  }

  stub(item: Item, text: string, live: boolean): void {
    const tokens = this.meter.tokensIn(item.chars - text.length);
    item.cut = {
      kind: "stub",
      live,
      whole: item.cut?.whole ?? item.texts,
      savedAt: readStub(text)?.savedAt,
      charged: false,
    };
    item.texts = [text];
    item.chars = text.length;
    item.shadowTokens += tokens;
    this.lastBatchTurn = this.turn;
    this.meter.rewritten("shadow");
    if (!live) return;
    Object.assign(item, { sentChars: text.length, liveTokens: item.liveTokens + item.shadowTokens, shadowTokens: 0 });
    this.meter.rewritten("sent");
  }

  /** The model has had these outputs all along, so a live batch must weigh them again. */
  forgetShadowStubs(): void {
    for (const item of this.items) {
      if (item.cut?.kind !== "stub" || item.cut.live) continue;
      Object.assign(item, { texts: item.cut.whole, chars: item.sentChars, shadowTokens: 0, cut: undefined });
      this.lastBatchTurn = undefined;
    }
  }

  #compact(firstKeptId: string | undefined): void {
    const at = this.items.findIndex(({ id }) => id === firstKeptId);
    this.items = at < 0 ? [] : this.items.slice(at);
    this.meter.compacted();
  }

  #edit(targetId: string, content: Content): void {
    const item = this.items.findLast(({ id }) => id === targetId);
    const [text = ""] = content.texts;
    if (!item || (item.cut?.live && item.texts[0] === text)) return;
    if (item.output && readStub(text)) {
      this.stub(item, text, true);
      return;
    }
    // Someone else's edit holds in every world, and pruning leaves that message alone from now on.
    if (item.sentChars > 0) this.meter.rewritten("whole", "sent", "shadow");
    const chars = charsOf(content);
    const untouched = { liveTokens: 0, shadowTokens: 0, cut: undefined, output: undefined };
    Object.assign(item, { texts: content.texts, chars, sentChars: chars, ...untouched });
  }
}
