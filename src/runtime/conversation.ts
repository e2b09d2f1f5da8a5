import { LIMITS } from "../policy/limits.ts";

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

  noteRequest(text: string): void {
    this.request = text;
    this.requests++;
  }

  noteCommand(command: string): void {
    this.commands = [...this.commands, command].slice(-LIMITS.recentCommands);
  }

  noteFile(path: string): void {
    this.files = [...this.files.filter((file) => file !== path), path].slice(-LIMITS.recentFiles);
  }
}
