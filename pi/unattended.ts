// What a run with no UI says and does when something is stopped.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Runtime } from "../src/modules/runtime.ts";
import { isStop, stopLine } from "../src/modules/stops.ts";
import type { SessionEvent } from "../src/modules/stream.ts";
import type { Config } from "../src/policy/config.ts";
import { notify } from "./display.ts";

/** The run goes on. Pi keeps this code when it ends, unless it has failed and has one of its own. */
function failJob(ctx: ExtensionContext, { unattended }: Config): void {
  if (unattended.exitCode > 0 && !ctx.hasUI) process.exitCode = unattended.exitCode;
}

function whatWasStopped(event: SessionEvent | undefined): string {
  if (event?.type === "call.proposed") return `stopped a ${event.call.tool} call`;
  return event?.type === "call.answered"
    ? `withheld the output of a ${event.result.call.tool} call`
    : "withheld content";
}

/** For a hook that failed closed, and so has no decision to report. */
export function reportFailedGuard(ctx: ExtensionContext, config: Config, event?: SessionEvent): void {
  if (ctx.hasUI) return;
  notify(ctx, { level: "warning", text: `${whatWasStopped(event)}: internal error`.replace(/\s+/g, " ") });
  failJob(ctx, config);
}

export function reportStops(ctx: ExtensionContext, runtime: Runtime): void {
  if (ctx.hasUI) return;
  runtime.bus.on("decided", (decision) => {
    if (!isStop(decision.verdict)) return;
    notify(ctx, { level: "warning", text: stopLine(decision) });
    failJob(ctx, runtime.config);
  });
}
