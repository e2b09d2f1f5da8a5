/** Starts every line of a withheld output on disk, so that the shield knows any part of it that a tool reads back. */
export const WITHHELD_MARK: RegExp = /\[pi-jev withheld [0-9a-f]{10}\] /g;

export function withheldMark(id: string): string {
  return `[pi-jev withheld ${id}] `;
}
