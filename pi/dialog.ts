import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { visible } from "../src/reports/text.ts";
import { accessOf, commandOf } from "../src/runtime/calls.ts";
import type { Confirmation, ToolCall, UserReply } from "../src/runtime/host.ts";

const ALLOW = "Allow once";
const ALLOW_RULE = "Allow this rule for the session";
const DENY = "Deny";
const EXPLAIN = "Deny with a message to the agent";
const MORE = "Show the rest";
const AGAIN = "Show it again from the start";

/** What the dialog's frame and choices take, with Pi's footer and a little of the transcript. */
const FRAME = { rows: 19, columns: 6 };
const LEAST_ROWS = 3;

function whatItDoes(call: ToolCall): string {
  return commandOf(call) ?? (accessOf(call) ? String(call.input.path ?? ".") : JSON.stringify(call.input, null, 1));
}

/** Pi cuts off a dialog that is taller than the terminal, so a long command is shown a screen at a time. */
function pagesOf(text: string, concern: string, { mode }: ExtensionContext): string[][] {
  if (mode !== "tui") return [text.split("\n")];
  const { columns = 80, rows = 24 } = process.stdout;
  const wrapped = (each: string): string[] => wrapTextWithAnsi(each, Math.max(FRAME.columns, columns - FRAME.columns));
  // Where a line really ends decides what a comment or a quote covers.
  const lines = text.split("\n").flatMap((line) => wrapped(line).map((part, at) => (at > 0 ? `↪ ${part}` : part)));
  const size = Math.max(LEAST_ROWS, rows - FRAME.rows - wrapped(concern).length);
  return Array.from({ length: Math.ceil(lines.length / size) }, (_, page) =>
    lines.slice(page * size, (page + 1) * size),
  );
}

async function choose(
  ctx: ExtensionContext,
  { call, concern }: Confirmation,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const pages = pagesOf(visible(whatItDoes(call)), visible(concern), ctx);
  for (let page = 0; ; page = (page + 1) % pages.length) {
    const position = pages.length > 1 ? ` (page ${page + 1} of ${pages.length})` : "";
    const body = (pages[page] ?? []).map((line) => `  ${line}`).join("\n");
    const title = `pi-jev: run this ${visible(call.tool)} call?${position}\n\n${body}\n\n${visible(concern)}`;
    // Nothing can be allowed before all of it has been on the screen, and Enter held down only goes round.
    const offered = page < pages.length - 1 ? [MORE] : [...(page > 0 ? [AGAIN] : []), ALLOW, ALLOW_RULE];
    // `confirm` cannot tell No from Escape, and only a real choice is a label.
    const choice = await ctx.ui.select(title, [...offered, DENY, EXPLAIN], { signal });
    if (choice !== MORE && choice !== AGAIN) return choice;
  }
}

async function ask(ctx: ExtensionContext, confirmation: Confirmation, signal?: AbortSignal): Promise<UserReply> {
  if (signal?.aborted) return { choice: "dismissed" };
  const choice = await choose(ctx, confirmation, signal);
  if (choice === ALLOW) return { choice: "allow" };
  if (choice === ALLOW_RULE) return { choice: "allow-rule" };
  if (choice === EXPLAIN)
    return { choice: "deny", message: await ctx.ui.input("What should the agent know?", "", { signal }) };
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
