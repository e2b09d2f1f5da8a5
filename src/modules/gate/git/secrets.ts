// Looks for secrets in what a commit or a push would add.
import { resolve } from "node:path";
import type { Reading } from "../../../host/reading.ts";
import { COMMITS_SECRET } from "../../../machines/gate/firm.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Part } from "../../../shell/analysis.ts";
import { changesOf, effectsOf, isPattern, type Run, textGivenTo } from "../../../shell/effects.ts";
import { native } from "../../../shell/links.ts";
import { UNSURE } from "../../../shell/marks.ts";
import { isCommit, makesRepository, stagingOf, unstagedBy, unstashedBy } from "../../../shell/programs/git-requests.ts";
import type { Located } from "../../../workers/locate.ts";
import { isDistinctive } from "../../../workers/redact/values.ts";
import { contentOf, realOf } from "../../../workspace/disk.ts";
import { gitGrep } from "../../../workspace/git.ts";
import { isIgnoreFile, pathsOf } from "../../../workspace/names.ts";
import { type AddedLine, addedByCommit, addedByPush, filesInStash, type Stashed } from "../../../workspace/outgoing.ts";
import { repositoryAt } from "../../../workspace/repository.ts";
import type { Services } from "../../services.ts";
import { matchesOf } from "../../undo/reach.ts";
import { some } from "../../undo/wording.ts";
import { type Push, partOf } from "./pushes.ts";

