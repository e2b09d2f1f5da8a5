// A log holds no content. What a decision was about is looked up in Pi's own session file, and redacted.

import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import pLimit from "p-limit";
import type { Decision } from "../events/steps.ts";
import { counted } from "../events/text.ts";
import { forEachLog } from "../evidence/logs.ts";
import { accessOf, commandOf, writtenPathOf } from "../host/calls.ts";
import type { Workers } from "../host/workers.ts";
import { moduleOf } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { whyUnread } from "../store/lines.ts";
import type { LogHeader } from "../store/log-format.ts";
import { type FileEntry, openSession, type RecordedCall } from "../store/session-file.ts";
import { Excerpts } from "./excerpts.ts";
import { wordsIn } from "./words.ts";

/** Prompts and replies have no id in the log, so they are found by their time, or in an audit's log by their line. */
const NEAR_MS = 30_000;

interface Message extends Pick<FileEntry, "kind" | "at" | "line"> {
  text: string;
}

/** The calls and messages of a session, not yet redacted. */
export class SessionTexts {
  /** By id. Null for an id that the model gave to different calls. */
  readonly calls: Map<string, RecordedCall | null> = new Map();
  /** By the id of the call, if they are kept. */
  readonly outputs: Map<string, string[]> = new Map();
  /** By `wordsKey`. */
  readonly words: Map<string, string> = new Map();
  readonly #messages: Message[] = [];
  readonly #file: string | undefined;
  readonly #keepsOutputs: boolean;
  readonly #inTurn = pLimit(1);
  #size = 0;
  #line = 0;

  constructor(file: string | undefined, keepsOutputs = false) {
    this.#file = file;
    this.#keepsOutputs = keepsOutputs;
  }

  get exists(): boolean {
    return this.#size > 0;
  }

  /** Reads what the file has gained. A file that is gone or damaged gives what it can. */
  catchUp(): Promise<void> {
    const file = this.#file ?? "";
    return this.#inTurn(() => this.#read(file).catch((error) => void whyUnread(file, error)));
  }

  /** The user's message nearest to a case, or the last reply before it. */
  messageOf({ steps, verdict }: Decision): string | undefined {
    const { speaker } = moduleOf(verdict);
    const { at = 0, played } = steps[0] ?? {};
    const spoken = this.#messages.filter(({ kind }) => kind === speaker);
    if (played) return spoken.find(({ line }) => line === played.line)?.text;
    if (speaker === "assistant") return spoken.findLast((message) => message.at <= at)?.text;
    const gapOf = (message: Message): number => Math.abs(at - message.at);
    return spoken.filter((message) => gapOf(message) < NEAR_MS).sort((a, b) => gapOf(a) - gapOf(b))[0]?.text;
  }

  async #read(file: string): Promise<void> {
    const info = await stat(file);
    if (!info.isFile() || info.size === this.#size) return;
    this.#size = info.size;
    for await (const entry of (await openSession(file, LIMITS.sessionLineChars)).entries) {
      if (entry.line <= this.#line) continue;
      this.#line = entry.line;
      this.#add(entry);
    }
  }

  #add(entry: FileEntry): void {
    const { kind, at, line } = entry;
    const words = wordsIn(entry);
    if (words) this.words.set(words.about, words.text);
    if (kind === "user") this.#messages.push({ kind, at, line, text: entry.texts.join("\n") });
    if (kind === "assistant") {
      const calls = entry.calls.map((call) => commandOf(call) ?? call.tool);
      this.#messages.push({ kind, at, line, text: [...entry.texts, ...calls].join("\n") });
      for (const call of entry.calls) this.#addCall(call);
    }
    if (kind === "result") {
      for (const call of entry.nested) this.#addCall(call);
      if (this.#keepsOutputs) this.outputs.set(entry.toolCallId, entry.texts);
    }
  }

  #addCall(call: RecordedCall): void {
    const earlier = this.calls.get(call.toolCallId);
    const clashes = earlier !== undefined && JSON.stringify(earlier?.input) !== JSON.stringify(call.input);
    this.calls.set(call.toolCallId, clashes ? null : call);
  }
}

/** A text that comes from no session, as a report may show it. */
export function shownText(text: string, { workers }: { workers: Workers }): Promise<string> {
  return new Excerpts(workers).show([text], LIMITS.subjectChars);
}

/** For a report on these logs, or folders of them. All their sessions are in view. */
export async function excerptsOfLogs(paths: readonly string[], { workers }: { workers: Workers }): Promise<Excerpts> {
  const excerpts = new Excerpts(workers);
  const present = paths.filter((path) => existsSync(path));
  await forEachLog(present, { notes: [], errors: [] }, async ({ header }) => excerpts.include(header.session.file));
  return excerpts;
}

function subjectIn(texts: SessionTexts, decision: Decision, excerpts: Excerpts): Promise<string> | undefined {
  const { opening } = decision;
  const show = (lines: string[], input?: unknown): Promise<string> => excerpts.show(lines, LIMITS.subjectChars, input);
  if (opening.type === "request.due") return show([`a context of ${counted(opening.contextTokens, "token")}`]);
  if (!("toolCallId" in opening)) {
    const message = texts.messageOf(decision);
    return message === undefined ? undefined : show([message]);
  }
  const call = texts.calls.get(opening.toolCallId);
  if (!call) return undefined;
  const output = (opening.type === "result.seen" && texts.outputs.get(call.toolCallId)) || [];
  const what = commandOf(call) ?? (accessOf(call) && `${call.tool} ${writtenPathOf(call) ?? "."}`);
  return what === undefined ? show([call.tool, ...output], call.input) : show([what, ...output]);
}

/** By decision id: the call, the prompt or the reply. An id is absent where the session file no longer has it. */
export async function subjectsOf(
  { file }: LogHeader["session"],
  decisions: readonly Decision[],
  excerpts: Excerpts,
  { outputs = false }: { outputs?: boolean } = {},
): Promise<Map<number, string>> {
  const subjects = new Map<number, string>();
  if (file === undefined || decisions.length === 0) return subjects;
  const texts = new SessionTexts(file, outputs);
  excerpts.include(file);
  await texts.catchUp();
  await excerpts.catchUp();
  for (const decision of decisions) {
    const subject = await subjectIn(texts, decision, excerpts);
    if (subject !== undefined) subjects.set(decision.id, subject);
  }
  return subjects;
}
