// A loss that no spelling gives away: a tree is copied over uncommitted work.
import { statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isWithin } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { effectsOf, type FileEffect, isPattern, type Run } from "../../../shell/effects.ts";
import { isUnsure } from "../../../shell/marks.ts";
import { contentOf, realOf } from "../../../workspace/disk.ts";
import { ALL_KINDS, filesAt, type Stake } from "../../../workspace/stake.ts";
import { isGenerated } from "../../../workspace/worth.ts";
import { expand } from "../../undo/reach.ts";

const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile();

/** Each file that the copy of a tree or of a glob would write, with its source. */
function landingsOf({ path, from, isTree }: FileEffect, { root }: Place): [string, string][] {
  if (from === undefined || isUnsure(path + from) || !(isTree || isPattern(from))) return [];
  return expand(from).flatMap((source) => {
    const named = isPattern(path) ? join(dirname(path), basename(source)) : path;
    const target = realOf(named);
    if (!isWithin(root, target)) return [];
    return filesAt(source).map((file): [string, string] => [join(target, relative(source, file)), file]);
  });
}

export async function coveredWork(stake: Stake, runs: readonly Run[], place: Place): Promise<string[]> {
  const landings = new Map(effectsOf(runs, "replace").flatMap((effect) => landingsOf(effect, place)));
  const folders = new Set([...landings.keys()].filter(isFile).map(dirname));
  const work: string[] = [];
  for (const folder of [...folders].filter((each) => !folders.has(dirname(each))))
    work.push(...(await stake.uncommitted(folder, ALL_KINDS)));
  const isReplaced = (path: string): boolean => {
    const source = landings.get(path);
    if (source === undefined) return false;
    return !contentOf(path)?.equals(contentOf(source) ?? Buffer.of());
  };
  return work.filter((path) => !isGenerated(path, place) && isReplaced(path));
}

export function overwrittenBy(stake: Stake, runs: readonly Run[], place: Place): Promise<string[]> {
  // A project's script that copies a tree is making its own output.
  const copiers = runs.filter(({ via }) => via.length === 0);
  // No rule asks about these by spelling, so what cannot be measured goes on as it would have.
  return coveredWork(stake, copiers, place).catch(() => []);
}