/** These are known only by a name or a place, or are as often a sample. They count if the value is a known one. */
const UNSURE_KINDS = /^(secret|password|authorization|cookie|signature|fragment|jwt)$/;
/** What people type where a test needs a token's shape. */
const MADE_UP = /(.)\1{6}|abcdefg|1234567|0123456|example|dummy|fake|placeholder|[-_]test[-_]/i;
const LOCAL_LOGIN = /@(localhost|127\.0\.0\.1|[\w-]+|[\w.-]*example\.\w+)([:/"'\s]|$)/;
const IN_TESTS = /(^|\/)(tests?|__tests__|spec|fixtures?|testdata)\/|[._](test|spec)\.\w+$/;
const MOST_BASES = 16;

interface Found extends AddedLine, Pick<Located, "value"> {
  what: string;
}

/** One run that adds to the history. */
interface Addition {
  run: Run;
  verb: "commit" | "push";
  /** The commits in which a value is no news. */
  bases: string[];
  read(root: string): Promise<AddedLine[]>;
}

/** The repository that a run works in, which one of the `runs` may be about to make. */
function rootFor({ cwd }: Run, runs: readonly Run[]): string | undefined {
  if (isPattern(cwd)) return undefined;
  const isMade = runs.some((run) => run.cwd === cwd && makesRepository(run));
  return isMade ? realOf(cwd) : repositoryAt(realOf(cwd));
}

/** What an edit in place is told, and so may put into its files. */
const givenTo = (run: Run): string => textGivenTo([{ ...run, variables: new Map() }]).replace(/[\ufdd0-\ufdd4]/g, "");
const linesGivenTo = (run: Run): string[] => givenTo(run).split("\n");
const editsIn = (runs: readonly Run[]): Run[] =>
  runs.filter((run) => run.role !== "other" && effectsOf([run], "edit").length > 0);

/** What the runs leave in each file that they write or delete. */
function textsAfter(runs: readonly Run[], reading: Reading, unstashed: Stashed[]): Map<string, string> {
  const written = new Map<string, string>();
  const textOf = (path: string): string => written.get(path) ?? UNSURE;
  for (const [path, text] of reading.written) written.set(realOf(native(path)), text);
  for (const { path, from } of changesOf(runs)) {
    if (from === undefined) continue;
    const copied = written.get(realOf(from)) ?? contentOf(from)?.toString();
    if (copied !== undefined) written.set(realOf(path), copied);
  }
  for (const { path, text } of unstashed) written.set(path, `${text}\n${textOf(path)}`);
  for (const run of editsIn(runs)) {
    const edited = pathsOf(effectsOf([run], "edit"))
      .flatMap(matchesOf)
      .map(realOf);
    for (const path of edited) if (!isIgnoreFile(path)) written.set(path, `${textOf(path)}\n\n${givenTo(run)}`);
  }
  const deleted = pathsOf(effectsOf(runs, "delete")).filter((path) => !isPattern(path));
  for (const path of deleted.map(realOf)) written.set(path, written.get(path) ?? "");
  return written;
}

async function linesCommittedBy(
  runs: Run[],
  reading: Reading,
  root: string,
  signal: AbortSignal,
): Promise<AddedLine[]> {
  const own = runs.filter((run) => rootFor(run, runs) === root);
  // A stash that the call itself makes holds what is on the disk now.
  const makesStash = effectsOf(own, "stash").length > 0;
  const unstashings = makesStash ? [] : own.flatMap((run) => unstashedBy(run) ?? []);
  const unstashed = (await Promise.all(unstashings.map((each) => filesInStash(root, each, signal)))).flat();
  const withdrawnBy = (run: Run): string[] => {
    const paths = unstagedBy(run)?.map((path) => realOf(resolve(run.cwd, path)));
    return paths?.length === 0 ? [root] : (paths ?? []);
  };
  const withdrawn = own.flatMap(withdrawnBy);
  const stagings = own.flatMap((run, at) => {
    const staging = stagingOf(run);
    return staging ? { ...staging, folder: realOf(run.cwd), spared: own.slice(at + 1).flatMap(withdrawnBy) } : [];
  });
  const paths = pathsOf(unstashed.filter(({ isStaged }) => isStaged));
  if (paths.length > 0) stagings.push({ paths, takes: "ignored", folder: root, spared: withdrawn });
  const written = textsAfter(runs, reading, unstashed);
  const lines = await addedByCommit(root, { stagings, withdrawn, written }, signal);
  const given = new Set(editsIn(runs).flatMap(linesGivenTo));
  return lines.map((each) => (given.has(each.text) ? { ...each, line: undefined } : each));
}

function additionsOf(reading: Reading, own: readonly Run[], pushes: readonly Push[], signal: AbortSignal): Addition[] {
  const { runs } = reading;
  const commits = own.filter(isCommit).map((run): Addition => {
    const upToIt = runs.slice(0, runs.indexOf(run) + 1);
    const read = (root: string) => linesCommittedBy(upToIt, reading, root, signal);
    return { run, verb: "commit", bases: ["HEAD"], read };
  });
  const sent = pushes.map(({ run, state, targets }): Addition => {
    // A branch that the call has yet to make starts from what is checked out now.
    const isMade = (source: string): boolean => isPattern(source) || !state.refs.has(`refs/heads/${source}`);
    const named = targets.map(({ source }) => source).filter((source) => /^[^-]/.test(source));
    const sendsHead = targets.some(({ branch, source }) => branch && source && isMade(source));
    const sources = sendsHead ? [...named, "HEAD"] : named;
    const known = [...state.refs.keys()].filter((name) => name.startsWith("refs/remotes/"));
    const isNear = (name: string): boolean =>
      /\/(HEAD|main|master)$/.test(name) || targets.some(({ branch }) => name.endsWith(`/${branch}`));
    const bases = known.filter(isNear).slice(0, MOST_BASES);
    const read = async (root: string) => (named.length > 0 ? addedByPush(root, sources, signal) : []);
    return { run, verb: "push", bases, read };
  });
  return [...commits, ...sent];
}

/** What a secret is, in words. Undefined unless it is sure to be one. */
function kindOf(
  { kind, value }: Located,
  { name, text }: AddedLine,
  exact: readonly string[],
  { secrets }: Services,
): string | undefined {
  const known = exact.find((each) => value.includes(each));
  const { file, variable } = (known && secrets.sourceOf(known)) || {};
  if (file) return `a value from ${file.replace(/^.*[\\/]/, "")}`;
  if (variable) return `the value of ${variable}`;
  const isReal = known && isDistinctive(known) && !MADE_UP.test(known);
  if (isReal && !IN_TESTS.test(name)) return "a value that was masked";
  if (kind === "private-key") return "a private key";
  if (UNSURE_KINDS.test(kind) || MADE_UP.test(value)) return undefined;
  if (kind !== "url-password") return `${kind} token`;
  return isDistinctive(value) && !LOCAL_LOGIN.test(text) ? "a password in a URL" : undefined;
}

async function secretsIn({ read, bases }: Addition, root: string, services: Services): Promise<Found[]> {
  const lines = await read(root);
  if (lines.length === 0) return [];
  const text = lines.map((line) => line.text).join("\n");
  const located = await services.workers.run("locate", { text });
  if (!("output" in located)) throw new RangeError("a worker failed");
  const { exact } = await services.secrets.spec(services.engine.config);
  const found = located.output.flatMap((secret) => {
    const line = lines[secret.line - 1] as AddedLine;
    const what = kindOf(secret, line, exact, services);
    return what ? { ...line, value: secret.value, what } : [];
  });
  if (found.length === 0 || bases.length === 0) return found;
  const values = found.map(({ value }) => value);
  const old = await gitGrep(root, values, ["-h", "-o", ...bases, "--"], LIMITS.gitCheckMs);
  return found.filter(({ value }) => !old.includes(value));
}

function reasonFor({ verb }: Addition, found: readonly Found[]): string {
  const placeOf = ({ name, line, what, commit }: Found): string =>
    `${line ? `${name}:${line}` : name} (${what}${commit ? `, in commit ${commit.slice(0, 7)}` : ""})`;
  return `It would ${verb} a secret: ${some(found.map(placeOf))}.`;
}

/**
 * A part for each secret, so that "for the session" covers these and no others, in the commit and in its push. `reading`
 * has the runs of the whole message so far, and `own` are this call's.
 */
export async function secretParts(
  reading: Reading,
  own: readonly Run[],
  pushes: readonly Push[],
  services: Services,
  signal: AbortSignal,
): Promise<Part[]> {
  const parts: Part[] = [];
  for (const addition of additionsOf(reading, own, pushes, signal)) {
    const { run, verb } = addition;
    const root = rootFor(run, reading.runs);
    if (root === undefined) continue;
    try {
      const found = await secretsIn(addition, root, services);
      const reason = reasonFor(addition, found);
      for (const { name, value } of found)
        parts.push(partOf(run, COMMITS_SECRET, reason, `secret ${services.secrets.hash(value, 6)} in ${name}`));
    } catch (error) {
      // Where git itself cannot work, the command fails too.
      if (!(error instanceof RangeError) && !signal.aborted) continue;
      const reason = `What it would ${verb} could not be searched for secrets: ${signal.aborted ? "that took too long" : (error as Error).message}.`;
      parts.push(partOf(run, COMMITS_SECRET, reason, UNSURE));
    }
  }
  return parts;
}
