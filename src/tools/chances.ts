import type { EventOf } from "../events/events.ts";
import type { ToolName } from "../events/modules.ts";
import { accessOf, asRead, BASH, does, isShell, linesAsked, pathOf } from "../host/calls.ts";
import type { ToolCall } from "../host/host.ts";
import { realFile } from "../host/ledger.ts";
import { readCall } from "../host/reading.ts";
import type { Runtime } from "../modules/runtime.ts";
import { type Action, actionOf, type Handlers } from "../modules/stream.ts";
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
export function watchChances({ engine, bus, host, secrets, toolUse }: Runtime): Handlers {
  const { place } = host;
  const consulted = new Set<string>();
  let run = newRun();

  function miss(tool: ToolName, how: How, file?: string): void {
    if (toolUse.offered.includes(tool)) toolUse.record({ type: "tool.missed", tool, how, ...(file && { file }) });
  }

  function filesReadBy(call: ToolCall): string[] {
    if (does(asRead(call), "show")) return [pathOf(asRead(call), place) as string];
    const reading = isShell(call) ? readCall(call, place) : undefined;
    if (!reading || reading.traits.searches) return [];
    return effectsOf(reading.runs, "read").map(({ path }) => path);
  }

  /** Notes a call that succeeded, and gives the hint to add to its result, if there is one. */
  function note(call: ToolCall, output: string): Action | undefined {
    const { misses, hint, hintHits } = engine.config.tools;
    run.used.add(call.tool);
    if (call.tool === "jev_triage") run.largeSearches = 0;
    if (call.tool === "jev_verify") run.edited = false;
    if (call.tool === "jev_gate") consulted.add(secrets.hash({ command: call.input.action }));
    if (accessOf(call) === "write") run.edited = true;
    const read = toolUse.dropped.size > 0 ? filesReadBy(call).map(realFile) : [];
    for (const path of read) if (toolUse.dropped.delete(path)) miss("jev_triage", "dropped-file", secrets.hash(path));
    // A script reads what a nested call gives, at no cost in context.
    if (call.parentId !== undefined) return undefined;

    if (does(call, "show")) {
      run.read.add(pathOf(call, place) as string);
      const { first, last } = linesAsked(call);
      const isPart = first > 1 || Number.isFinite(last);
      if (!isPart && countLines(output) >= misses.readLines) miss("read_relevant", "large-read");
    }
    if (!does(call, "search", "locate") && !readCall(call, place)?.traits.searches) return undefined;
    run.searches++;
    const hits = output.split("\n").filter((line) => !/^(--|\[.*\])?$/.test(line.trim())).length;
    if (hits < hintHits) return undefined;
    run.largeSearches++;
    const text = `[pi-jev: ${hits} hits. jev_triage with your goal and this pattern keeps the few files that matter.]`;
    return hint && toolUse.offered.includes("jev_triage") ? { type: "add-hint", text } : undefined;
  }

  bus.on("decided", ({ opening, verdict }) => {
    const stopped = "runs" in verdict && verdict.live && !verdict.runs && !verdict.dropped;
    if (opening.type !== "call.seen" || opening.tool !== BASH || !stopped) return;
    if (!consulted.has(opening.inputHash)) miss("jev_gate", "stopped-call");
  });
  return {
    "call.answered"({ result }, _, earlier) {
      const { replacement = { parts: result } } = actionOf(earlier, "replace-output") ?? {};
      if (result.isError || "withheld" in replacement || toolUse.offered.length === 0) return undefined;
      return note(result.call, replacement.parts.texts.join("\n"));
    },
    // The agent has stopped, so the chances that are still open were missed.
    "run.settled"() {
      const { reads, searches } = engine.config.tools.misses;
      for (let n = 0; n < run.largeSearches; n++) miss("jev_triage", "large-search");
      if (run.edited) miss("jev_verify", "unverified-edit");
      if (run.read.size >= reads && !run.used.has("jev_ask")) miss("jev_ask", "many-reads");
      if (run.searches >= searches && !run.used.has("find_code")) miss("find_code", "many-searches");
      run = newRun();
    },
  };
}
