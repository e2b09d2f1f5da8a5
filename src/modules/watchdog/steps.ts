// Turns each call into one step of facts for the machine, with keyed hashes in place of its content.
import { accessOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { isFailed } from "../../host/outcomes/outcomes.ts";
import { readCall } from "../../host/reading.ts";
import type { Secrets } from "../../host/secrets.ts";
import { ACT_KINDS, type WorkStep } from "../../machines/watchdog/events.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownRuns } from "../../shell/effects.ts";
import { ActReader } from "./acts.ts";
import { changesCode, filesChangedBy, filesSeenBy, isProse } from "./changes.ts";
import { checksRunBy, factsOfChecks, hasChecks } from "./checks.ts";
import { Names } from "./names.ts";
import { progressOf, setbackIn, stableResult } from "./progress.ts";
import { permissionIn } from "./requests.ts";
import { testsChangedIn } from "./test-counts.ts";
import { Versions } from "./versions.ts";

/** A call and what came of it. */
export interface Work {
  call: ToolCall;
  output: string;
  isError: boolean;
  /** What undo saw change on disk, if it looked. */
  observed?: { written: string[]; deleted: string[]; isEmpty: boolean } | undefined;
}

export class StepReader {
  readonly names: Names;
  readonly acts: ActReader;
  readonly #versions: Versions;
  readonly #linesSeen = new Set<string>();
  #request = "";
  #hasSeenCheck = false;

  constructor(place: Place, secrets: Pick<Secrets, "hash">) {
    this.names = new Names(place, (value) => secrets.hash(value));
    this.acts = new ActReader(this.names);
    this.#versions = new Versions(this.names.hash);
  }

  read(work: Work, request: string): WorkStep {
    const { call, output, isError } = work;
    const { names } = this;
    const { hash, place } = names;
    const reading = accessOf(call) === "read" ? undefined : readCall(call, place);
    const { command, runs = [], traits, scripts = [] } = reading ?? {};
    const own = ownRuns(runs);
    if (request !== this.#request) this.#linesSeen.clear();
    this.#request = request;

    const ran = checksRunBy(work, reading);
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
    const files = tookEffect && !isPutBack ? filesChangedBy(call, own, place) : [];
    const wrote = files.filter(({ path, isRemoved }) => !isRemoved && changesCode(call, path, place));
    const testChanges = files.flatMap((file) => {
      const counts = testsChangedIn(file, call, reading, place);
      return counts ? { file: names.hashFile(file.path), ...counts, ...permissionIn(request, file.path) } : [];
    });

    const acts = this.acts.read(work, reading);
    // A failed check or act has its own record, and after one that went well, the failure is that of a mere coda.
    const isAccountedFor = isCheck && (failed || ran.some(({ outcome }) => outcome === "passed"));
    const setback =
      isAccountedFor || acts.some(({ kind }) => ACT_KINDS.some((each) => each === kind))
        ? undefined
        : setbackIn(work, reading);
    const polls = !isCheck && effectsOf(own, "poll").length > 0;
    // A check's script may sleep for reasons of its own.
    const roles = { edit: files.length > 0, check: isCheck, wait: traits?.waits && !(isCheck && scripts.length > 0) };
    return {
      call: hash([call.tool, command === undefined ? call.input : own.map(({ words, input }) => [words, input])]),
      result: hash(stableResult(output, !ok || isCheck)),
      ok,
      roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
      wrote: wrote.map(({ path }) => names.hashFile(path)),
      read: ok ? filesSeenBy(call, runs, place).map(hash) : [],
      checkable: wrote.length > 0 && (this.#hasSeenCheck || hasChecks(place)),
      checks: factsOfChecks(results, output, names),
      ...(files.length > 0 && files.every(({ path }) => isProse(path)) && { prose: true }),
      ...(ok && effectsOf(runs, "rewrite").length > 0 && { formats: true }),
      ...(testChanges.length > 0 && { testChanges }),
      ...(acts.length > 0 && { acts }),
      ...(setback && { setback: names.hashLabel(setback) }),
      ...(code !== codeBefore && { code }),
      ...(polls ? { polls } : progressOf(work, reading, { ok, isCheck, seen: this.#linesSeen }, names)),
    };
  }
}
