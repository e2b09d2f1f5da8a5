// What the agent has changed in a session, without what the user changed meanwhile.
import { columns, counted } from "../../events/text.ts";
import { LIMITS } from "../../policy/limits.ts";
import { fileChangesIn, isGitChange, isOfFolder, keyOf, mayBeAgents } from "../../workspace/changes.ts";
import { linesOf } from "../../workspace/git.ts";
import { isOperation } from "../../workspace/git-folder.ts";
import { dotGitOf } from "../../workspace/names.ts";
import type { FileChange, Step } from "../../workspace/records.ts";
import { oidsIn } from "../../workspace/repository.ts";
import { Texts } from "../../workspace/texts.ts";
import { byproductsIn, stretchesOf } from "../../workspace/whole-session.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isGenerated } from "../../workspace/worth.ts";
import { capped, diffLines, nameOf } from "./wording.ts";

export interface Reviewed {
  name: string;
  change: "added" | "deleted" | "changed";
  /** Lines. Left out where there are no hunks to count them in. */
  added?: number;
  removed?: number;
  /** A long call changed it without naming it, so the user may have. */
  doubtful: boolean;
  hunks: string[];
}

export interface Review {
  files: Reviewed[];
  /** Branches, tags and stashes, in words. */
  refs: { name: string; change: string }[];
}

function changeOf(stretches: readonly FileChange[]): Reviewed["change"] {
  if (stretches.at(-1)?.after.kind === "absent") return "deleted";
  return stretches[0]?.before.kind === "absent" ? "added" : "changed";
}

function refsIn(steps: readonly Step[], root: string): Review["refs"] {
  const changes = steps.flatMap((step) => step.changes.filter(isGitChange)).filter(mayBeAgents);
  const refs = changes.filter((change) => (change.type === "ref" || change.type === "stash") && !isOperation(change));
  return [...Map.groupBy(refs, keyOf).values()].flatMap((own) => {
    const [first, last] = [own[0], own.at(-1)];
    if (!first || !last || first.before === last.after) return [];
    const name = nameOf(first, root);
    if (first.type === "stash")
      return { name, change: `${linesOf(first.before).length} → ${linesOf(last.after).length}` };
    const [from = "none", to = "deleted"] = [first.before, last.after].map((value) => oidsIn(value)[0]?.slice(0, 7));
    return { name, change: `${from} → ${to}` };
  });
}

/** Ignored output is listed last and without its hunks, so that a build does not bury the work. */
export async function reviewOf(workspace: Workspace, steps: readonly Step[], isNarrowed: boolean): Promise<Review> {
  const { place } = workspace;
  const changes = fileChangesIn(steps).filter(mayBeAgents);
  const shown = changes.filter((change) => !isOfFolder(change) && !dotGitOf(change.path));
  const byPath = Map.groupBy(shown, keyOf);
  const isOutput = (path: string): boolean =>
    !isNarrowed && isGenerated(path, place) && byPath.get(path)?.at(-1)?.worth === "ignored";
  const sorted = [...byPath.keys()].sort();
  const { work = [], output = [] } = Object.groupBy(sorted, (path) => (isOutput(path) ? "output" : "work"));
  const texts = await Texts.read(workspace, changes);

  const isByproduct = byproductsIn(changes, workspace);
  const files: Reviewed[] = [];
  for (const path of [...work, ...output]) {
    const stretches = stretchesOf(byPath.get(path) ?? [], texts);
    const [first] = stretches;
    if (!first || isByproduct(first)) continue;
    const hunks: string[] = [];
    for (const { before, after } of isOutput(path) || files.length >= LIMITS.reviewedFiles ? [] : stretches)
      for (const line of await texts.hunks(path, before, after)) hunks.push(line);
    const count = (sign: string): number => hunks.filter((line) => line.startsWith(sign)).length;
    files.push({
      name: nameOf(first, place.root),
      change: changeOf(stretches),
      ...(hunks.length > 0 && { added: count("+"), removed: count("-") }),
      doubtful: stretches.some(({ by }) => by === "either"),
      hunks,
    });
  }
  return { files, refs: refsIn(steps, place.root) };
}

/** The summary comes last, where a terminal keeps it in view. `mostLines` is for each file. */
export function reviewLines({ files, refs }: Review, since: string, mostLines: number): string[] {
  if (files.length + refs.length === 0) return [`The agent has changed nothing ${since}.`];
  const diff = files.flatMap(({ name, hunks }) => (mostLines > 0 ? diffLines(name, hunks, mostLines) : []));
  const rows = files.map(({ name, change, added, removed, doubtful }) => [
    change,
    added === undefined ? "" : `+${added} -${removed}`,
    `${name}${doubtful ? " (?)" : ""}`,
  ]);
  const refLines = refs.map(({ name, change }) => `  ${name}: ${change}`);
  return [
    ...(diff.length > 0 ? [...diff, ""] : []),
    `The agent has changed ${counted(files.length, "file")} ${since}:`,
    ...capped(columns(rows, "  "), LIMITS.reviewedFiles, "file"),
    ...capped(refLines, LIMITS.undoListed, "ref"),
    ...(files.some(({ doubtful }) => doubtful) ? ["(?) changed during a long call, perhaps by you."] : []),
  ];
}
