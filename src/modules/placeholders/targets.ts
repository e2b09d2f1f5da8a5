// The files whose content a command may replace, and what it may put there.

import { existsSync, globSync } from "node:fs";
import { basename } from "node:path";
import { realFile } from "../../host/ledger.ts";
import { LIMITS } from "../../policy/limits.ts";
import { locate } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownRuns, type Run } from "../../shell/effects.ts";
import { isUnsure } from "../../shell/marks.ts";
import { pathsMentionedBy } from "../../shell/requests.ts";
import type { Target } from "../../workers/overwrite.ts";
import { mayHoldMask } from "../../workers/redact/placeholders.ts";

/** Its stand-ins were not made up for a mask, and it is mostly copied only where there is no file yet. */
const TEMPLATE = /example|sample|template|\.dist$/i;
/** With more wildcards than two, or with `**`, a pattern could walk a whole disk. */
const isGlob = (word: string): boolean => /^[^*?]*[*?](?!\*)[^*?]*(?:[*?][^*?]*)?$/.test(word);

/** A run's arguments and its input. */
const ownText = ({ words, input = "" }: Run): string => `${words.join(" ")}\n${input}`;

/** The files that exist under a path or a glob. The folder's own name may hold brackets, so it is no part of the glob. */
function filesUnder(name: string, cwd: string, home: string): string[] {
  const isPattern = isGlob(name) && /\w|^\*$/.test(name);
  const written = name.startsWith(`${cwd}/`) ? name.slice(cwd.length + 1) : name.replace(/^~/, () => home);
  const matches = isPattern ? globSync(written, { cwd }) : [name];
  return matches.map((match) => locate(match, cwd, home)).filter(existsSync);
}

/** What a run changes in place. One that cannot be followed may change any file that it, or what feeds it, names. */
function rewrittenBy(run: Run, runs: readonly Run[], home: string): string[] {
  const onlyPrints = run.code?.mayWrite === false && run.role === "program";
  const isOpaque = (effectsOf([run], "unknown").length > 0 || run.role === "runner") && !onlyPrints;
  const edited = effectsOf([run], "edit").map(({ path }) => path);
  const isListedElsewhere = edited.some((path) => isUnsure(path) || path.endsWith("*"));
  const names = new Set([
    ...edited.map((path) => path.replace("/**/", "/")),
    ...(isOpaque ? pathsMentionedBy(run) : []),
    ...(isListedElsewhere ? runs.flatMap(({ words }) => words) : []),
  ]);
  return [...names].slice(0, LIMITS.namedFiles).flatMap((name) => filesUnder(name, run.cwd, home));
}

function feeding(run: Run, runs: readonly Run[]): readonly Run[] {
  return runs.slice(run.fedFrom, runs.indexOf(run));
}

/** The file whose text is all that a run is fed. */
function fileFedTo(run: Run, runs: readonly Run[]): string | undefined {
  const feeders = feeding(run, runs);
  const reads = effectsOf(feeders, "read");
  const printsFile = effectsOf(feeders, "show").some(({ what }) => what === "files");
  return printsFile && feeders.length === 1 && reads.length === 1 ? reads[0]?.path : undefined;
}

/** What a run may put into a file. What others send to it, or to one that this run or its feeders take in, ends up there too. */
function textFor(run: Run, runs: readonly Run[]): string {
  const sources = [...feeding(run, runs), run];
  const named = effectsOf(sources, "read", "edit", "replace", "erase", "delete").map(({ path }) => path);
  const sendsThere = (other: Run): boolean =>
    effectsOf([other], "replace", "append").some(({ path }) => named.includes(path));
  const senders = runs.filter(sendsThere).flatMap((each) => [...feeding(each, runs), each]);
  // A value that is not known may be the output of any run before.
  const takesUnknown = sources.some(({ words }) => words.some(isUnsure));
  const earlier = takesUnknown ? runs.slice(0, runs.indexOf(run)) : [];
  const all = new Set([earlier, sources, senders].flat());
  return Array.from(all, ownText).join("\n");
}

export function targetsOf(runs: readonly Run[], { home }: Place): Target[] {
  const own = ownRuns(runs).slice(0, LIMITS.namedFiles);
  const hasMask = own.some((run) => mayHoldMask(ownText(run)));
  const targets: Target[] = [];
  for (const run of own) {
    const paths: string[] = [];
    for (const { path, from = fileFedTo(run, runs) } of effectsOf([run], "replace", "erase")) {
      if (isUnsure(path)) continue;
      paths.push(path);
      if (from && !TEMPLATE.test(basename(from))) targets.push({ path: realFile(path), change: { copyOf: from } });
    }
    if (hasMask) {
      paths.push(...rewrittenBy(run, own, home));
      for (const { path, to } of effectsOf([run], "delete")) if (to === undefined) paths.push(path);
    }
    if (paths.length === 0) continue;
    const change = { command: textFor(run, runs) };
    for (const path of new Set(paths.map(realFile))) targets.push({ path, change });
  }
  return targets.slice(0, LIMITS.namedFiles);
}
