import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { visible } from "../src/events/text.ts";
import { accessOf, commandOf, writtenPathOf } from "../src/host/calls.ts";
import type { Confirmation, Host, ToolCall, UserReply } from "../src/host/host.ts";
import { promptInTerminal } from "./terminal-dialog.ts";

type Choice = "allow" | "allow-rule" | "always" | "deny" | "explain";

/** RPC clients answer with these words, so they never change. */
const LABELS: Readonly<Record<Choice, string>> = {
  allow: "Allow once",
  "allow-rule": "Allow this rule for the session",
  always: "Always in this project",
  deny: "Deny",
  explain: "Deny with a message to the agent",
};

interface Waiting {
  signal: AbortSignal | undefined;
  timeout?: number;
}

function whatItDoes(call: ToolCall): string {
  if (accessOf(call)) return writtenPathOf(call) ?? ".";
  return commandOf(call) ?? JSON.stringify(call.input, null, 1);
}

function chooseInTerminal(
  ctx: ExtensionContext,
  asked: Confirmation,
  { signal }: Waiting,
): Promise<Choice | undefined> {
  const { question, call, concern, covers } = asked;
  const option = (value: Choice, allows = false, label = LABELS[value]) => ({ label, value, allows });
  // Both ends deny, so an arrow key that is held down allows nothing.
  const options = [option("deny"), option("allow", true)];
  if (covers) options.push(option("allow-rule", true, `Allow for the session: ${visible(covers)}`));
  if (asked.mayRemember) options.push(option("always", true));
  options.push(option("explain"));
  const title = `pi-jev: ${visible(question)}`;
  return promptInTerminal(ctx, { title, body: visible(whatItDoes(call)), note: visible(concern), options }, signal);
}

async function chooseOverRpc(
  ctx: ExtensionContext,
  asked: Confirmation,
  waiting: Waiting,
): Promise<Choice | undefined> {
  const { question, call, concern, covers } = asked;
  const paragraphs = [`pi-jev: ${question}`, `  ${whatItDoes(call).replaceAll("\n", "\n  ")}`, concern];
  if (covers) paragraphs.push(`"For the session" covers ${covers}.`);
  if (asked.mayRemember) paragraphs.push(`"Always" covers this same call, until a script that it runs changes.`);
  // A client may answer by position, so each order is the one that clients know.
  const choices: Choice[] = covers ? ["allow", "allow-rule", "deny", "explain"] : ["deny", "allow", "explain"];
  if (asked.mayRemember) choices.push("always");
  const labels = choices.map((choice) => LABELS[choice]);
  // `confirm` cannot tell No from Escape, and only a real choice is a label.
  const answer = await ctx.ui.select(visible(paragraphs.join("\n\n")), labels, waiting);
  return choices.find((choice) => LABELS[choice] === answer);
}

async function ask(ctx: ExtensionContext, asked: Confirmation, waiting: Waiting): Promise<UserReply> {
  const choose = ctx.mode === "tui" ? chooseInTerminal : chooseOverRpc;
  const choice = !waiting.signal?.aborted && (await choose(ctx, asked, waiting));
  if (!choice) return { choice: "dismissed" };
  if (choice === "always") return { choice: "allow", always: true };
  if (choice !== "explain") return { choice };
  return { choice: "deny", message: await ctx.ui.input("What should the agent know?", "", waiting) };
}

/** Our dialogs, one at a time, since nested calls arrive together. `timeoutMs` holds for an RPC client, and 0 is none. */
export function dialogs(ctx: ExtensionContext, timeoutMs: () => number): NonNullable<Host["confirm"]> {
  const inTurn = pLimit(1);
  return (confirmation, signal) => {
    const timeout = ctx.mode === "tui" ? 0 : timeoutMs();
    return inTurn(() => ask(ctx, confirmation, { signal, ...(timeout > 0 && { timeout }) }));
  };
}
