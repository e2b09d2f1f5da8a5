import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { visible } from "../src/events/text.ts";
import { accessOf, commandOf, writtenPathOf } from "../src/host/calls.ts";
import type { Confirmation, Host, ToolCall, UserReply } from "../src/host/host.ts";
import { type Prompt, promptInTerminal } from "./terminal-dialog.ts";

type Choice = UserReply["choice"] | "explain" | "always";

const ALLOW = "Allow once";
const ALLOW_RULE = "Allow this rule for the session";
const ALWAYS = "Always in this project";
const DENY = "Deny";
const EXPLAIN = "Deny with a message to the agent";

/** RPC clients answer with these words, so they never change. */
const RPC_ANSWERS = new Map<string | undefined, Choice>([
  [ALLOW, "allow"],
  [ALLOW_RULE, "allow-rule"],
  [ALWAYS, "always"],
  [DENY, "deny"],
  [EXPLAIN, "explain"],
]);

interface Waiting {
  signal: AbortSignal | undefined;
  timeout?: number;
}

function whatItDoes(call: ToolCall): string {
  return commandOf(call) ?? (accessOf(call) ? (writtenPathOf(call) ?? ".") : JSON.stringify(call.input, null, 1));
}

async function chooseInTerminal(ctx: ExtensionContext, asked: Confirmation, { signal }: Waiting): Promise<Choice> {
  const { question, call, concern, covers } = asked;
  const allowing: [string, Choice][] = [[ALLOW, "allow"]];
  if (covers) allowing.push([`Allow for the session: ${visible(covers)}`, "allow-rule"]);
  if (asked.mayRemember) allowing.push([ALWAYS, "always"]);
  // Both ends deny, so an arrow key that is held down allows nothing.
  const options: Prompt<Choice>["options"] = [
    { label: DENY, value: "deny" },
    ...allowing.map(([label, value]) => ({ label, value, allows: true })),
    { label: EXPLAIN, value: "explain" },
  ];
  const title = `pi-jev: ${visible(question)}`;
  const prompt = { title, body: visible(whatItDoes(call)), note: visible(concern), options };
  return (await promptInTerminal(ctx, prompt, signal)) ?? "dismissed";
}

async function chooseOverRpc(ctx: ExtensionContext, asked: Confirmation, waiting: Waiting): Promise<Choice> {
  const { question, call, concern, covers } = asked;
  const paragraphs = [`pi-jev: ${question}`, `  ${whatItDoes(call).replaceAll("\n", "\n  ")}`, concern];
  if (covers) paragraphs.push(`"For the session" covers ${covers}.`);
  if (asked.mayRemember) paragraphs.push(`"Always" covers this same call, until a script that it runs changes.`);
  // A client may answer by position, so each order is the one that clients know.
  const options = covers ? [ALLOW, ALLOW_RULE, DENY, EXPLAIN] : [DENY, ALLOW, EXPLAIN];
  if (asked.mayRemember) options.push(ALWAYS);
  // `confirm` cannot tell No from Escape, and only a real choice is a label.
  const answer = await ctx.ui.select(visible(paragraphs.join("\n\n")), options, waiting);
  return RPC_ANSWERS.get(options.find((option) => option === answer)) ?? "dismissed";
}

async function ask(ctx: ExtensionContext, asked: Confirmation, waiting: Waiting): Promise<UserReply> {
  if (waiting.signal?.aborted) return { choice: "dismissed" };
  const choice = await (ctx.mode === "tui" ? chooseInTerminal : chooseOverRpc)(ctx, asked, waiting);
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
