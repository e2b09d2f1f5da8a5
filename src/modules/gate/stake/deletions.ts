// What the commands that a rule about local loss flags would take.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { LOSE_VALUES, OVERWRITE_RULES } from "../../../machines/gate/stake.ts";
import { locate } from "../../../policy/paths.ts";
import type { Analysis, Place } from "../../../shell/analysis.ts";
import { isUnsure } from "../../../shell/marks.ts";
import { classOf } from "../../../shell/paths.ts";
import { realOf } from "../../../workspace/scan.ts";
import { ALL_KINDS, type Kind, type Stake, Unmeasurable } from "../../../workspace/stake.ts";
import { coveredWork } from "./overwrites.ts";
import { analysed, flagsOf, operandsOf, type Segment, type Sequence, weighedIn } from "./segments.ts";

const REMOVERS = ["rm", "unlink", "rimraf", "truncate", ":", ">"];
const COPIERS = ["cp", "rsync", "unzip", "tar"];
const READERS = ["ls", "echo", "cat", "pwd", "true", "test", "git"];

function demand(condition: unknown): asserts condition {
  if (!condition) throw new Unmeasurable();
}

async function addGit(stake: Stake, [verb = "", ...args]: string[], cwd: string): Promise<void> {
  stake.assertOwn(cwd);
  const operands = operandsOf(args);
  const hasOnly = (flags: RegExp): boolean => flagsOf(args).every((flag) => flags.test(flag));
  const scopesOf = (paths: string[]): string[] => {
    // Git reads globs and a leading colon in its own way.
    demand(paths.every((path) => !/^[:~]|[*?[{]/.test(path) && existsSync(resolve(cwd, path))));
    return paths.map((path) => resolve(cwd, path));
  };
  if (verb === "reset") {
    demand(hasOnly(/^(--hard|-q|--quiet)$/) && operands.length <= 1);
    await stake.addReset(operands[0]);
  } else if (verb === "checkout" || verb === "restore") {
    const fromHead = verb === "checkout" && args[0] === "HEAD";
    const paths = operands.slice(fromHead ? 1 : 0);
    // Before `--`, or as the first of several, a word may be a commit.
    const namesNoCommit =
      verb === "restore" || fromHead || args.indexOf("--") === flagsOf(args).length || paths.join() === ".";
    demand(hasOnly(/^(-[qSW]+|--(quiet|staged|worktree))$/) && namesNoCommit && paths.length > 0);
    for (const scope of scopesOf(paths)) {
      await stake.addFiles(scope, ["changed"]);
      await stake.addStaged(scope);
    }
  } else if (verb === "clean") {
    demand(hasOnly(/^(-[fdxXq]+|--force|--quiet)$/));
    const letters = flagsOf(args).join();
    const kinds: Kind[] = letters.includes("X")
      ? ["ignored"]
      : letters.includes("x") || stake.changesIgnores
        ? ["untracked", "ignored"]
        : ["untracked"];
    for (const scope of scopesOf(operands.length > 0 ? operands : ["."])) await stake.addFiles(scope, kinds);
  } else if (verb === "branch") {
    demand(
      hasOnly(/^(-[Ddfq]+|--(delete|force|quiet))$/) && /-[fq]*[Dd]/.test(flagsOf(args).join()) && operands.length > 0,
    );
    for (const name of operands) await stake.addBranch(name);
  } else {
    demand(verb === "stash");
    await stake.addStashes(operands[0] === "clear");
  }
}

async function addRemoved(stake: Stake, analysis: Analysis, place: Place): Promise<void> {
  const targets = weighedIn(analysis).map(({ target = "" }) => target);
  demand(targets.every((target) => target.startsWith("/") && !isUnsure(target) && !/\[/.test(target)));
  demand(targets.every((target) => existsSync(target.replace(/\/[^/]*[*?].*$/, ""))));
  const others = analysis.traits.writes.filter((path) => !["temp", "generated"].includes(classOf(path, place)));
  for (const scope of new Set([...targets, ...others])) await stake.addFiles(scope, ALL_KINDS, true);
}

/** Where the files that a copy lands on are not known, all the work in its folder counts. */
async function addOverlay(stake: Stake, segment: Segment, analysis: Analysis, place: Place): Promise<void> {
  const isOverlay = weighedIn(analysis).every(({ rule }) => OVERWRITE_RULES.includes(rule));
  const covered = isOverlay ? await coveredWork(stake, { cwd: place.cwd, segments: [segment] }, place) : [];
  for (const path of covered) stake.files.add(path);
  if (covered.length === 0) await addRemoved(stake, analysis, place);
}

/** Throws unless every flagged part is plain, and nothing before it could change what it finds. */
export async function addDeletions(
  stake: Stake,
  command: string,
  { cwd, segments, tail }: Sequence,
  project: Place,
): Promise<void> {
  const flagged = weighedIn(analysed(command, project));
  // This rule has read the very file that it names, however the command is written.
  if (flagged.every(({ rule }) => rule === LOSE_VALUES)) {
    for (const { target = "" } of flagged) await stake.addFiles(realOf(target), ALL_KINDS);
    return demand(stake.files.size > 0);
  }
  const place = { ...project, cwd };
  for (const segment of segments) {
    const [program = "", ...args] = segment.words;
    const analysis = analysed(segment.text, place);
    const { isUnderstood, readOnly } = analysis.traits;
    const isFlagged = weighedIn(analysis).length > 0;
    if (isFlagged && program === "git" && !segment.text.includes(">")) await addGit(stake, args, cwd);
    else if (isUnderstood && REMOVERS.includes(program)) {
      // Of the patterns that no rule has flagged, the analysis names none.
      const patterns = operandsOf(args).filter((word) => /[*?[]/.test(word));
      demand(patterns.every((word) => !word.includes("[")));
      await addRemoved(stake, analysis, place);
      for (const word of patterns) await stake.addFiles(locate(word, cwd, place.home), ALL_KINDS, true);
    } else if (isUnderstood && isFlagged && COPIERS.includes(program)) {
      await addOverlay(stake, segment, analysis, place);
      // What it brings in is not there yet to be measured.
      return demand(weighedIn(analysed(segment.rest, place)).length === weighedIn(analysis).length);
    } else if (!READERS.includes(program) || !readOnly)
      return demand(weighedIn(analysed(segment.rest, place)).length === 0);
  }
  demand(weighedIn(analysed(tail, place)).length === 0);
}
