// Turns each call into one step of facts for the machine, with keyed hashes in place of its content.
import { relative } from "node:path";
import { LRUCache } from "lru-cache";
import { accessOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { type Finished, isFailed } from "../../host/outcomes/outcomes.ts";
import { type Reading, readCall } from "../../host/reading.ts";
import type { WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownRuns, type Run } from "../../shell/effects.ts";
import { hasChecks } from "../../workspace/manifests.ts";
import { ActRecord } from "./acts.ts";
import { changesCode, filesChangedBy, filesSeenBy, isProse } from "./changes.ts";
import { checksRunBy, factsOfChecks } from "./checks.ts";
import { progressOf, setbackIn, stableResult } from "./progress.ts";
import { permissionIn } from "./requests.ts";
import { testsChangedIn } from "./test-counts.ts";
import { Versions } from "./versions.ts";

/** A call and what came of it. */
export interface Work extends Finished {
  call: ToolCall;
  /** What undo saw change on disk, if it looked. */
  observed?: { written: string[]; deleted: string[]; isEmpty: boolean } | undefined;
}

export interface ReadWork extends Work {
  reading: Reading | undefined;
  runs: readonly Run[];
  place: Place;
  hash(value: unknown): string;
}

export class StepReader {
  readonly acts: ActRecord = new ActRecord();
  /** What the hashes of files and checks stand for, so that advice can name them. */
  readonly names: LRUCache<string, string> = new LRUCache({ max: LIMITS.watchedNames });
  readonly #place: Place;
  readonly #hash: ReadWork["hash"];
  readonly #versions: Versions;
  readonly #linesSeen = new Set<string>();
  #request = "";
  #hasSeenCheck = false;

  constructor(place: Place, hash: ReadWork["hash"]) {
    this.#place = place;
    this.#hash = hash;
    this.#versions = new Versions(hash);
  }

  hashFile(path: string): string {
    return this.#hashNamed(path, relative(this.#place.root, path));
  }

  read({ call, output, isError, observed }: Work, request: string): WorkStep {
    const [place, hash] = [this.#place, this.#hash];
    const reading = accessOf(call) === "read" ? undefined : readCall(call, place);
    const { command, runs = [], traits, scripts = [] } = reading ?? {};
    const work = { call, output, isError, observed, reading, runs, place, hash };
    const own = ownRuns(runs);
    if (request !== this.#request) this.#linesSeen.clear();
    this.#request = request;

    const ran = checksRunBy(work);
    const failed = ran.some(isFailed);
    const ok = !isError && !failed;
    const isCheck = ran.some(({ kind }) => kind !== "run");
    this.#hasSeenCheck ||= isCheck;

    // A command that edits and then fails its check has still edited.
    const tookEffect = !isError || failed;
    const codeBefore = this.#versions.current;
    const lastChange = this.#versions.follow(call, tookEffect ? own : []).at(-1);
    const code = this.#versions.current;
    // A call that changes the code, checks it and puts it back has shown nothing of the code as it is.
    const isPutBack = command !== undefined && lastChange !== undefined && code === codeBefore;
    const results = ran.filter(({ run }) => !isPutBack || !run || runs.indexOf(run) > runs.indexOf(lastChange));
    const files = tookEffect && !isPutBack ? filesChangedBy(work) : [];
    const wrote = files.filter(({ path, isRemoved }) => !isRemoved && changesCode(work, path));
    const testChanges = files.flatMap((file) => {
      const counts = testsChangedIn(work, file);
      return counts ? { file: this.hashFile(file.path), ...counts, ...permissionIn(request, file.path) } : [];
    });

    const acts = this.acts.read(work).map(({ path, ...act }) => (path ? { ...act, target: this.hashFile(path) } : act));
    // A failed check has its own record, and after one that passed, the error is that of a mere coda.
    const setback = failed || ran.some(({ outcome }) => outcome === "passed") ? undefined : setbackIn(work);
    const polls = !isCheck && effectsOf(own, "poll").length > 0;
    // A check's script may sleep for reasons of its own.
    const roles = { edit: files.length > 0, check: isCheck, wait: traits?.waits && !(isCheck && scripts.length > 0) };
    return {
      call: hash([call.tool, command === undefined ? call.input : own.map(({ words, input }) => [words, input])]),
      result: hash(stableResult(output, !ok || isCheck)),
      ok,
      roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
      wrote: wrote.map(({ path }) => this.hashFile(path)),
      read: ok ? filesSeenBy(work).map(hash) : [],
      checkable: wrote.length > 0 && (this.#hasSeenCheck || hasChecks(place)),
      checks: factsOfChecks(work, results).map(({ label, ...check }) => ({ id: this.#hashNamed(label), ...check })),
      ...(files.length > 0 && files.every(({ path }) => isProse(path)) && { prose: true }),
      ...(ok && effectsOf(runs, "rewrite").length > 0 && { formats: true }),
      ...(testChanges.length > 0 && { testChanges }),
      ...(acts.length > 0 && { acts }),
      ...(setback && { setback: this.#hashNamed(setback) }),
      ...(code !== codeBefore && { code }),
      ...(polls ? { polls } : progressOf(work, ok, isCheck, this.#linesSeen)),
    };
  }

  #hashNamed(value: string, name = value): string {
    const hash = this.#hash(value);
    this.names.set(hash, name);
    return hash;
  }
}
