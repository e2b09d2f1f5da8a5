// What a run with no UI says and does when something is stopped.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Runtime } from "../src/modules/runtime.ts";
import { isStop, stopLine } from "../src/modules/stops.ts";
import type { Config } from "../src/policy/config.ts";
import { notify } from "./display.ts";

/** The run goes on. Pi keeps this code when it ends, unless it has failed and has one of its own. */
function failJob(ctx: ExtensionContext, { unattended }: Config): void {
  if (unattended.exitCode > 0 && !ctx.hasUI) process.exitCode = unattended.exitCode;
}

/** For a hook that failed closed, and so has no decision to report. */
export function reportFailedGuard(ctx: ExtensionContext, config: Config, event: unknown): void {
  if (ctx.hasUI) return;
  const { type, toolName } = event as { type: string; toolName?: string };
  const verb = type === "tool_call" ? "stopped" : "withheld the output of";
  const what = toolName === undefined ? "withheld content" : `${verb} a ${toolName} call`;
  notify(ctx, { level: "warning", text: `${what}: internal error`.replace(/\s+/g, " ") });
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
