// Brings the user's prompts to the gate's standing orders.
import type { Bus } from "../../../events/bus.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { SessionEntry } from "../../../store/session-entries.ts";
import { type Order, type StandingOrders, topicOf } from "./standing.ts";

/** The entry of Pi's session that lifts an order without a prompt. Its data is the order's topic. */
export const LIFTED: string = "jev-order-lifted";

/** Reads the orders again from a branch, after a resume, a fork or a move in the tree. */
export function recallOrders(orders: StandingOrders, entries: readonly SessionEntry[]): void {
  orders.clear();
  for (const entry of entries) {
    if (entry.kind === "user") orders.hear(entry.texts.join("\n"));
    if (entry.kind === "custom" && entry.customType === LIFTED) orders.lift(String(entry.data));
  }
}

/** The user is told what was understood, so that neither a misreading nor a lifted guard goes unseen. */
export function tellOrders({ given, lifted, refused }: ReturnType<StandingOrders["hear"]>, bus: Bus): void {
  const acts = (orders: Order[]): string => orders.map(topicOf).join(" or ");
  const news = [
    ...(lifted.length > 0 ? [`your order not to ${acts(lifted)} is lifted.`] : []),
    ...(given.length > 0 ? [`the agent must ask before it can ${acts(given)}. /jev rules lists your orders.`] : []),
  ];
  if (news.length > 0) bus.publish("notice", { level: "info", text: news.join(" From now on, ") });
  if (refused > 0) {
    const text = `only ${LIMITS.standingOrders} orders can stand, so ${refused} of this prompt's do not. Use /jev protect.`;
    bus.publish("notice", { level: "warning", text });
  }
}
