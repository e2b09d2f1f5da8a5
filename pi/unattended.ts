// What a run with no UI says and does when something is stopped, or something of the user's is removed.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { counted } from "../src/events/text.ts";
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

/** Each stop is told as it happens. When the run ends, an account sums them up, with what was taken of the user's. */
export function reportUnattended(ctx: ExtensionContext, runtime: Runtime): void {
  if (ctx.hasUI) return;
  const stopped: string[] = [];
  runtime.bus.on("decided", (decision) => {
    const { verdict } = decision;
    if (!isStop(verdict)) return;
    if (verdict.outcome !== "withhold") stopped.push(verdict.row);
    notify(ctx, { level: "warning", text: stopLine(decision) });
    failJob(ctx, runtime.config);
  });

  async function giveAccount(): Promise<void> {
    const rules = stopped.splice(0);
    const counts = [...Map.groupBy(rules, (rule) => rule)].map(([rule, { length }]) => `${rule} (${length})`);
    const lines = rules.length > 0 ? [`  Stopped ${counted(rules.length, "call")}: ${counts.join(", ")}`] : [];
    await runtime.undo.ifLoaded(async (recording) => {
      await recording.concluded;
      lines.push(...recording.notices.takeAccount());
    });
    if (lines.length > 0) notify(ctx, { level: "warning", text: ["this run had nobody to ask.", ...lines].join("\n") });
  }
  runtime.stream.subscribe("account", { "run.settled": giveAccount, "session.closing": giveAccount });
}
