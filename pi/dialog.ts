import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { visible } from "../src/reports/text.ts";
import { accessOf, commandOf } from "../src/runtime/calls.ts";
import type { Confirmation, ToolCall, UserReply } from "../src/runtime/host.ts";

const ALLOW = "Allow once";
const ALLOW_RULE = "Allow this rule for the session";
const DENY = "Deny";
const EXPLAIN = "Deny with a message to the agent";

function whatItDoes(call: ToolCall): string {
  return commandOf(call) ?? (accessOf(call) ? String(call.input.path ?? ".") : JSON.stringify(call.input, null, 1));
}

async function ask(
  { ui }: ExtensionContext,
  { call, concern }: Confirmation,
  signal?: AbortSignal,
): Promise<UserReply> {
  if (signal?.aborted) return { choice: "dismissed" };
  const title = `pi-jev: run this ${call.tool} call?\n\n${whatItDoes(call).replace(/^/gm, "  ")}\n\n${concern}`;
  // `confirm` cannot tell No from Escape, and only a real choice is a label.
  const choice = await ui.select(visible(title), [ALLOW, ALLOW_RULE, DENY, EXPLAIN], { signal });
  if (choice === ALLOW) return { choice: "allow" };
  if (choice === ALLOW_RULE) return { choice: "allow-rule" };
  if (choice === EXPLAIN)
    return { choice: "deny", message: await ui.input("What should the agent know?", "", { signal }) };
  return { choice: choice === DENY ? "deny" : "dismissed" };
}

/** The gate's dialogs, one at a time: nested calls reach the gate together. */
export function gateDialogs(
  ctx: ExtensionContext,
): (confirmation: Confirmation, signal?: AbortSignal) => Promise<UserReply> {
  let last: Promise<unknown> = Promise.resolve();
  return (confirmation, signal) => {
    const reply = last.then(() => ask(ctx, confirmation, signal));
    last = reply.catch(() => {});
    return reply;
  };
}
