import { findEffect } from "../../src/events/effects.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import type { Session } from "../session.ts";

type Keeper = typeof import("../../src/reports/labels/keep.ts");

/** Kept, because two imports of one module that overlap break under Pi's loader. */
let keeper: Promise<Keeper> | undefined;

export function loadKeeper(): Promise<Keeper> {
  keeper ??= import("../../src/reports/labels/keep.ts");
  return keeper;
}

function inBackground({ scheduler, bus }: Runtime, work: (keeper: Keeper) => unknown): void {
  const kept = loadKeeper().then(work);
  const warn = ({ code, message }: NodeJS.ErrnoException): void =>
    bus.warn(`a label could not be kept beyond the log (${code ?? message}).`);
  void scheduler.watch(kept.catch(warn));
}

/** Every choice in a dialog and every release is a label. The log has it already: this keeps it past the log's retention. */
export function keepLabels(_: unknown, { runtime }: Session): void {
  runtime.bus.on("decided", (decision) => {
    if (findEffect(decision.steps.at(-1)?.effects ?? [], "label"))
      inBackground(runtime, ({ keepChoice }) => keepChoice(decision, runtime));
  });
  runtime.bus.on("step", ({ event, at }) => {
    if (event.type === "output.released")
      inBackground(runtime, ({ keepRelease }) => keepRelease(event.toolCallId, at, runtime));
  });
}
