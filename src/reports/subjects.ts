// A log holds no content. What a decision was about is looked up in Pi's own session file, and redacted.

import { existsSync } from "node:fs";
import type { Decision } from "../events/steps.ts";
import { counted } from "../events/text.ts";
import { forEachLog } from "../evidence/logs.ts";
import { accessOf, commandOf, writtenPathOf } from "../host/calls.ts";
import type { Workers } from "../host/workers.ts";
import { moduleOf } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { DamageError } from "../store/lines.ts";
import type { LogHeader } from "../store/log-format.ts";
import { type FoundCall, findCalls, openSession } from "../store/session-file.ts";
import { Excerpts } from "./excerpts.ts";

/** Prompts and replies have no id in the log, so they are found by their time, or in an audit's log by their line. */
const NEAR_MS = 30_000;

/** A text that comes from no session, as a report may show it. */
export function shownText(text: string, { workers }: { workers: Workers }): Promise<string> {
  return new Excerpts(workers).show([text], LIMITS.subjectChars);
}

function shownCall(call: FoundCall, output: string[], excerpts: Excerpts): Promise<string> {
  const what = commandOf(call) ?? (accessOf(call) && `${call.tool} ${writtenPathOf(call) ?? "."}`);
  return excerpts.show(
    [what ?? call.tool, ...output],
    LIMITS.subjectChars,
    what === undefined ? call.input : undefined,
  );
}

/** The user's message nearest to each case, or the last reply before it. */
async function messagesAt(file: string, decisions: readonly Decision[]): Promise<Map<number, string>> {
  const wanted = decisions.map(({ id, steps, verdict }) => ({
    id,
    at: steps[0]?.at ?? 0,
    line: steps[0]?.played?.line,
    speaker: moduleOf(verdict).speaker,
  }));
  const nearest = new Map<number, { gap: number; text: string }>();
  try {
    for await (const entry of (await openSession(file, LIMITS.sessionLineChars)).entries) {
      if (entry.kind !== "user" && entry.kind !== "assistant") continue;
      for (const { id, at, line, speaker } of wanted) {
        const gap = Math.abs(at - entry.at);
        const isInTime = speaker === "user" ? gap < NEAR_MS : entry.at <= at;
        const fits = entry.kind === speaker && (line === undefined ? isInTime : entry.line === line);
        if (!fits || gap > (nearest.get(id)?.gap ?? gap)) continue;
        const calls = entry.kind === "assistant" ? entry.calls.map((call) => commandOf(call) ?? call.tool) : [];
        nearest.set(id, { gap, text: [...entry.texts, ...calls].join("\n") });
      }
    }
  } catch (error) {
    if (!(error instanceof DamageError) && !(error instanceof Error && "syscall" in error)) throw error;
  }
  return new Map([...nearest].map(([id, { text }]) => [id, text]));
}

/** For a report on these logs, or folders of them. All their sessions are in view. */
export async function excerptsOfLogs(paths: readonly string[], { workers }: { workers: Workers }): Promise<Excerpts> {
  const excerpts = new Excerpts(workers);
  const present = paths.filter((path) => existsSync(path));
  await forEachLog(present, { notes: [], errors: [] }, async ({ header }) => excerpts.include(header.session.file));
  return excerpts;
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
  excerpts.include(file);
  await excerpts.catchUp();
  const ids = decisions.flatMap(({ opening }) => ("toolCallId" in opening ? [opening.toolCallId] : []));
  const spoken = decisions.filter(({ verdict }) => moduleOf(verdict).speaker);
  const calls = ids.length > 0 ? await findCalls(file, ids, LIMITS.sessionLineChars) : undefined;
  const messages = spoken.length > 0 ? await messagesAt(file, spoken) : undefined;
  for (const { id, opening } of decisions) {
    const call = "toolCallId" in opening ? calls?.get(opening.toolCallId) : undefined;
    const output = outputs && opening.type === "result.seen" ? call?.result?.texts : undefined;
    const message =
      opening.type === "request.due" ? `a context of ${counted(opening.contextTokens, "token")}` : messages?.get(id);
    if (call) subjects.set(id, await shownCall(call, output ?? [], excerpts));
    else if (message !== undefined) subjects.set(id, await excerpts.show([message], LIMITS.subjectChars));
  }
  return subjects;
}
