import type { EventOf } from "../events/events.ts";
import type { ToolName } from "../events/modules.ts";
import { accessOf, asRead, BASH, does, isShell, linesAsked, pathOf } from "../host/calls.ts";
import type { ToolCall } from "../host/host.ts";
import { realFile } from "../host/ledger.ts";
import { readCall } from "../host/reading.ts";
import type { Runtime } from "../modules/runtime.ts";
import { actionOf, type Handlers } from "../modules/stream.ts";
import { effectsOf } from "../shell/effects.ts";
import { countLines } from "../workers/pieces.ts";

type How = EventOf<"tool.missed">["how"];

/** What the agent has done since it last stopped. */
const newRun = () => ({
  used: new Set<string>(),
  read: new Set<string>(),
  searches: 0,
  largeSearches: 0,
  edited: false,
});

/** Watches the agent's own calls for moments at which a tool would have served. A chance is open until the run ends. */
export class Chances {
  readonly #runtime: Runtime;
  readonly #consulted = new Set<string>();
  #run = newRun();

  readonly handlers: Handlers = {
    "call.answered": ({ result }, _, earlier) => {
      const { replacement = { parts: result } } = actionOf(earlier, "replace-output") ?? {};
      if (result.isError || "withheld" in replacement || this.#runtime.toolUse.offered.length === 0) return undefined;
      const text = this.#note(result.call, replacement.parts.texts.join("\n"));
      return text === undefined ? undefined : { type: "add-hint", text };
    },
    "run.settled": () => this.#close(),
  };

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    runtime.bus.on("decided", ({ opening, verdict }) => {
      const stopped = "runs" in verdict && verdict.live && !verdict.runs && !verdict.dropped;
      if (opening.type !== "call.seen" || opening.tool !== BASH || !stopped) return;
      if (!this.#consulted.has(opening.inputHash)) this.#miss("jev_gate", "stopped-call");
    });
  }

  /** Notes a call that succeeded, and gives the hint to add to its result, if there is one. */
  #note(call: ToolCall, text: string): string | undefined {
    const { config, host, secrets, toolUse } = this.#runtime;
    const run = this.#run;
    run.used.add(call.tool);
    if (call.tool === "jev_triage") run.largeSearches = 0;
    if (call.tool === "jev_verify") run.edited = false;
    if (call.tool === "jev_gate") this.#consulted.add(secrets.hash({ command: call.input.action }));
    if (accessOf(call) === "write") run.edited = true;
    this.#noteDropped(call);
    // A script reads what a nested call gives, at no cost in context.
    if (call.parentId !== undefined) return undefined;

    if (does(call, "show")) {
      run.read.add(pathOf(call, host.place) as string);
      const part = linesAsked(call).first > 1 || Number.isFinite(linesAsked(call).last);
      if (!part && countLines(text) >= config.tools.misses.readLines) this.#miss("read_relevant", "large-read");
    }
    if (!does(call, "search", "locate") && !readCall(call, host.place)?.traits.searches) return undefined;
    run.searches++;
    const hits = text.split("\n").filter((line) => !/^(--|\[.*\])?$/.test(line.trim())).length;
    if (hits < config.tools.hintHits) return undefined;
    run.largeSearches++;
    if (!config.tools.hint || !toolUse.offered.includes("jev_triage")) return undefined;
    return `[pi-jev: ${hits} hits. jev_triage with your goal and this pattern keeps the few files that matter.]`;
  }

  /** The agent has stopped, so the chances that are still open were missed. */
  #close(): void {
    const { reads, searches } = this.#runtime.config.tools.misses;
    const run = this.#run;
    this.#run = newRun();
    for (let n = 0; n < run.largeSearches; n++) this.#miss("jev_triage", "large-search");
    if (run.edited) this.#miss("jev_verify", "unverified-edit");
    if (run.read.size >= reads && !run.used.has("jev_ask")) this.#miss("jev_ask", "many-reads");
    if (run.searches >= searches && !run.used.has("find_code")) this.#miss("find_code", "many-searches");
  }

  #noteDropped(call: ToolCall): void {
    const { host, secrets, toolUse } = this.#runtime;
    if (toolUse.dropped.size === 0) return;
    const reading = readCall(call, host.place);
    const runs = reading && !reading.traits.searches && isShell(call) ? reading.runs : [];
    const viewed = effectsOf(runs, "read").map(({ path }) => path);
    const reads = does(asRead(call), "show");
    for (const path of (reads ? [pathOf(asRead(call), host.place) as string] : viewed).map(realFile))
      if (toolUse.dropped.delete(path)) this.#miss("jev_triage", "dropped-file", secrets.hash(path));
  }

  #miss(tool: ToolName, how: How, file?: string): void {
    const { toolUse } = this.#runtime;
    if (toolUse.offered.includes(tool)) toolUse.record({ type: "tool.missed", tool, how, ...(file && { file }) });
  }
}
