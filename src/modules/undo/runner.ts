import { existsSync } from "node:fs";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import { hasProject } from "../../shell/paths.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { undo } from "./module.ts";
import type { Clearance, Recording } from "./recording.ts";

/** Takes calls to the recording one at a time, and loads it on first use. */
export class UndoRunner {
  readonly #services: Services;
  readonly #inTurn = pLimit(1);
  readonly #clearances = new LRUCache<string, Clearance>({ max: LIMITS.queuedCases });
  #recording: Recording | undefined;

  readonly handlers: Handlers = {
    prompt: async () => {
      await this.after();
      this.#recording?.notePrompt();
    },
    "reply.ended": () => this.after(),
    "call.proposed": async ({ call }, signal) => {
      const reason = await this.before(call, signal);
      return reason === undefined ? undefined : { type: "block", reason };
    },
    "call.ended": ({ toolCallId }) => this.after(toolCallId),
    "run.settled": () => this.concluded,
  };

  constructor(services: Services) {
    this.#services = services;
    services.bus.on("cleared", ({ toolCallId, ...clearance }) => this.clear(toolCallId, clearance));
    services.bus.on("decided", ({ opening, steps }) => {
      if (!("nested" in opening) || !steps.some(({ event }) => event.type === "user.replied")) return;
      this.clear(opening.toolCallId, { announced: true });
      // Pi starts no call of a message until all have passed its hooks, and a dialog can take minutes.
      if (!opening.nested) void services.scheduler.watch(this.#ifLoaded((recording) => recording.refresh()));
    });
  }

  get isLive(): boolean {
    return undo.mode(this.#services.engine.config) === "live";
  }

  /** Whether there may be anything to undo, from this run or another. */
  get hasStore(): boolean {
    return !this.#services.host.stateless && existsSync(this.#services.folders.undo);
  }

  /** A home or system folder is never walked. */
  warnOfReach(): void {
    if (!this.isLive || hasProject(this.#services.host.place)) return;
    this.#services.warnOnce(
      "this is a home or system folder, so undo covers only what a call names. Start Pi in a project to cover scripts too.",
    );
  }

  /** Notes what the gate made of a call that is about to run. */
  clear(toolCallId: string, clearance: Clearance): void {
    this.#clearances.set(toolCallId, { ...this.#clearances.get(toolCallId), ...clearance });
  }

  /** Work with the recording, in turn with the captures. */
  use<T>(work: (recording: Recording) => T | Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      this.#recording ??= new (await import("./recording.ts")).Recording(this.#services);
      return work(this.#recording);
    });
  }

  /** The reason, if the call must not run. */
  async before(call: ToolCall, signal?: AbortSignal): Promise<string | undefined> {
    const clearance = this.#clearances.get(call.toolCallId) ?? {};
    this.#clearances.delete(call.toolCallId);
    if (!this.isLive) return undefined;
    const stop = await this.use((recording) => recording.before(call, clearance, signal));
    // A dialog of undo's own has queued a new picture, which must be whole before any call runs.
    await this.#inTurn(() => {});
    return stop;
  }

  /** Without an id, every call has ended. */
  after(toolCallId?: string): Promise<void> {
    return this.#ifLoaded((recording) => recording.after(toolCallId));
  }

  get concluded(): Promise<void> | undefined {
    return this.#recording?.concluded;
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#recording?.close());
  }

  async #ifLoaded(work: (recording: Recording) => Promise<void>): Promise<void> {
    if (this.#recording) await this.use(work);
  }
}
