import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { commandOf, pathOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { WorkStep } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING } from "../../policy/questions.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers } from "../stream.ts";
import type { Watched } from "./module.ts";
import { watchdog } from "./module.ts";
import { claimsIn, filesNamedIn, similarity } from "./replies.ts";
import { waivesChecks } from "./requests.ts";
import { StepReader, type Work } from "./steps.ts";

export interface Turn {
  reply: string;
  work: Work[];
}

const adviceOf = (text: string | undefined): Action | undefined =>
  text === undefined ? undefined : { type: "advise", text };

/** Takes the ends of turns and runs to the watchdog's machine. Each method gives the advice for the agent, if any. */
export class Turns {
  readonly #services: Services;
  #reader: StepReader | undefined;
  #request = 0;
  #turns: unknown[] = [];
  #evidence = { edits: 0, last_check: "none" };
  /** The model's latest reply, unless it failed or was aborted, and the results of its calls so far. */
  #reply: { text: string; calls: readonly ToolCall[] } | undefined;
  readonly #results = new Map<string, Omit<Work, "call">>();

  readonly handlers: Handlers = {
    "reply.ended": ({ text, calls, completed }, signal) => {
      this.#reply = completed ? { text, calls } : undefined;
      this.#results.clear();
      return this.#ifTurnEnded(signal);
    },
    "result.delivered": ({ toolCallId, text, isError }, signal) => {
      this.#results.set(toolCallId, { output: this.#services.results.untidied(toolCallId) ?? text, isError });
      return this.#ifTurnEnded(signal);
    },
    "run.settling": async () => adviceOf(await this.settling(this.#reply?.text ?? "")),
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
      return result ? { call, ...result } : [];
    });
    return adviceOf(await this.turnEnded({ reply: text, work }, signal));
  }

  turnEnded({ reply, work }: Turn, signal?: AbortSignal): Promise<string | undefined> {
    const { conversation, host, secrets } = this.#services;
    const { lastReply, requests: request, request: asked } = conversation;
    if (reply) conversation.lastReply = reply;
    for (const { call } of work) if (pathOf(call, host.place)) conversation.noteFile(writtenPathOf(call) ?? ".");
    return this.#watch(signal, (live) => {
      this.#reader ??= new StepReader(host.place, secrets);
      const reader = this.#reader;
      const steps = work.map((each) => reader.read(each, asked));
      this.#remember(request, { reply, work }, steps);
      // A reply without calls ends the run, and advice then would reach nobody: `settling` takes it up.
      const last = work.length === 0;
      const missing = last ? [] : this.#missingFiles(reply);
      const replySimilarity = similarity(reply, lastReply);
      return {
        opening: { type: "turn.ended", live, request, steps, replySimilarity, missingFiles: missing.length },
        missing,
      };
    });
  }

  settling(reply: string): Promise<string | undefined> {
    const { requests: request, request: asked } = this.#services.conversation;
    return this.#watch(undefined, (live) => {
      const missing = this.#missingFiles(reply);
      return {
        opening: {
          type: "run.settling",
          live,
          request,
          ...claimsIn(reply),
          ...(waivesChecks(asked) && { waived: true }),
          missingFiles: missing.length,
        },
        missing,
      };
    });
  }

  #watch(
    signal: AbortSignal | undefined,
    look: (live: boolean) => Omit<Watched, "state" | "nameOf">,
  ): Promise<string | undefined> {
    const { scheduler, conversation } = this.#services;
    const { request } = conversation;
    const watch = (live: boolean): Watched => ({
      ...look(live),
      nameOf: (hash) => this.#reader?.nameOf(hash),
      state: { setting: SETTING, user_request: request, recent_turns: this.#turns, evidence: this.#evidence },
    });
    return scheduler.submit(watchdog, watch, { signal });
  }

  /** A summary of the turn for the classifier: what was said and run, and no output. */
  #remember(request: number, { reply, work }: Turn, steps: WorkStep[]): void {
    const fresh = request !== this.#request;
    const evidence = fresh ? { edits: 0, last_check: "none" } : { ...this.#evidence };
    for (const { roles, ok } of steps) {
      if (roles.includes("edit") && ok)
        Object.assign(evidence, { edits: evidence.edits + 1, last_check: "none since the last edit" });
      if (roles.includes("check")) evidence.last_check = ok ? "passed" : "failed";
    }
    const calls = work.slice(0, LIMITS.recentFiles).map(({ call }, index) => ({
      tool: call.tool,
      on: commandOf(call) ?? writtenPathOf(call) ?? "",
      ok: steps[index]?.ok,
    }));
    this.#request = request;
    this.#evidence = evidence;
    this.#turns = [...(fresh ? [] : this.#turns), { said: reply, calls }].slice(-LIMITS.recentTurns);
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
