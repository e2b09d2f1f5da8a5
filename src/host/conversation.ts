import { LIMITS } from "../policy/limits.ts";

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

  noteRequest(text: string): void {
    this.request = text;
    this.requests++;
  }

  noteCommand(command: string): void {
    this.commands = withCommand(this.commands, command);
  }

  noteFile(path: string): void {
    this.files = [...this.files.filter((file) => file !== path), path].slice(-LIMITS.recentFiles);
  }
}
