// What the commands that a rule about local loss flags would take.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { shell } from "../../../host/shell.ts";
import { WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import type { Analysis, Part, Place } from "../../../shell/analysis.ts";
import { isUnsure } from "../../../shell/marks.ts";
import { classOf } from "../../../shell/paths.ts";
import { ALL_KINDS, type Kind, type Stake, Unmeasurable } from "../../../workspace/stake.ts";
import { flagsOf, operandsOf, type Sequence } from "./segments.ts";

const REMOVERS = ["rm", "unlink", "rimraf", "truncate", ":", ">"];
const READERS = ["ls", "echo", "cat", "pwd", "true", "test", "git"];

export const analysed = (command: string, place: Place): Analysis =>
  shell().analyseCommand(command, place, shell().NO_POLICY);
export const weighedIn = ({ parts }: Analysis): Part[] => parts.filter(({ rule }) => WEIGHED_RULES.includes(rule));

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
      : letters.includes("x")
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
  for (const scope of new Set([...targets, ...others])) await stake.addFiles(scope, ALL_KINDS);
}

/** Throws unless every flagged part is plain, and nothing before it could change what it finds. */
export async function addDeletions(stake: Stake, { cwd, segments, tail }: Sequence, project: Place): Promise<void> {
  const place = { ...project, cwd };
  for (const { text, words, rest } of segments) {
    const [program = "", ...args] = words;
    const analysis = analysed(text, place);
    const isFlagged = weighedIn(analysis).length > 0;
    if (isFlagged && program === "git" && !text.includes(">")) await addGit(stake, args, cwd);
    else if (REMOVERS.includes(program) && analysis.traits.isUnderstood) await addRemoved(stake, analysis, place);
    else if (!READERS.includes(program) || !analysis.traits.readOnly)
      return demand(weighedIn(analysed(rest, place)).length === 0);
  }
  demand(weighedIn(analysed(tail, place)).length === 0);
}
