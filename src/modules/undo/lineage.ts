// A fork goes on with the work of the session that it came from, under a new id.
import type { Host } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import { openSession } from "../../store/session-file.ts";
import type { Lineage } from "../../workspace/history.ts";

export interface Past {
  lineage: Lineage;
  /** When the first of its sessions began. */
  since: number;
}

/** It ends at a file that is gone or damaged. What was done before that then counts as the user's. */
export async function pastOf({ session, began = { at: 0 } }: Host): Promise<Past> {
  const forks: NonNullable<Lineage["forks"]> = [];
  let { at, parent } = began;
  while (parent !== undefined && forks.length < LIMITS.undoForks) {
    const opened = await openSession(parent, LIMITS.sessionLineChars).catch(() => undefined);
    if (!opened) break;
    // Leaving the loop closes the file.
    for await (const _ of opened.entries) break;
    forks.push({ session: opened.header.id, at });
    ({ at, parent } = opened.header);
  }
  return { lineage: { session: session.id, ...(forks.length > 0 && { forks }) }, since: at };
}
