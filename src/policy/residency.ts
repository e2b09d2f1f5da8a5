import { basename, isAbsolute } from "node:path";
import type { Config } from "./config.ts";
import { isWithin, locate } from "./paths.ts";

export interface Whereabouts {
  cwd: string;
  /** The root of the repository that holds `cwd`, else `cwd`. */
  root: string;
  home: string;
}

/** Whether anything may be sent to a provider from this folder. */
export function maySendFrom({ residency }: Config, { cwd, root, home }: Whereabouts): boolean {
  const covers = (entry: string): boolean =>
    isAbsolute(entry) || entry.startsWith("~")
      ? isWithin(locate(entry, home, home), cwd)
      : [basename(cwd), basename(root)].includes(entry.replace(/[\\/]$/, ""));
  return !residency.enabled || residency.allowedRepos.some(covers);
}

export function mayPickModel({ residency }: Config, provider: string, id: string): boolean {
  if (!residency.enabled || residency.allowedModels.length === 0) return true;
  const names = [id.toLowerCase(), `${provider}/${id}`.toLowerCase()];
  return residency.allowedModels.some((entry) => names.includes(entry.toLowerCase()));
}
