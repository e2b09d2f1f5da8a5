// Brings the user's prompts to the gate's standing orders.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Order, topicOf } from "../src/modules/gate/orders/standing.ts";
import type { Runtime } from "../src/modules/runtime.ts";
import { modeOf } from "../src/policy/config.ts";
import { LIMITS } from "../src/policy/limits.ts";
import { textOf } from "./messages.ts";

const LIFTED = "jev-order-lifted";

/** Reads the orders again from the branch, after a resume, a fork or a move in the tree. */
export function recallOrders({ gate: { orders } }: Runtime, ctx: ExtensionContext): void {
  orders.clear();
  for (const entry of ctx.sessionManager.getBranch()) {
    if (entry.type === "message" && entry.message.role === "user") orders.hear(textOf(entry.message.content));
    if (entry.type === "custom" && entry.customType === LIFTED) orders.lift(String(entry.data));
  }
}

/** The user is told what was understood, so that neither a misreading nor a lifted guard goes unseen. */
export function hearPrompt({ gate, config, bus }: Runtime, prompt: string): void {
  const { given, lifted, refused } = gate.orders.hear(prompt);
  if (modeOf(config, "gate") !== "live" || !config.modules.gate.promptOrders) return;
  const acts = (orders: Order[]): string => orders.map(topicOf).join(" or ");
  const say = (text: string): void => bus.publish("notice", { level: "info", text });
  const news = [
    ...(lifted.length > 0 ? [`your order not to ${acts(lifted)} is lifted.`] : []),
    ...(given.length > 0 ? [`the agent must ask before it can ${acts(given)}. /jev rules lists your orders.`] : []),
  ];
  if (news.length > 0) say(news.join(" From now on, "));
  if (refused > 0) {
    const text = `only ${LIMITS.standingOrders} orders can stand, so ${refused} of this prompt's do not. Use /jev protect.`;
    bus.publish("notice", { level: "warning", text });
  }
}

/** Lifts an order without a prompt, also for a later run of this session. */
export function liftOrder(pi: ExtensionAPI, { gate }: Runtime, order: Order): void {
  gate.orders.lift(topicOf(order));
  pi.appendEntry(LIFTED, topicOf(order));
}
