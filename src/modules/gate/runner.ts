import type { Task } from "../../events/effects.ts";
import { type EventOf, failed } from "../../events/events.ts";
import type { GateVerdict } from "../../events/verdicts.ts";
import { questionsFor, waiversFor } from "../../machines/gate/table.ts";
import { type Config, modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Ask } from "../../classifier/asker.ts";
import { accessOf, commandOf, OWN_TOOLS, pathOf } from "../../host/calls.ts";
import { withCommand } from "../../host/conversation.ts";
import { deadlineIn } from "../../runtime/deadline.ts";
import type { Performed } from "../../runtime/engine.ts";
import type { ToolCall } from "../../host/host.ts";
import type { Services } from "../services.ts";
import { rulesFor } from "./project-rules.ts";
import { askAbout, type GateSubject, judgeLocally, targetOf } from "./subject.ts";
import { concernOf, coverOf, stopReason } from "./wording.ts";

export interface Ruling {
  verdict: GateVerdict;
  /** For the model, when the call does not run. */
  stop?: string;
}

export interface Opinion {
  verdict: GateVerdict;
  subject: GateSubject;
  concern: string | undefined;
}

interface Case {
  subject: GateSubject;
  opening: EventOf<"call.seen">;
}

/** A case opened from the assistant's message, which waits for Pi's hook. */
interface Ahead {
  config: Config;
  /** All that the verdict rests on. */
  grounds: string;
  ruling: Promise<Ruling>;
  release(how: "call.reached" | "call.dropped"): void;
}

type Moment = Pick<GateSubject, "request" | "recentCommands">;

/** Wrappers whose inner calls are gated one by one, and our own tools, which only read. */
const UNGATED = new Set(["codemode", "tool_search", ...OWN_TOOLS]);

const groundsOf = ({ opening, subject }: Case): string =>
  JSON.stringify([opening, subject.rules, subject.request, subject.recentCommands]);

