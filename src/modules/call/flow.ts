// Does the tasks of one call's chart, each with the module that it belongs to.
import type { CallEvent, CallTask } from "../../events/flows.ts";
import { aboutCall } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { mayChangeFiles } from "../../host/reading.ts";
import { callMachine } from "../../machines/call/chart.ts";
import { required } from "../../machines/machine.ts";
import { Flow, type Performers } from "../../runtime/flow.ts";
import { blockOnFault } from "../faults.ts";
import { type HeldCase, holdCase, judge, prepare } from "../gate/judging.ts";
import type { GateCase, GateResult } from "../gate/module.ts";
import { placeholders } from "../placeholders/module.ts";
import { mayTakeValues } from "../placeholders/restoring.ts";
import type { Services } from "../services.ts";
import type { Action } from "../stream.ts";
import type { Clearance } from "../undo/recording.ts";

/** What came of one module's turn. */
interface Turn {
  /** The reason, if the call must not run. */
  stop?: string | undefined;
  asked?: boolean | undefined;
}

export class CallFlow {
  call: ToolCall;
  readonly #services: Services;
  readonly #flow: Flow<CallEvent, CallTask>;
  #signal: AbortSignal | undefined;
  #ahead: GateCase | undefined;
  #held: HeldCase | undefined;
  #prepared: ReturnType<typeof prepare> | undefined;
  #clearance: Clearance = {};
  #hadDialog = false;
  #changesFiles = false;
  #action: Action | undefined;

  constructor(call: ToolCall, services: Services) {
    this.call = call;
    this.#services = services;
    this.#flow = new Flow(services.engine, callMachine, this.#performers());
  }

  /** Whether it has streamed in, and Pi's hook has yet to come. */
  get isAhead(): boolean {
    return this.#isIn("written", "held");
  }

  /** Whether undo has saved its files, and waits for its end. */
  get isRunning(): boolean {
    return this.#isIn("running", "refused");
  }

  /** Whether a comparison has to wait for it. */
  get sharesCapture(): boolean {
    return this.isRunning || (this.#changesFiles && this.#isIn("capturing", "recapturing"));
  }

  /** `ahead` is the gate's case, if that needs the classifier. */
  written(ahead: GateCase | undefined, signal?: AbortSignal): Promise<void> {
    this.#ahead = ahead;
    this.#signal = signal;
    return this.#flow.send({ type: "call.written", ...aboutCall(this.call), needsAnswers: ahead !== undefined });
  }

  /** What Pi has to be told, if the call does not run as it is. */
  async propose(call: ToolCall, signal?: AbortSignal): Promise<Action | undefined> {
    this.call = call;
    this.#signal = signal;
    await this.#flow.send({ type: "call.proposed", ...aboutCall(call), undoIsLive: this.#services.undo.isLive });
    return this.#action;
  }

  end(othersRunning: number): Promise<void> {
    return this.#flow.send({ type: "call.ended", othersRunning });
  }

  #isIn(...states: string[]): boolean {
    return states.includes(String(this.#flow.state));
  }

  #performers(): Performers<CallTask, CallEvent> {
    const services = this.#services;
    const prepared = (): ReturnType<typeof prepare> => {
      this.#prepared ??= prepare(this.call, services);
      return this.#prepared;
    };
    return {
      "judge.ahead": () => {
        this.#held = holdCase(required(this.#ahead), services, this.#signal);
      },
      "check.grounds": async () => {
        // A fault shows when the call is judged afresh.
        const unchanged = await prepared()
          .then(required(this.#held).restsOnSame)
          .catch(() => false);
        return { type: "grounds.checked", unchanged };
      },
      "release.held": () => this.#judged(() => required(this.#held).release()),
      "drop.held": () => required(this.#held).drop(),
      judge: () => this.#judged(async () => judge(await prepared(), services, this.#signal)),
      "restore.values": () => this.#restoreValues(),
      "capture.files": async () => {
        const clearance = { ...this.#clearance, announced: this.#hadDialog };
        const capture = () => services.undo.use((recording) => recording.capture(this.call, clearance, this.#signal));
        return { type: "files.captured", ...(await this.#turnOf("undo", capture)) };
      },
      "recapture.files": async () => {
        await services.undo.ifLoaded((recording) => recording.recapture());
        return { type: "files.recaptured" };
      },
      "compare.files": async () => {
        await services.undo.ifLoaded((recording) => recording.compare());
        return { type: "files.compared" };
      },
    };
  }

  async #judged(decide: () => Promise<GateResult | undefined>): Promise<CallEvent> {
    const turn = await this.#turnOf("gate", async () => {
      const { stop, asked, clearance = {} } = (await decide()) ?? {};
      this.#clearance = clearance;
      return { stop, asked };
    });
    return { type: "call.judged", ...turn };
  }

  async #restoreValues(): Promise<CallEvent> {
    const { undo, host, scheduler } = this.#services;
    const turn = await this.#turnOf("placeholders", async () => {
      if (!mayTakeValues(this.call, this.#services)) return {};
      const { input, ...rest } = (await scheduler.submit(placeholders, this.call, { signal: this.#signal })) ?? {};
      if (input) {
        this.call = { ...this.call, input };
        this.#action = { type: "rewrite-input", input, by: "placeholders" };
      }
      return rest;
    });
    this.#changesFiles = !turn.stopped && undo.isLive && mayChangeFiles(this.call, host.place);
    return { type: "values.restored", ...turn, changesFiles: this.#changesFiles };
  }

  /** A module that fails stops the call if it is a guard. */
  async #turnOf(by: "gate" | "placeholders" | "undo", work: () => Promise<Turn>) {
    const { bus, engine } = this.#services;
    try {
      const { stop, asked = false } = await work();
      if (stop !== undefined) this.#action = { type: "block", reason: stop, by };
      this.#hadDialog ||= asked;
      return { stopped: stop !== undefined, asked };
    } catch (error) {
      bus.reportFault(error);
      const block = blockOnFault(by, this.call, engine.config);
      if (block) this.#action = { ...block, by };
      return { stopped: block !== undefined, asked: false };
    }
  }
}
