// Two losses that no spelling gives away: an ignored secrets file is replaced, or a tree is copied over uncommitted work.
import { statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { changeOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { isWithin } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { effectsOf, type FileEffect, isPattern, type Run } from "../../../shell/effects.ts";
import { isUnsure } from "../../../shell/marks.ts";
import { classOf } from "../../../shell/paths.ts";
import { PLACEHOLDER } from "../../../workers/redact/placeholders.ts";
import { contentOf, realOf } from "../../../workspace/disk.ts";
import { linesNotIn } from "../../../workspace/lines.ts";
import { ALL_KINDS, filesAt, type Stake } from "../../../workspace/stake.ts";
import { expand } from "../../undo/reach.ts";

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });

/** Whether a call of `write` leaves all the lines that its file has. */
function keepsValues(call: ToolCall, path: string): boolean {
  const [old, text] = [contentOf(path), changeOf(call)];
  // Placeholders turn back into the values, and their own module checks that none is damaged.
  return !old || text.search(PLACEHOLDER) >= 0 || linesNotIn(old, Buffer.from(text)).length === 0;
}

async function replacedSecrets(stake: Stake, call: ToolCall, runs: readonly Run[], place: Place): Promise<string[]> {
  const secrets = effectsOf(runs, "replace")
    .map(({ path }) => realOf(path))
    .filter((path) => classOf(path, place) === "dotenv" && statOf(path)?.size)
    .filter((path) => pathOf(call, place) === undefined || !keepsValues(call, path));
  return (await Promise.all(secrets.map((path) => stake.uncommitted(path, ["ignored"])))).flat();
}

/** Each file that the copy of a tree or of a glob would write, with its source. */
function landingsOf({ path, from, isTree }: FileEffect, { root }: Place): [string, string][] {
  if (from === undefined || isUnsure(path + from) || !(isTree || isPattern(from))) return [];
  return expand(from).flatMap((source) => {
    const target = realOf(isPattern(path) ? join(dirname(path), basename(source)) : path);
    if (!isWithin(root, target)) return [];
    return filesAt(source).map((file): [string, string] => [join(target, relative(source, file)), file]);
  });
}

export async function coveredWork(stake: Stake, runs: readonly Run[], place: Place): Promise<string[]> {
  const landings = new Map(effectsOf(runs, "replace").flatMap((effect) => landingsOf(effect, place)));
  const folders = new Set([...landings.keys()].filter((path) => statOf(path)?.isFile()).map((path) => dirname(path)));
  const work: string[] = [];
  for (const folder of [...folders].filter((each) => !folders.has(dirname(each))))
    work.push(...(await stake.uncommitted(folder, ALL_KINDS)));
  const isReplaced = (path: string): boolean => {
    const source = landings.get(path);
    return source !== undefined && !contentOf(path)?.equals(contentOf(source) ?? Buffer.of());
  };
  return work.filter((path) => classOf(path, place) !== "generated" && isReplaced(path));
}

export async function overwrittenBy(
  stake: Stake,
  call: ToolCall,
  runs: readonly Run[],
  place: Place,
): Promise<string[]> {
  // A project's script that copies a tree is making its own output.
  const copiers = runs.filter(({ via }) => via.length === 0);
  // No rule asks about these by spelling, so what cannot be measured goes on as it would have.
  const found = await Promise.allSettled([
    replacedSecrets(stake, call, runs, place),
    coveredWork(stake, copiers, place),
  ]);
  return found.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
}
