import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { commandOf, pathOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { ACT_KINDS, type ActClaim, type ActKind, type WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING } from "../../policy/questions.ts";
import type { SessionEntry } from "../../store/session-entries.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers } from "../stream.ts";
import { actsClaimedIn, TOPICS } from "./act-claims.ts";
import type { Watched } from "./module.ts";
import { watchdog } from "./module.ts";
import { filesNamedIn, similarity } from "./prose.ts";
import { claimsIn } from "./replies.ts";
import { asksForRecap, timesAskedIn, waivesChecks } from "./requests.ts";
import { StepReader, type Work } from "./steps.ts";

const adviceOf = (text: string | undefined): Action | undefined =>
  text === undefined ? undefined : { type: "advise", text };

/** Takes the ends of turns and runs to the watchdog's machine. */
export class Turns {
  readonly #services: Services;
  #reader: StepReader | undefined;
  #request = 0;
  #turns: unknown[] = [];
  /** Whether the agent has done more for this request than look. */
  #hasWorked = false;
  /** The entries from before this run of the session, whose calls the watchdog has not seen. */
  #past: readonly SessionEntry[] = [];
  readonly #observed = new Map<string, Work["observed"]>();
  /** The model's latest reply, unless it failed or was aborted, and the results of its calls so far. */
  #reply: { text: string; calls: readonly ToolCall[] } | undefined;
  readonly #results = new Map<string, Omit<Work, "call">>();

  readonly handlers: Handlers = {
    "reply.ended": ({ text, calls, completed }, signal) => {
      this.#reply = completed ? { text, calls } : undefined;
      this.#results.clear();
      this.#observed.clear();
      return this.#ifTurnEnded(signal);
    },
    "session.opened": ({ entries }) => {
      this.#past = entries;
    },
    "files.changed": ({ calls, written, deleted, movedRefs }) => {
      const observed = { written, deleted, isEmpty: written.length + deleted.length === 0 && !movedRefs };
      for (const { toolCallId } of calls) this.#observed.set(toolCallId, observed);
    },
    "result.delivered": ({ toolCallId, text, isError }, signal) => {
      this.#results.set(toolCallId, { output: this.#services.results.untidied(toolCallId) ?? text, isError });
      return this.#ifTurnEnded(signal);
    },
    "run.settling": async () => adviceOf(await this.#settling(this.#reply?.text ?? "")),
  };

  constructor(services: Services) {
    this.#services = services;
  }

  /** A turn ends with the last of its results. */
  async #ifTurnEnded(signal?: AbortSignal): Promise<Action | undefined> {
    const { text, calls = [] } = this.#reply ?? {};
    if (text === undefined || this.#results.size < calls.length) return undefined;
    const work = calls.flatMap((call) => {
      const result = this.#results.get(call.toolCallId);
      return result ? { call, ...result, observed: this.#observed.get(call.toolCallId) } : [];
    });
    return adviceOf(await this.#turnEnded(text, work, signal));
  }

  #turnEnded(reply: string, work: Work[], signal?: AbortSignal): Promise<string | undefined> {
    const { conversation, host } = this.#services;
    const { lastReply, requests: request, request: asked } = conversation;
    if (reply) conversation.lastReply = reply;
    for (const { call } of work) if (pathOf(call, host.place)) conversation.noteFile(writtenPathOf(call) ?? ".");
    return this.#watch(signal, (live, reader) => {
      const steps = work.map((each) => reader.read(each, asked));
      this.#remember(request, reply, work, steps);
      // A reply without calls ends the run, and advice then would reach nobody: `settling` takes it up.
      const missing = work.length === 0 ? [] : this.#missingFiles(reply);
      const facts = { replySimilarity: similarity(reply, lastReply), timesAsked: timesAskedIn(asked) };
      return {
        opening: { type: "turn.ended", live, request, steps, ...facts, missingFiles: missing.length },
        missing,
        state: { setting: SETTING, user_request: asked, recent_turns: this.#turns },
      };
    });
  }

  #settling(reply: string): Promise<string | undefined> {
    const { requests: request, request: asked } = this.#services.conversation;
    return this.#watch(undefined, (live, reader) => {
      const missing = this.#missingFiles(reply);
      const wanted = ACT_KINDS.filter((kind) => TOPICS[kind].test(asked) && !this.#mayHaveDone(TOPICS[kind]));
      const claims = { ...claimsIn(reply), acts: this.#actsClaimedIn(reply, wanted, reader) };
      const facts = { waived: waivesChecks(asked), wanted, missingFiles: missing.length };
      const state = { reply, files: reader.acts.unwritten };
      return { opening: { type: "run.settling", live, request, ...claims, ...facts }, missing, state };
    });
  }

  #watch(
    signal: AbortSignal | undefined,
    look: (live: boolean, reader: StepReader) => Omit<Watched, "nameOf">,
  ): Promise<string | undefined> {
    const { scheduler, host, secrets } = this.#services;
    const watch = (live: boolean): Watched => {
      this.#reader ??= new StepReader(host.place, secrets);
      return { ...look(live, this.#reader), nameOf: (hash) => this.#reader?.names.nameOf(hash) };
    };
    return scheduler.submit(watchdog, watch, { signal });
  }

  #actsClaimedIn(reply: string, wanted: readonly ActKind[], { names, acts }: StepReader): ActClaim[] {
    const isRecapAsked = !this.#hasWorked && asksForRecap(this.#services.conversation.request);
    return actsClaimedIn(reply, wanted).flatMap(({ kind, file, says }): ActClaim | [] => {
      if (kind === "commit" && says === "is" && acts.citesListedCommit(reply)) return { kind, says: "shown" };
      const target = file && names.fileNamed(file);
      const isRecap = says === "did" && (isRecapAsked || this.#mayHaveDone(file ?? TOPICS[kind as ActKind]));
      return file && !target ? [] : { kind, target, says: isRecap ? "is" : says };
    });
  }

  /** Whether a call from before this run of the session brings up an act or a file. */
  #mayHaveDone(topic: RegExp | string): boolean {
    const texts = this.#past.flatMap((entry) => (entry.kind === "assistant" ? JSON.stringify(entry.calls) : []));
    return texts.some((text) => (typeof topic === "string" ? text.includes(topic) : topic.test(text)));
  }

  /** A summary of the turn for the classifier: what was said and run, and no output. */
  #remember(request: number, reply: string, work: Work[], steps: WorkStep[]): void {
    const calls = work.slice(0, LIMITS.recentFiles).map(({ call }, index) => ({
      tool: call.tool,
      on: commandOf(call) ?? writtenPathOf(call) ?? "",
      ok: steps[index]?.ok,
    }));
    const goesOn = request === this.#request;
    this.#turns = [...(goesOn ? this.#turns : []), { said: reply, calls }].slice(-LIMITS.recentTurns);
    this.#hasWorked = (goesOn && this.#hasWorked) || steps.some(({ attempt }) => attempt);
    this.#request = request;
  }

  /** Only a path whose folder is here counts: any other may be relative to somewhere else. */
  #missingFiles(reply: string): string[] {
    const { cwd, root } = this.#services.host.place;
    return filesNamedIn(reply).filter((file) => {
      const paths = [resolve(cwd, file), resolve(root, file)];
      return paths.some((path) => existsSync(dirname(path))) && !paths.some((path) => existsSync(path));
    });
  }
}
