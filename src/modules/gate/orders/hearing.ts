// What the gate learns from the session between calls.
import type { Bus } from "../../../events/bus.ts";
import { modeOf } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Services } from "../../services.ts";
import type { Handlers } from "../../stream.ts";
import { unreadToolsNotice } from "../other-tools.ts";
import { type Order, type StandingOrders, topicOf } from "./standing.ts";

/** The entry of Pi's session that lifts an order without a prompt. Its data is the order's topic. */
export const LIFTED: string = "jev-order-lifted";

/** The user is told what was understood, so that neither a misreading nor a lifted guard goes unseen. */
function tellOrders({ given, lifted, refused }: ReturnType<StandingOrders["hear"]>, bus: Bus): void {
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

export function followOrders({ engine, orders, host, notes, bus }: Services): Handlers {
  const isLive = (): boolean => modeOf(engine.config, "gate") === "live";
  return {
    // After a resume, a fork or a move in the tree, the orders are read again.
    "branch.moved"({ entries }) {
      orders.clear();
      for (const entry of entries) {
        if (entry.kind === "user") orders.hear(entry.texts.join("\n"));
        if (entry.kind === "custom" && entry.customType === LIFTED) orders.lift(String(entry.data));
      }
    },
    prompt({ text }) {
      const heard = orders.hear(text);
      if (isLive() && engine.config.modules.gate.promptOrders) tellOrders(heard, bus);
    },
    "order.lifted": ({ topic }) => orders.lift(topic),
    "tools.offered"({ tools }) {
      const text = isLive() ? unreadToolsNotice(tools, engine.config.modules.gate, host) : undefined;
      if (text && notes.swap("unread-tools", text) !== text) bus.publish("notice", { level: "info", text });
    },
  };
}
