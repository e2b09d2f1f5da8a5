import type { ExtensionToolContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import type { ToolName } from "../../src/events/modules.ts";
import { BASH } from "../../src/host/calls.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { runTool } from "../../src/tools/index.ts";
import type { CommandOutput } from "../../src/tools/job.ts";
import { piUsage } from "../entries.ts";
import { textOf } from "../messages.ts";

type Execute = ToolDefinition["execute"];

const BashResult = v.object({ output: v.string(), exit_code: v.number(), truncated: v.optional(v.boolean(), false) });

/** As a nested call of Pi's own `bash`, it meets the gate, the shield and every other extension's guard. */
async function runCommand(ctx: ExtensionToolContext, command: string): Promise<CommandOutput | string> {
  if (!ctx.tools.some(({ name }) => name === BASH)) return "The bash tool is not active.";
  const { result } = await ctx.executeTool(BASH, { command, timeout: LIMITS.toolCommandMs / 1000 });
  const ran = v.safeParse(BashResult, result.structuredContent);
  if (ran.success)
    return { output: ran.output.output, exitCode: ran.output.exit_code, truncated: ran.output.truncated };
  const text = textOf(result.content).trim();
  // After a timeout the text starts with the output so far, which must stay out of the model's context.
  return /^\[?pi-jev (stopped|withheld)/.test(text)
    ? text
    : text.slice(text.lastIndexOf("\n") + 1).slice(0, LIMITS.argumentChars);
}

export async function execute(
  runtime: Runtime,
  tool: ToolName,
  ...[toolCallId, input, signal, onUpdate, ctx]: Parameters<Execute>
): ReturnType<Execute> {
  let shownAt = Number.NEGATIVE_INFINITY;
  const progress = (done: number, total: number): void => {
    if (performance.now() - shownAt < LIMITS.toolProgressMs) return;
    shownAt = performance.now();
    onUpdate?.({ content: [{ type: "text", text: `${done} of ${total} judged` }], details: {} });
  };
  const caller = { toolCallId, signal, progress, run: (command: string) => runCommand(ctx, command) };
  const outcome = await runTool(runtime, tool, input, caller);
  const { headline, lines, footer, data, isError, usage, costUsd } = outcome;
  return {
    content: [{ type: "text", text: [headline, ...lines, footer].join("\n") }],
    details: { usage: data.usage, redacted: data.redacted },
    // A script's call of a failed tool must throw, not resolve to something that looks like an answer.
    ...(!isError && { structuredContent: JSON.parse(JSON.stringify(data)) }),
    usage: piUsage(usage, costUsd),
    isError,
  };
}
