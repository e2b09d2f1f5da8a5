import type { ToolCall } from "../../host/host.ts";
import { LIFTED } from "../../modules/gate/orders/hearing.ts";
import type { ModelInfo } from "../../modules/router/tiers.ts";
import type { Runtime } from "../../modules/runtime.ts";
import type { SessionEvent } from "../../modules/stream.ts";
import { pricesSeenIn, promptTokens } from "../../policy/cost.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { SessionEntry } from "../../store/session-entries.ts";
import { type AssistantEntry, type FileEntry, openSession, type ResultEntry } from "../../store/session-file.ts";
import type { Sources } from "./findings.ts";

/** The entries that a later one goes back to, with how often. */
export async function forksIn(file: string): Promise<Map<string, number>> {
  const forks = new Map<string, number>();
  let previous: string | undefined;
  for await (const { id, parentId } of (await openSession(file, LIMITS.sessionLineChars)).entries) {
    if (parentId !== undefined && parentId !== previous) forks.set(parentId, (forks.get(parentId) ?? 0) + 1);
    previous = id;
  }
  return forks;
}

/** A point that a later entry goes back to. */
interface Mark {
  said: readonly SessionEntry[];
  restoreContext(): void;
}

const isLifting = (entry: SessionEntry): boolean => entry.kind === "custom" && entry.customType === LIFTED;

/** Turns a session's entries into the events that Pi's hooks would have published. Each is played once, on its own branch. */
export class Player {
  toolCalls = 0;
  readonly #runtime: Runtime;
  readonly #sources: Sources;
  readonly #forks: Map<string, number>;
  readonly #marks = new Map<string, Mark>();
  readonly #models = new Map<string, ModelInfo>();
  #past: FileEntry[] | undefined = [];
  #previous: string | undefined;
  /** What a move to this branch has to read again: the user's words with the reply before each, and the latest reply. */
  #said: SessionEntry[] = [];
  #lastReply: SessionEntry[] = [];
  /** The latest reply made no call, so the agent would have stopped after it. */
  #isSettling = false;
  #prompt: { text: string; hasImages: boolean; entry: FileEntry } | undefined;

  constructor(runtime: Runtime, sources: Sources, forks: Map<string, number>) {
    this.#runtime = runtime;
    this.#sources = sources;
    this.#forks = forks;
  }

  /** Takes an entry as context only. False once the session's own entries have begun. */
  inherit(entry: FileEntry): boolean {
    if (!this.#past) return false;
    this.#past.push(entry);
    this.#previous = entry.id;
    this.#remember(entry);
    return true;
  }

  async play(entry: FileEntry): Promise<void> {
    if (this.#past?.length) await this.#open(this.#past);
    this.#past = undefined;
    const jumps = entry.parentId !== this.#previous;
    if (jumps || entry.kind === "user" || entry.kind === "assistant") await this.endTurn();
    if (jumps) await this.#goBackTo(entry.parentId);
    this.#previous = entry.id;
    this.#remember(entry);

    if (entry.kind === "user") {
      this.#prompt = { text: entry.texts.join("\n"), hasImages: entry.images > 0, entry };
      await this.#publish({ type: "prompt", text: this.#prompt.text });
    }
    if (isLifting(entry))
      await this.#publish({ type: "order.lifted", topic: String(entry.kind === "custom" && entry.data) });
    if (entry.kind === "other-message") await this.#publish({ type: "other-message", message: entry });
    if (entry.kind === "assistant") await this.#reply(entry);
    if (entry.kind === "result") await this.#result(entry);
    await this.#publish({ type: "context.grown", entries: () => [entry] });
    if (this.#forks.has(entry.id))
      this.#marks.set(entry.id, {
        said: [...this.#said, ...this.#lastReply],
        restoreContext: this.#runtime.context.mark(),
      });
  }

  /** Settles every case of the turn. */
  async endTurn(): Promise<void> {
    if (this.#isSettling) await this.#publish({ type: "run.settling" });
    this.#isSettling = false;
    await this.#runtime.scheduler.idle();
    this.#sources.calls.clear();
  }

  /** Every module is in shadow, so there is no action to carry out. */
  async #publish(event: SessionEvent): Promise<void> {
    await this.#runtime.stream.publish(event);
  }

  #remember(entry: SessionEntry): void {
    if (entry.kind === "user") this.#said.push(...this.#lastReply.splice(0));
    if (entry.kind === "user" || isLifting(entry)) this.#said.push(entry);
    if (entry.kind === "assistant") this.#lastReply = [entry];
  }

  async #open(entries: readonly SessionEntry[]): Promise<void> {
    await this.#publish({ type: "session.opened", entries });
    await this.#publish({ type: "branch.moved", entries });
    await this.#publish({ type: "context.replaced", entries: () => entries });
  }

