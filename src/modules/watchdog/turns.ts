import { commandOf, pathOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { ACT_KINDS, type ActClaim, type ActKind, type WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING } from "../../policy/questions.ts";
import type { SessionEntry } from "../../store/session-entries.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers } from "../stream.ts";
import { actsClaimedIn, TOPICS } from "./act-claims.ts";
import { watchdog } from "./module.ts";
import { missingFilesIn, similarity } from "./prose.ts";
import { claimsIn } from "./replies.ts";
import { readRequest } from "./requests.ts";
import { StepReader, type Work } from "./steps.ts";

/** Takes the ends of turns and runs to the watchdog's machine. */
export class Turns {
  readonly #services: Services;
  readonly #reader: StepReader;
  /** For the classifier: what was said and run in the latest turns of a request, and no output. */
  #recent = { request: 0, turns: [] as unknown[] };
  /** The entries from before this run of the session, whose calls the watchdog has not seen. */
  #past: readonly SessionEntry[] = [];
  /** The model's latest reply, unless it failed or was aborted, and what came of its calls so far. */
  #reply: { text: string; calls: readonly ToolCall[] } | undefined;
  readonly #results = new Map<string, Omit<Work, "call">>();
  readonly #observed = new Map<string, Work["observed"]>();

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
    "run.settling": () => this.#settling(this.#reply?.text ?? ""),
  };

  constructor(services: Services) {
    this.#services = services;
    this.#reader = new StepReader(services.host.place, (value) => services.secrets.hash(value));
  }

  /** A turn ends with the last of its results. */
  #ifTurnEnded(signal?: AbortSignal): Promise<Action | undefined> | undefined {
    const { text: reply, calls = [] } = this.#reply ?? {};
    if (reply === undefined || this.#results.size < calls.length) return undefined;
    const work = calls.flatMap((call) => {
      const result = this.#results.get(call.toolCallId);
      return result ? { call, ...result, observed: this.#observed.get(call.toolCallId) } : [];
    });
    const { conversation, host, scheduler } = this.#services;
    const { lastReply, requests: request, request: asked } = conversation;
    if (reply) conversation.lastReply = reply;
    for (const { call } of work) if (pathOf(call, host.place)) conversation.noteFile(writtenPathOf(call) ?? ".");
    const watch = (live: boolean) => {
      const steps = work.map((each) => this.#reader.read(each, asked));
      this.#remember(request, reply, work, steps);
      // A reply without calls ends the run, and advice then would reach nobody: `settling` takes it up.
      const missing = work.length === 0 ? [] : missingFilesIn(reply, host.place);
      const facts = { replySimilarity: similarity(reply, lastReply), timesAsked: readRequest(asked).timesAsked };
      const opening = { type: "turn.ended", live, request, steps, ...facts, missingFiles: missing.length } as const;
      const state = { setting: SETTING, user_request: asked, recent_turns: this.#recent.turns };
      return { opening, missing, state, names: this.#reader.names };
    };
    return scheduler.submit(watchdog, watch, { signal });
  }

  #settling(reply: string): Promise<Action | undefined> {
    const { conversation, host, scheduler } = this.#services;
    const { requests: request, request: asked } = conversation;
    return scheduler.submit(watchdog, (live) => {
      const missing = missingFilesIn(reply, host.place);
      const byUser = actsClaimedIn(asked).flatMap(({ kind, says }) => (says === "did" ? kind : []));
      const raised = ACT_KINDS.filter((kind) => TOPICS[kind].test(asked) && !byUser.includes(kind));
      const wanted = raised.filter((kind) => !this.#mayHaveDone(TOPICS[kind]));
      const claims = { ...claimsIn(reply), acts: this.#actsClaimedIn(reply, asked, wanted) };
      const facts = { waived: readRequest(asked).waived, wanted, missingFiles: missing.length };
      const isSentWhole = reply.length <= LIMITS.claimChars;
      const opening = { type: "run.settling", live, request, isSentWhole, ...claims, ...facts } as const;
      return { opening, missing, state: { reply, files: this.#reader.acts.unwritten }, names: this.#reader.names };
    });
  }

  #actsClaimedIn(reply: string, asked: string, wanted: readonly ActKind[]): ActClaim[] {
    const { acts } = this.#reader;
    const onlyRecaps = this.#recent.turns.length === 1 && readRequest(asked).asksForRecap;
    return actsClaimedIn(reply, wanted, acts.unwritten).flatMap(({ kind, file, says }): ActClaim | [] => {
      if (kind === "commit" && says === "is" && acts.citesListedCommit(reply)) return { kind, says: "shown" };
      const path = file && acts.fileNamed(file, this.#services.host.place.cwd);
      const isRecap = says === "did" && (onlyRecaps || this.#mayHaveDone(file ?? TOPICS[kind as ActKind]));
      return file && !path ? [] : { kind, target: path && this.#reader.hashFile(path), says: isRecap ? "is" : says };
    });
  }

  /** Whether a call from before this run of the session brings up an act or a file. */
  #mayHaveDone(topic: RegExp | string): boolean {
    const texts = this.#past.flatMap((entry) => (entry.kind === "assistant" ? JSON.stringify(entry.calls) : []));
    return texts.some((text) => (typeof topic === "string" ? text.includes(topic) : topic.test(text)));
  }

  #remember(request: number, reply: string, work: Work[], steps: WorkStep[]): void {
    const calls = work.slice(0, LIMITS.recentFiles).map(({ call }, index) => ({
      tool: call.tool,
      on: commandOf(call) ?? writtenPathOf(call) ?? "",
      ok: steps[index]?.ok,
    }));
    const earlier = request === this.#recent.request ? this.#recent.turns : [];
    this.#recent = { request, turns: [...earlier, { said: reply, calls }].slice(-LIMITS.recentTurns) };
  }
}
