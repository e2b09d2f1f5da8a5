import type { Topics } from "../../events/bus.ts";
import type { ToolCall } from "../../host/host.ts";
import { MENDED } from "../../policy/binding.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import type { Content, SessionEntry } from "../../store/session-entries.ts";
import { expanded, hasPointers, sourcesOf } from "../../workers/trim/pointers.ts";
import { type Cut, charsOf, contentOf, type Item, outputOf } from "./items.ts";
import { Meter, type Size } from "./meter.ts";
import { sourceTextOf } from "./repeats.ts";
import { readStub } from "./stubs.ts";

const NOTHING: Content = { texts: [], images: 0 };
/** A plan is often followed by a short "go on". */
const NAMING_PROMPTS = 2;

/** Without the folders of a path, or the full stop of a sentence. */
function wordsOf({ texts }: Content): Set<string> {
  const words = texts
    .join("\n")
    .slice(0, LIMITS.namingChars)
    .split(/[^\p{L}\p{N}_.+-]+/u);
  return new Set(words.map((word) => word.replace(/\.$/, "")));
}

function uncut(content: Content): Omit<Item, "id" | "turn" | "request"> {
  const [{ texts }, chars] = [content, charsOf(content)];
  return { texts, chars, sentTexts: texts, sentChars: chars, liveTokens: 0, shadowTokens: 0, cut: undefined };
}

function dropShadowCut(item: Item): void {
  Object.assign(item, { texts: item.sentTexts, chars: item.sentChars, shadowTokens: 0, cut: undefined });
}

/** The context of one branch of a session, as its entries build it up and pruning cuts it down. */
export class Branch {
  /** Oldest first. An entry that the model does not see has an empty item, since a compaction may point at it. */
  items: Item[] = [];
  meter: Meter = new Meter();
  /** Count the model's replies, and the user's messages. */
  turn = 0;
  requests = 0;
  /** The words of the user's latest messages, among which are the names of the files to work on. */
  prompts: readonly ReadonlySet<string>[] = [];
  /** The last request for which the agent changed a file. */
  changedFor: number | undefined;
  lastBatchTurn: number | undefined;
  /** For each model whose signed reasoning is in the context, the last turn in which it reasoned. */
  reasonedAt: Readonly<Record<string, number>> = {};
  readonly #place: Place;
  #calls: readonly ToolCall[] = [];

  constructor(place: Place) {
    this.#place = place;
  }

