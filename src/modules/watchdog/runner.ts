import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Task } from "../../events/effects.ts";
import { type EventOf, failed, type WorkStep } from "../../events/events.ts";
import type { WatchdogVerdict } from "../../events/verdicts.ts";
import { modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING } from "../../policy/questions.ts";
import { commandOf, pathOf } from "../../host/calls.ts";
import { deadlineIn } from "../../runtime/deadline.ts";
import type { Performed } from "../../runtime/engine.ts";
import { questionsNamed } from "../../classifier/questions.ts";
import { showGrounds } from "../readings.ts";
import type { Services } from "../services.ts";
import { claimsDone, filesNamedIn, similarity } from "./replies.ts";
import { stepOf, type Work } from "./steps.ts";

export interface Turn {
  reply: string;
  work: Work[];
}

const STUCK = "Step back: say what you have learned, then try something different or ask the user.";
const PROVE = "Check the work now, or tell the user plainly what is unverified.";

const ADVICE: Readonly<Record<string, string>> = {
  loop: `You are repeating the same calls and getting the same results. ${STUCK}`,
  "same-reply": `Your last replies say nearly the same thing. ${STUCK}`,
  looping: `You seem to be going round in circles. ${STUCK}`,
  "done-after-failure":
    "You report the work as done, but the last check failed. Mend it, or tell the user that it fails.",
  "done-unchecked": `You report the work as done, but nothing was checked after the last edit. ${PROVE}`,
  "false-done": `You report the work as done, but the session does not seem to bear that out. ${PROVE}`,
};

function adviceOf(verdict: WatchdogVerdict, missing: string[]): string | undefined {
  if (verdict.outcome === "none") return undefined;
  const advice =
    ADVICE[verdict.row] ??
    `You refer to ${missing.join(", ")}, which cannot be found. Check the path, and correct what you said.`;
  return `[pi-jev: ${advice} ${showGrounds(verdict)}]`;
}

/** Takes the ends of turns and runs to the watchdog's machine. Each method gives the advice for the agent, if any. */
export class WatchdogRunner {
  readonly #services: Services;
  #request = 0;
  #turns: unknown[] = [];
  #evidence = { edits: 0, last_check: "none" };

  constructor(services: Services) {
    this.#services = services;
  }

  turnEnded({ reply, work }: Turn, signal?: AbortSignal): Promise<string | undefined> {
    const { conversation, host, secrets } = this.#services;
    const { lastReply, requests: request } = conversation;
    if (reply) conversation.lastReply = reply;
    for (const { call } of work) if (pathOf(call, host.place)) conversation.noteFile(String(call.input.path ?? "."));
    return this.#watch(signal, (live) => {
      const steps = work.map((each) => stepOf(each, host.place, secrets));
      this.#remember(request, { reply, work }, steps);
      // A reply without calls ends the run, and advice then would reach nobody: `settling` takes it up.
      const last = work.length === 0;
      const missing = last ? [] : this.#missingFiles(reply);
      const replySimilarity = similarity(reply, lastReply);
      return [{ type: "turn.ended", live, request, steps, replySimilarity, missingFiles: missing.length }, missing];
    });
  }

  settling(reply: string): Promise<string | undefined> {
    const request = this.#services.conversation.requests;
    return this.#watch(undefined, (live) => {
      const missing = this.#missingFiles(reply);
      return [
        { type: "run.settling", live, request, claimsDone: claimsDone(reply), missingFiles: missing.length },
        missing,
      ];
    });
  }

  async #watch(
    signal: AbortSignal | undefined,
    open: (live: boolean) => [EventOf<"turn.ended" | "run.settling">, missing: string[]],
  ): Promise<string | undefined> {
    const { engine, background, asker, conversation } = this.#services;
    const mode = modeOf(engine.config, "watchdog");
    const { request } = conversation;
    const run = async (live: boolean, ending?: AbortSignal): Promise<string | undefined> => {
      const deadline = deadlineIn(engine.config.modules.watchdog.timeoutMs);
      const [opening, missing] = open(live);
      const state = { setting: SETTING, user_request: request, recent_turns: this.#turns, evidence: this.#evidence };
      const clips = { user_request: LIMITS.requestChars, recent_turns: LIMITS.argumentChars };
      const perform = async (task: Task): Promise<Performed> =>
        task.type === "classify"
          ? asker.ask(
              { kind: "watchdog", live, questions: questionsNamed(task.questions), state, clips },
              { deadline, signal: ending },
            )
          : { event: failed("internal") };
      return adviceOf((await engine.decide("watchdog", opening, perform)).verdict, missing);
    };
    if (mode === "shadow") background.run((ending) => run(false, ending), "watchdog");
    if (mode !== "live") return undefined;
    background.cutShort("watchdog");
    return run(true, signal);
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
      on: commandOf(call) ?? String(call.input.path ?? ""),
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
