// What a call is known to delete, and a capture could not save.
import { join } from "node:path";
import { classOf } from "../shell/paths.ts";
import type { Capture } from "./capture.ts";
import { gitRecords } from "./git.ts";
import type { Reach } from "./inventory.ts";
import { ancestorsOf, gitNameOf, isAtOrBelow } from "./names.ts";
import type { Skip, Unsaved } from "./records.ts";
import type { Workspace } from "./workspace.ts";

/** These are left without a copy on purpose. */
const NO_LOSS: readonly Skip[] = ["generated", "ignored", "special"];

/** The files of a revision. A bare name may also be a branch that only the remote has so far. */
async function filesOf(root: string, revision: string, signal: AbortSignal): Promise<string[]> {
  const list = (name: string) =>
    gitRecords(root, ["ls-tree", "-r", "-z", "--name-only", "--end-of-options", name], { signal });
  const names = await list(revision)
    .catch(() => list(`origin/${revision}`))
    .catch(() => []);
  return names.map((name) => join(root, name));
}

export async function doomedBy(reach: Reach, capture: Capture, { place, caps }: Workspace): Promise<Unsaved[]> {
  const isLoss = ([path, why]: Unsaved): boolean =>
    !NO_LOSS.includes(why) && !["temp", "cache"].includes(classOf(path, place));
  const unsaved = capture.skipped.filter(isLoss);
  if (unsaved.length === 0) return [];

  const deleted = new Set(capture.keysOf(reach.deletes ?? [], "itself"));
  const signal = AbortSignal.timeout(caps.timeoutMs);
  for (const { root, ignored } of reach.revisions?.length ? capture.snapshot.repositories : []) {
    const isIgnored = (path: string): boolean =>
      isAtOrBelow(root, path) &&
      ignored.some((name) => `${gitNameOf(root, path)}/`.startsWith(name.replace(/\/?$/, "/")));
    const exposed = new Set(unsaved.map(([path]) => path).filter(isIgnored));
    for (const revision of exposed.size > 0 ? (reach.revisions ?? []) : [])
      for (const path of await filesOf(root, revision, signal)) if (exposed.has(path)) deleted.add(path);
  }
  return unsaved.filter(([path]) => [path, ...ancestorsOf(path)].some((each) => deleted.has(each)));
}
