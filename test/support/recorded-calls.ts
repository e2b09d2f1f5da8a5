import { openSession, type RecordedCall, type ResultEntry } from "../../src/store/session-file.ts";

/** A tool call as the session holds it, unredacted. */
export interface FoundCall extends RecordedCall {
  line: number;
  /** The user's last message before it. */
  request: string;
  /** Absent if the call never ran, or was made by a script. */
  result?: ResultEntry;
}

/** Every tool call of a session, those of scripts too. A call comes when its result does. Throws as `openSession` does. */
export async function* readCalls(file: string, maxLineChars: number): AsyncGenerator<FoundCall> {
  const waiting = new Map<string, FoundCall>();
  let request = "";
  for await (const entry of (await openSession(file, maxLineChars)).entries) {
    const { line } = entry;
    if (entry.kind === "user") request = entry.texts.join("\n");
    if (entry.kind === "assistant") {
      yield* waiting.values();
      waiting.clear();
      for (const call of entry.calls) waiting.set(call.toolCallId, { ...call, line, request });
    }
    if (entry.kind !== "result") continue;
    const call = waiting.get(entry.toolCallId);
    waiting.delete(entry.toolCallId);
    yield* entry.nested.map((nested) => ({ ...nested, line, request }));
    if (call) yield { ...call, result: entry };
  }
  yield* waiting.values();
}
