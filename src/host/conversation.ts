import { LIMITS } from "../policy/limits.ts";
import type { SessionEntry } from "../store/session-entries.ts";
import type { ToolCall } from "./host.ts";

/** One more is kept than is sent, since a command is never among those that came before it. */
export function withCommand(commands: readonly string[], command: string | undefined): readonly string[] {
  if (command === undefined) return commands;
  return [...commands.filter((each) => each !== command), command].slice(-LIMITS.recentCommands - 1);
}

/** The little that questions need to know of the session. It stays in memory. */
export class Conversation {
  /** The user's latest message. */
  request = "";
  /** Counts the user's messages. */
  requests = 0;
  lastReply = "";
  // The lists are replaced, never changed, so that a case in the background keeps those of its own moment.
  commands: readonly string[] = [];
  files: readonly string[] = [];
  /** The calls of the assistant's present message. */
  calls: readonly ToolCall[] = [];

  noteRequest(text: string): void {
    this.request = text;
    this.requests++;
  }

  /** Finds the latest request and the latest reply again, after a resume or a move in the tree. */
  moveTo(entries: readonly SessionEntry[]): void {
    const latest = (kind: "user" | "assistant"): string => {
      const entry = entries.findLast((each) => each.kind === kind);
      return entry && "texts" in entry ? entry.texts.join("\n") : "";
    };
    this.noteRequest(latest("user"));
    this.lastReply = latest("assistant");
  }

  noteCommand(command: string | undefined): void {
    this.commands = withCommand(this.commands, command);
  }

  noteFile(path: string): void {
    this.files = [...this.files.filter((file) => file !== path), path].slice(-LIMITS.recentFiles);
  }
}
