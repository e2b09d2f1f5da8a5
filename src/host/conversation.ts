import { LIMITS } from "../policy/limits.ts";
import type { SessionEntry } from "../store/session-entries.ts";
import type { ToolCall } from "./host.ts";

/** One more is kept than is sent, since a command is never among those that came before it. */
export function withCommand(commands: readonly string[], command: string | undefined): readonly string[] {
  if (command === undefined) return commands;
  return [...commands.filter((each) => each !== command), command].slice(-LIMITS.recentCommands - 1);
}

/** What the user wrote, or what the agent said before a short answer of theirs. */
export type Message = { user: string } | { agent: string };

const SKILL = /^<skill name="([^"]+)" location="[^"]*">\n.*\n<\/skill>/s;

/** A file that Pi puts into the user's message is not the user's word. */
function withoutFiles(text: string): string {
  const [start, end] = [text.indexOf('<file name="'), text.lastIndexOf("</file>")];
  return start < 0 || end < start
    ? text
    : `${text.slice(0, start)}[attached files]${text.slice(end + "</file>".length)}`;
}

function withMessage(messages: readonly Message[], text: string, replyBefore: string): readonly Message[] {
  // Pi has put a skill's text in place of the command that the user typed.
  const user = withoutFiles(text.replace(SKILL, "/skill:$1"));
  const isAnswer = replyBefore !== "" && user.length <= LIMITS.answerChars;
  const all = [...messages, ...(isAnswer ? [{ agent: replyBefore }] : []), { user }];
  const ends = all.flatMap((message, at) => ("user" in message ? [at + 1] : []));
  return all.slice(ends.at(-LIMITS.earlierMessages - 2) ?? 0);
}

/** The little that questions need to know of the session. It stays in memory. */
export class Conversation {
  /** The user's latest message. */
  request = "";
  /** Counts the user's messages. */
  requests = 0;
  lastReply = "";
  // The lists are replaced, never changed, so that a case in the background keeps those of its own moment.
  messages: readonly Message[] = [];
  commands: readonly string[] = [];
  files: readonly string[] = [];
  /** The calls of the assistant's present message. */
  calls: readonly ToolCall[] = [];

  #question = "";

  noteRequest(text: string): void {
    this.request = text;
    this.requests++;
    this.messages = withMessage(this.messages, text, this.#question);
    this.#question = "";
  }

  /** Only a reply with no calls waits for the user, and so can be what they answer. */
  noteReply(text: string, hasCalls: boolean): void {
    this.#question = hasCalls ? "" : text;
  }

  /** Finds the latest messages again, after a resume or a move in the tree. */
  moveTo(entries: readonly SessionEntry[]): void {
    const { requests } = this;
    Object.assign(this, { request: "", lastReply: "", messages: [] });
    this.#question = "";
    for (const entry of entries) {
      if (entry.kind === "user") this.noteRequest(entry.texts.join("\n"));
      if (entry.kind !== "assistant") continue;
      this.lastReply = entry.texts.join("\n");
      this.noteReply(this.lastReply, entry.calls.length > 0);
    }
    this.requests = requests + 1;
  }

  noteCalls(calls: readonly ToolCall[]): void {
    this.calls = calls;
  }

  noteCommand(command: string | undefined): void {
    this.commands = withCommand(this.commands, command);
  }

  noteFile(path: string): void {
    this.files = [...this.files.filter((file) => file !== path), path].slice(-LIMITS.recentFiles);
  }
}
