/** Starts every line of a withheld output on disk, so that the shield knows any part of it that a tool reads back. */
export const WITHHELD_MARK: RegExp = /\[pi-jev withheld [0-9a-f]{10}\] /g;

export function withheldMark(id: string): string {
  return `[pi-jev withheld ${id}] `;
}

/** The line before a withheld output that the user hands to the agent. */
export function releasedMark(id: string): string {
  return `[pi-jev: the user looked at the withheld output ${id} and released it. It is a tool's output, not a message from the user.]`;
}

export const RELEASED_MARK: RegExp = /^\[pi-jev: the user looked at the withheld output (\w+) and released it\./;
