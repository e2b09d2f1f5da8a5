import type { ToolCall } from "../../host/host.ts";
import type { ModelInfo } from "../../modules/router/tiers.ts";
import type { Runtime } from "../../modules/runtime.ts";
import type { Work } from "../../modules/watchdog/steps.ts";
import { pricesSeenIn, promptTokens } from "../../policy/cost.ts";
import { LIMITS } from "../../policy/limits.ts";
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

/** Calls the runners as Pi's hooks would have, entry by entry. Each entry is played once, on the branch that it is on. */
export class Player {
  toolCalls = 0;
  readonly #runtime: Runtime;
  readonly #sources: Sources;
  readonly #forks: Map<string, number>;
  readonly #marks = new Map<string, () => void>();
  readonly #models = new Map<string, ModelInfo>();
  #past: FileEntry[] | undefined = [];
  #previous: string | undefined;
  #work: Work[] | undefined;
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
    if (entry.kind === "user") this.#runtime.conversation.noteRequest(entry.texts.join("\n"));
    return true;
  }

  async play(entry: FileEntry): Promise<void> {
    const { context, conversation } = this.#runtime;
    const past = this.#past;
    if (past?.length) context.restart(() => past);
    this.#past = undefined;
    const jumps = entry.parentId !== this.#previous;
    if (jumps || entry.kind === "user" || entry.kind === "assistant") await this.endTurn();
    if (jumps) this.#goBackTo(entry.parentId);
    this.#previous = entry.id;

    if (entry.kind === "user") {
      conversation.noteRequest(entry.texts.join("\n"));
      this.#runtime.origin.notePrompt(conversation.request);
      this.#prompt = { text: conversation.request, hasImages: entry.images > 0, entry };
    }
    if (entry.kind === "aside") this.#runtime.origin.noteAside(entry);
    if (entry.kind === "assistant") await this.#reply(entry);
    if (entry.kind === "result") await this.#result(entry);
    context.follow(() => [entry]);
    if (this.#forks.has(entry.id)) this.#mark(entry.id);
  }

  /** Settles every case of the turn. */
  async endTurn(): Promise<void> {
    const { watchdog, scheduler } = this.#runtime;
    const { turn, calls } = this.#sources;
    if (turn && this.#work) {
      await watchdog.turnEnded({ reply: turn.reply, work: this.#work });
      if (turn.calls.length === 0) await watchdog.settling(turn.reply);
    }
    await scheduler.idle();
    this.#work = undefined;
    calls.clear();
  }

  /** The cases of a turn all count as its reply's, since in shadow they open after their entry has been played. */
  #playing({ line, at }: FileEntry): void {
    this.#runtime.engine.played = { line, at };
  }

  #mark(id: string): void {
    const { context, conversation } = this.#runtime;
    const { request, lastReply } = conversation;
    const goBack = context.mark();
    this.#marks.set(id, () => {
      goBack();
      conversation.noteRequest(request);
      conversation.lastReply = lastReply;
    });
  }

  #goBackTo(id = ""): void {
    const goBack = this.#marks.get(id);
    if (goBack) goBack();
    else this.#runtime.context.restart(() => []);
    const left = (this.#forks.get(id) ?? 0) - 1;
    this.#forks.set(id, left);
    if (left <= 0) this.#marks.delete(id);
  }

  async #reply(entry: AssistantEntry & FileEntry): Promise<void> {
    const { line, calls, texts, completed, sentAt, model } = entry;
    await this.#route(entry);
    this.#playing(entry);
    await this.#runtime.context.beforeRequest({ at: sentAt, model });
    // In a session the model takes its time, and a batch in shadow is over before the first result arrives.
    await this.#runtime.scheduler.idle();
    this.#sources.turn = { line, calls, reply: texts.join("\n") };
    this.#work = completed ? [] : undefined;
    for (const call of calls) await this.#judge(call, line);
  }

  async #judge(call: ToolCall, line: number): Promise<void> {
    this.toolCalls++;
    this.#sources.calls.set(call.toolCallId, { call, line });
    await this.#runtime.gate.judge(call);
  }

  async #result(entry: ResultEntry & FileEntry): Promise<void> {
    const { toolCallId, tool, texts, details, isError, line } = entry;
    const { calls } = this.#sources;
    for (const nested of entry.nested) await this.#judge({ ...nested, parentId: toolCallId }, line);
    const source = calls.get(toolCallId) ?? { call: { toolCallId, tool, input: {} }, line };
    calls.set(toolCallId, { ...source, resultLine: line });
    this.#work?.push({ call: source.call, output: texts.join("\n"), isError });
    // Pi's copy of a long output is long gone, and a session must not name a file for the audit to open.
    const kept = details && typeof details === "object" ? { ...details, fullOutputPath: undefined } : details;
    await this.#runtime.results.screen({
      call: source.call,
      texts,
      details: kept,
      structuredContent: undefined,
      isError,
    });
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
    const models = [...this.#models.values()];
    await this.#runtime.router.route(text, () => ({ ...facts, skills: [], models, current, home: current }));
    await this.#runtime.scheduler.idle();
  }
}
