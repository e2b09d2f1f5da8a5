// Whether one file may be shown to a provider, and its text.
import { readFile, realpath, stat } from "node:fs/promises";
import { relative, sep } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { isWithin } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { classOf } from "../shell/paths.ts";

export interface Source {
  /** From the working folder, as the agent would write it. */
  path: string;
  absolute: string;
  text: string;
}

export interface Skipped {
  path: string;
  reason: string;
}

export const OUTSIDE: string = "outside the repository";
export const CREDENTIALS: string = "a credential or .env file";
export const BINARY: string = "binary";

/** Git's own folder holds the remotes' tokens, and these settings the registries'. */
const WITH_TOKENS = /(^|\/)(\.git(\/|$)|(\.npmrc|\.yarnrc\.yml)$)/i;

export function slashed(from: string, path: string): string {
  return relative(from, path).split(sep).join("/");
}

export function holdsCredentials(absolute: string, place: Place): boolean {
  const kind = classOf(absolute.split(sep).join("/"), place);
  return kind === "credentials" || kind === "dotenv" || WITH_TOKENS.test(slashed(place.root, absolute));
}

/** The text of a file, or why it is not shown. `place` has its links resolved. */
export async function readSource(
  absolute: string,
  place: Place,
  isIgnored: (absolute: string) => boolean,
): Promise<Source | Skipped> {
  const path = slashed(place.cwd, absolute);
  const skipped = (reason: string): Skipped => ({ path, reason });
  try {
    const real = await realpath(absolute);
    if (!isWithin(place.root, real)) return skipped(OUTSIDE);
    if (holdsCredentials(absolute, place) || holdsCredentials(real, place)) return skipped(CREDENTIALS);
    if (isIgnored(absolute) || isIgnored(real)) return skipped("ignored");
    const stats = await stat(real);
    if (!stats.isFile()) return skipped(stats.isDirectory() ? "a link to a folder" : "not a regular file");
    if (stats.size > LIMITS.toolFileBytes) return skipped("over 1 MB");
    const bytes = await readFile(real);
    return bytes.includes(0) ? skipped(BINARY) : { path, absolute, text: new TextDecoder().decode(bytes) };
  } catch (error) {
    return skipped(`unreadable (${(error as NodeJS.ErrnoException).code})`);
  }
}

/** The lines that name files which were left out. */
export function listOf(title: string, items: readonly Skipped[]): string[] {
  if (items.length === 0) return [];
  const named = items.slice(0, LIMITS.toolListed).map(({ path, reason }) => `  ${path}: ${reason}`);
  const more = items.length - named.length;
  return [`${title} (${items.length}):`, ...named, ...(more > 0 ? [`  and ${more} more`] : [])];
}