  /** A copy that can go another way. */
  fork(): Branch {
    const branch = new Branch(this.#place);
    branch.#calls = this.#calls;
    const meter = Object.assign(new Meter(), this.meter);
    return Object.assign(branch, this, { meter, items: this.items.map((item) => ({ ...item })) });
  }

  get size(): Size {
    const size = { sentChars: 0, chars: 0, outputChars: 0, liveTokens: 0, shadowTokens: 0 };
    for (const { sentChars, chars, output, liveTokens, shadowTokens } of this.items) {
      size.sentChars += sentChars;
      size.chars += chars;
      size.outputChars += output ? sentChars : 0;
      size.liveTokens += liveTokens;
      size.shadowTokens += shadowTokens;
    }
    return size;
  }

  add(entry: SessionEntry): void {
    if (entry.kind === "user") this.requests++;
    if (entry.kind === "user") this.prompts = [...this.prompts, wordsOf(entry)].slice(-NAMING_PROMPTS);
    if (entry.kind === "thinking") this.meter.thinking = entry.level;
    if (entry.kind === "warmed") this.meter.warmed(entry.at);
    if (entry.kind === "compaction") this.#compact(entry.firstKeptId);
    // Pi's own compaction has already changed what earlier reasoning was bound to, and a mend has removed it.
    if (entry.kind === "compaction" || (entry.kind === "custom" && entry.customType === MENDED)) this.reasonedAt = {};
    if (entry.kind === "edit") this.#edit(entry.targetId, entry.content ?? NOTHING);
    const item = uncut(contentOf(entry) ?? NOTHING);
    if (entry.kind === "assistant" && entry.completed) {
      this.turn++;
      this.#calls = entry.calls;
      item.chars += entry.thinkingChars;
      item.sentChars = item.chars;
      if (entry.signedThinking) this.reasonedAt = { ...this.reasonedAt, [entry.model]: this.turn };
    }
    const call = entry.kind === "result" && this.#calls.find(({ toolCallId }) => toolCallId === entry.toolCallId);
    const output = call ? outputOf(call, entry, this.#place) : undefined;
    if (output?.file?.changed) this.changedFor = this.requests;
    this.items.push({ id: entry.id, turn: this.turn, request: this.requests, output, ...item });
  }

  /** False if the output has not arrived on this branch. */
  trim({ toolCallId, live, whole, kept, path }: Topics["trimmed"]): boolean {
    const item = this.items.findLast(({ output }) => output?.call.toolCallId === toolCallId);
    if (!item) return false;
    // The shield may have withheld the output instead.
    if (item.cut || (live && !item.texts.some((text) => text.includes(path)))) return true;
    item.cut = { kind: hasPointers([kept]) ? "pointer" : "trim", live, whole: [whole], savedAt: path, charged: false };
    const tokens = this.meter.tokensIn(whole.length - kept.length);
    Object.assign(item, live ? { liveTokens: tokens } : { shadowTokens: tokens, texts: [kept], chars: kept.length });
    return true;
  }

  stub(item: Item, text: string, live: boolean): void {
    const tokens = this.meter.tokensIn(item.chars - text.length);
    const whole = item.cut?.whole ?? item.texts;
    const cut: Cut = { kind: "stub", live, whole, savedAt: readStub(text)?.savedAt, charged: false };
    Object.assign(item, { cut, texts: [text], chars: text.length, shadowTokens: item.shadowTokens + tokens });
    this.lastBatchTurn = this.turn;
    this.meter.rewritten("shadow");
    if (!live) return;
    const liveTokens = item.liveTokens + item.shadowTokens;
    Object.assign(item, {
      sentTexts: [text],
      sentChars: text.length,
      liveTokens,
      shadowTokens: 0,
      expansion: undefined,
    });
    this.meter.rewritten("sent");
  }

  /** The model has had these outputs all along, so a live batch must weigh them as they are. */
  forgetShadowCuts(): void {
    for (const item of this.items.filter(({ cut }) => cut && !cut.live)) {
      if (item.cut?.kind === "stub") this.lastBatchTurn = undefined;
      dropShadowCut(item);
    }
  }

  expand(item: Item, text: string): void {
    Object.assign(item, uncut({ texts: [text], images: 0 }), { expansion: undefined });
    this.meter.rewritten("sent", "shadow");
  }

  /** These are about to leave the context, so whatever points to them needs its own lines. */
  #release(leaving: readonly Item[]): void {
    const ids = new Set(leaving.map(({ id }) => id));
    const textOf = (id: string): string | undefined => {
      const source = this.items.findLast((item) => item.id === id);
      return source && sourceTextOf(source, true);
    };
    const dangles = (texts: readonly string[]): boolean => sourcesOf(texts).some((id) => ids.has(id));
    for (const item of this.items.filter(({ id }) => !ids.has(id))) {
      if (dangles(item.sentTexts)) item.expansion ??= expanded(item.sentTexts, textOf);
      else if (dangles(item.texts)) dropShadowCut(item);
    }
  }

  #compact(firstKeptId: string | undefined): void {
    const at = this.items.findIndex(({ id }) => id === firstKeptId);
    if (at >= 0) this.#release(this.items.slice(0, at));
    this.items = at < 0 ? [] : this.items.slice(at);
    this.meter.isCompacted = true;
  }

  #edit(targetId: string, content: Content): void {
    const item = this.items.findLast(({ id }) => id === targetId);
    const [text = ""] = content.texts;
    if (!item || (item.output && content.texts.length === 1 && item.sentTexts.join("\n") === text)) return;
    if (item.expansion === text) {
      this.expand(item, text);
      return;
    }
    if (item.output && readStub(text)) {
      this.stub(item, text, true);
      return;
    }
    // Someone else's edit holds in every world, and pruning leaves that message alone from now on.
    this.#release([item]);
    if (item.sentChars > 0) this.meter.rewritten("whole", "sent", "shadow");
    Object.assign(item, uncut(content), { output: undefined });
  }
}