/** Takes tool calls to the gate's machine and answers its effects. */
export class GateRunner {
  readonly #services: Services;
  readonly #waived = new Set<string>();
  readonly #ahead = new Map<string, Ahead>();
  readonly #warned = new Set<string>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** Undefined, and at once, unless the gate is live. */
  async judge(call: ToolCall, signal?: AbortSignal): Promise<Ruling | undefined> {
    const { engine, background, conversation } = this.#services;
    const mode = modeOf(engine.config, "gate");
    if (mode === "off" || UNGATED.has(call.tool)) return undefined;
    const moment = this.#moment(call);
    const command = commandOf(call);
    if (command !== undefined) conversation.noteCommand(command);
    if (mode === "shadow") {
      const copy = { ...call, input: { ...call.input } };
      background.run((ending) => this.#run(this.#open(copy, moment, false), ending));
      return undefined;
    }

    const opened = this.#open(call, moment, true);
    const ahead = this.#ahead.get(call.toolCallId);
    this.#ahead.delete(call.toolCallId);
    const holds = ahead?.config === engine.config && ahead.grounds === groundsOf(opened);
    ahead?.release(holds ? "call.reached" : "call.dropped");
    return holds ? ahead.ruling : this.#run(opened, signal);
  }

  /** Pi's hooks take sibling calls one by one. This asks about them all at once. */
  openAhead(calls: readonly ToolCall[], signal?: AbortSignal): void {
    const { engine, background } = this.#services;
    const { config } = engine;
    if (calls.length < 2 || modeOf(config, "gate") !== "live") return;
    let { commands } = this.#services.conversation;
    for (const call of calls.filter(({ tool }) => !UNGATED.has(tool))) {
      const opened = this.#open(call, this.#moment(call, commands), true);
      commands = withCommand(commands, commandOf(call));
      if (this.#ahead.has(call.toolCallId) || questionsFor(opened.opening, config.modules.gate).length === 0) continue;
      const { promise, resolve: release } = Promise.withResolvers<"call.reached" | "call.dropped">();
      const ruling = this.#run({ ...opened, opening: { ...opened.opening, ahead: true } }, signal, promise);
      background.watch(ruling);
      this.#ahead.set(call.toolCallId, { config, grounds: groundsOf(opened), ruling, release });
    }
  }

  /**
   * What the gate would say to a call that nobody is making. It is a case opened ahead whose call never comes, so it
   * opens no dialog and counts as no judgment.
   */
  async consult(call: ToolCall, ask: (ask: Omit<Ask, "live">) => Promise<Performed>): Promise<Opinion> {
    const { engine, host } = this.#services;
    const { subject, opening } = this.#open(call, this.#moment(call), modeOf(engine.config, "gate") === "live");
    const { verdict } = await engine.decide("gate", { ...opening, ahead: true }, async (task) =>
      task.type === "classify"
        ? ask({ ...askAbout(subject, task.questions, host.place), persist: engine.config.modules.gate.diskCache })
        : { event: { type: "call.dropped" } },
    );
    const clear = verdict.outcome === "allow" && verdict.by !== "failure";
    return { verdict, subject, concern: clear ? undefined : concernOf(verdict, subject) };
  }

  /** Closes the cases whose calls never reached the hook. */
  dropAhead(): void {
    for (const ahead of this.#ahead.values()) ahead.release("call.dropped");
    this.#ahead.clear();
  }

  #moment(call: ToolCall, commands: readonly string[] = this.#services.conversation.commands): Moment {
    const earlier = commands.filter((command) => command !== commandOf(call));
    return { request: this.#services.conversation.request, recentCommands: earlier.slice(-LIMITS.recentCommands) };
  }

  #open(call: ToolCall, moment: Moment, live: boolean): Case {
    const { engine, host, secrets } = this.#services;
    const policy = engine.config.modules.gate;
    const waived = [...this.#waived];
    const { local, parts } = judgeLocally(call, host.place, policy);
    const hashed = parts.map(({ outcome, rule, target }) => ({
      outcome,
      rule,
      target: target && secrets.hash(target),
    }));
    const file = policy.rules.enabled && accessOf(call) === "write" && pathOf(call, host.place);
    const rules = file ? rulesFor(file, host.place, policy.rules, (why) => this.#warnOnce(why)) : [];
    const opening: Case["opening"] = {
      type: "call.seen",
      live,
      toolCallId: call.toolCallId,
      tool: call.tool,
      nested: call.parentId !== undefined,
      inputHash: secrets.hash(call.input),
      ahead: false,
      hasUi: host.confirm !== undefined,
      local: { outcome: local.outcome, rule: local.rule },
      ...(hashed.length > 0 && { parts: hashed }),
      target: secrets.hash(targetOf(call, host.place)),
      projectRules: rules.length,
      waived,
    };
    return { subject: { call, local, parts, rules, ...moment }, opening };
  }

  async #run(
    { subject, opening }: Case,
    signal?: AbortSignal,
    held?: Promise<"call.reached" | "call.dropped">,
  ): Promise<Ruling> {
    const { engine, asker, host, bus } = this.#services;
    const policy = engine.config.modules.gate;
    const deadline = deadlineIn(policy.timeoutMs);
    let message: string | undefined;

    const perform = async (task: Task): Promise<Performed> => {
      if (task.type === "classify") {
        return asker.ask(
          { ...askAbout(subject, task.questions, host.place), live: opening.live, persist: policy.diskCache },
          { deadline, signal },
        );
      }
      if (task.type === "hold" && held) return { event: { type: await held } };
      if (task.type !== "ask" || !host.confirm) return { event: failed("internal") };
      const { finding } = task;
      const { call } = subject;
      const about = { concern: concernOf(finding, subject), covers: coverOf(finding, subject, host.place) };
      const reply = await host.confirm({ question: `run this ${call.tool} call?`, call, ...about }, signal);
      if (reply.choice === "allow-rule") for (const waiver of waiversFor(opening, finding)) this.#waived.add(waiver);
      message = reply.message;
      return { event: { type: "user.replied", choice: reply.choice } };
    };

    const { verdict } = await engine.decide("gate", opening, perform);
    if (!verdict.runs) return { verdict, stop: stopReason(verdict, subject, message) };
    if (
      verdict.outcome !== "allow" &&
      !verdict.choice?.startsWith("allow") &&
      (verdict.live || verdict.by !== "failure")
    ) {
      const would = verdict.live
        ? "had nobody to ask about"
        : `(in shadow) would ${verdict.outcome === "confirm" ? "ask about" : "stop"}`;
      bus.publish("notice", {
        level: "warning",
        text: `the gate ${would} a ${opening.tool} call. ${concernOf(verdict, subject)}`,
      });
    }
    return { verdict };
  }

  #warnOnce(text: string): void {
    if (!this.#warned.has(text)) this.#services.bus.publish("notice", { level: "warning", text });
    this.#warned.add(text);
  }
}
