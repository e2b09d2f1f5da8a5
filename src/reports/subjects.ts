// A log holds no content. What a decision was about is looked up in Pi's own session file, and redacted.

import pLimit from "p-limit";
import type { Decision } from "../events/steps.ts";
import { counted } from "../events/text.ts";
import { headerOfLog } from "../evidence/logs.ts";
import { accessOf, commandOf, writtenPathOf } from "../host/calls.ts";
import { moduleOf } from "../modules/index.ts";
import type { Runtime } from "../modules/runtime.ts";
import type { Layer } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import type { LogHeader } from "../store/log-format.ts";
import { findLogs } from "../store/log-reader.ts";
import type { FileEntry, RecordedCall } from "../store/session-file.ts";
import { Excerpts, GrowingSession } from "./excerpts.ts";
import { type Setup, withRuntime } from "./setup.ts";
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
  readonly #session: GrowingSession;
  readonly #keepsOutputs: boolean;
  readonly #inTurn = pLimit(1);

  constructor(file: string | undefined, keepsOutputs = false) {
    this.#session = new GrowingSession(file);
    this.#keepsOutputs = keepsOutputs;
  }

  get exists(): boolean {
    return this.#session.size > 0;
  }

  catchUp(): Promise<void> {
    return this.#inTurn(async () => {
      for await (const entry of this.#session.gained()) this.#add(entry);
    });
  }

  /** The user's message nearest to a case, or the last reply before it. */
  messageOf({ steps, verdict }: Decision): string | undefined {
    const { speaker } = moduleOf(verdict);
    const { at = 0, played } = steps[0] ?? {};
    const spoken = this.#messages.filter(({ kind }) => kind === speaker);
    if (played) return spoken.find(({ line }) => line === played.line)?.text;
    if (speaker === "assistant") return spoken.findLast((message) => message.at <= at)?.text;
    const gapOf = (message: Message): number => Math.abs(at - message.at);
    const near = spoken.filter((message) => gapOf(message) < NEAR_MS);
    return near.sort((a, b) => gapOf(a) - gapOf(b))[0]?.text;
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

/** Lends a report excerpts that have all the sessions of these logs in view. With no path, those of the user's own. */
export function withExcerpts<T>(
  paths: readonly string[],
  setup: Setup,
  layer: Layer,
  use: (excerpts: Excerpts, runtime: Runtime) => Promise<T>,
): Promise<T> {
  return withRuntime(setup, layer, async (runtime) => {
    const excerpts = new Excerpts(runtime.workers);
    for (const path of paths.length > 0 ? paths : [setup.folders.log]) {
      const logs = await findLogs(path).catch(() => []);
      for (const log of logs) excerpts.include((await headerOfLog(log))?.session.file);
    }
    return use(excerpts, runtime);
  });
}

function subjectIn(texts: SessionTexts, decision: Decision, excerpts: Excerpts): Promise<string> | undefined {
  const { opening } = decision;
  if (opening.type === "request.due") return excerpts.show([`a context of ${counted(opening.contextTokens, "token")}`]);
  if (!("toolCallId" in opening)) {
    const message = texts.messageOf(decision);
    return message === undefined ? undefined : excerpts.show([message]);
  }
  const call = texts.calls.get(opening.toolCallId);
  if (!call) return undefined;
  const output = (opening.type === "result.seen" && texts.outputs.get(call.toolCallId)) || [];
  const access = accessOf(call) && `${call.tool} ${writtenPathOf(call) ?? "."}`;
  const what = commandOf(call) ?? access;
  if (what !== undefined) return excerpts.show([what, ...output]);
  return excerpts.show([call.tool, ...output], LIMITS.subjectChars, call.input);
}

/** By decision id: the call, the prompt or the reply. An id is absent where the session file no longer has it. */
export async function subjectsOf(
  { file }: LogHeader["session"],
  decisions: readonly Decision[],
  excerpts: Excerpts,
  withOutputs = false,
): Promise<Map<number, string>> {
  const subjects = new Map<number, string>();
  if (file === undefined || decisions.length === 0) return subjects;
  const texts = new SessionTexts(file, withOutputs);
  excerpts.include(file);
  await texts.catchUp();
  await excerpts.catchUp();
  for (const decision of decisions) {
    const subject = await subjectIn(texts, decision, excerpts);
    if (subject !== undefined) subjects.set(decision.id, subject);
  }
  return subjects;
}
