// Lists folders level by level, so that a limit leaves out the depths of a large one and not the whole of a small one.
import { basename } from "node:path";
import { entriesIn } from "./disk.ts";
import type { Skip } from "./records.ts";
import { isRemade } from "./worth.ts";

export interface Listing {
  /** All but the folders. */
  files: string[];
  /** Those that were listed whole. */
  folders: string[];
  /** Those that were not, and why. */
  closed: Map<string, Skip>;
  repositories: string[];
}

export interface Walking {
  /** The most entries in all. */
  most: number;
  /** How much of a repository is listed. */
  repositories: "nothing" | "files" | "history";
  /** Whether a file is listed even in a folder that has too many. */
  keeps?(file: string): boolean;
  /** Why a folder is not to be entered, if it is not. */
  bars?(folder: string): Skip | undefined;
}

/** How many times its limit a walk may read in folders that turn out too large. */
const WASTE_FACTOR = 10;

/** No link is followed. */
export function walk(tops: readonly string[], { most, repositories, bars, keeps }: Walking): Listing {
  const listing: Listing = { files: [], folders: [], closed: new Map(), repositories: [] };
  const queue = [...tops];
  let room = most;
  let waste = most * WASTE_FACTOR;
  const barOf = (folder: string): Skip | undefined => {
    if (basename(folder) === ".git" && repositories !== "history") return "special";
    return bars?.(folder) ?? (isRemade(folder) ? "generated" : undefined) ?? (waste < 0 ? "too-many" : undefined);
  };
  for (const folder of queue) {
    const bar = barOf(folder);
    const entries = bar ? undefined : entriesIn(folder);
    if (!entries) {
      listing.closed.set(folder, bar ?? "unreadable");
      continue;
    }
    const isRepository = entries.some(({ path }) => basename(path) === ".git");
    if (isRepository) listing.repositories.push(folder);
    if (isRepository && repositories === "nothing") continue;
    if (entries.length > room) {
      waste -= entries.length;
      listing.closed.set(folder, "too-many");
      const kept = entries.filter(({ path, isFolder }) => !isFolder && keeps?.(path));
      listing.files.push(...kept.slice(0, most).map(({ path }) => path));
      continue;
    }
    room -= entries.length;
    listing.folders.push(folder);
    for (const { path, isFolder } of entries) (isFolder ? queue : listing.files).push(path);
  }
  return listing;
}