  /** The cases of a turn all count as its reply's, since in shadow they open after their entry has been played. */
  #playing({ line, at }: FileEntry): void {
    this.#runtime.engine.played = { line, at };
  }

  async #goBackTo(id = ""): Promise<void> {
    const { said = [], restoreContext } = this.#marks.get(id) ?? {};
    [this.#said, this.#lastReply] = [[], []];
    for (const entry of said) this.#remember(entry);
    await this.#publish({ type: "branch.moved", entries: said });
    // To read a branch's whole context again at each fork would take quadratic time.
    if (restoreContext) restoreContext();
    else await this.#publish({ type: "context.replaced", entries: () => [] });
    const left = (this.#forks.get(id) ?? 0) - 1;
    this.#forks.set(id, left);
    if (left <= 0) this.#marks.delete(id);
  }

  async #reply(entry: AssistantEntry & FileEntry): Promise<void> {
    const { line, calls, texts, completed, sentAt, model } = entry;
    const text = texts.join("\n");
    await this.#route(entry);
    this.#playing(entry);
    await this.#publish({ type: "request.due", upcoming: { at: sentAt, model } });
    // In a session the model takes its time, and a batch in shadow is over before the first result arrives.
    await this.#runtime.scheduler.idle();
    this.#sources.turn = { line, calls, reply: text };
    this.#isSettling = completed && calls.length === 0;
    await this.#publish({ type: "reply.ended", text, calls, completed });
    for (const call of completed ? calls : []) await this.#propose(call, line);
  }

  async #propose(call: ToolCall, line: number): Promise<void> {
    this.toolCalls++;
    this.#sources.calls.set(call.toolCallId, { call, line });
    await this.#publish({ type: "call.proposed", call });
  }

  async #result(entry: ResultEntry & FileEntry): Promise<void> {
    const { toolCallId, tool, texts, details, isError, line } = entry;
    const { calls } = this.#sources;
    for (const nested of entry.nested) await this.#propose({ ...nested, parentId: toolCallId }, line);
    const source = calls.get(toolCallId) ?? { call: { toolCallId, tool, input: {} }, line };
    calls.set(toolCallId, { ...source, resultLine: line });
    // Pi's copy of a long output is long gone, and a session must not name a file for the audit to open.
    const kept = details && typeof details === "object" ? { ...details, fullOutputPath: undefined } : details;
    const result = { call: source.call, texts, details: kept, structuredContent: undefined, isError };
    await this.#publish({ type: "call.answered", result });
    await this.#publish({ type: "result.delivered", toolCallId, text: texts.join("\n"), isError });
  }

  /** A session shows only the models that it used, and those are what the router has to choose from. */
  async #route({ model, usage }: AssistantEntry): Promise<void> {
    const [provider = "", ...id] = model.split("/");
    const cost = pricesSeenIn(usage, this.#models.get(model)?.cost);
    const contextWindow = Number.MAX_SAFE_INTEGER;
    const current = { provider, id: id.join("/"), contextWindow, seesImages: true, reasons: true, cost };
    this.#models.set(model, current);
    if (!this.#prompt) return;
    const { text, hasImages, entry } = this.#prompt;
    this.#playing(entry);
    this.#prompt = undefined;
    const facts = { startsRun: true, auto: false, hasImages, contextTokens: Math.round(promptTokens(usage)) };
    const situation = { ...facts, skills: [], models: [...this.#models.values()], current, home: current };
    await this.#publish({ type: "route.due", prompt: text, look: () => situation });
    await this.#runtime.scheduler.idle();
  }
}
