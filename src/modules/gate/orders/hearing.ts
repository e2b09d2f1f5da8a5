// What the gate learns from the session between calls.
import { modeOf } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Services } from "../../services.ts";
import type { Handlers } from "../../stream.ts";
import { unreadToolsNotice } from "../other-tools.ts";
import { type Order, topicOf } from "./standing.ts";

/** The entry of Pi's session that lifts an order without a prompt. Its data is the order's topic. */
export const LIFTED: string = "jev-order-lifted";

const acts = (orders: Order[]): string => orders.map(topicOf).join(" or ");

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
      const { given, lifted, refused } = orders.hear(text);
      if (!isLive() || !engine.config.modules.gate.promptOrders) return;
      // The user is told what was understood, so that neither a misreading nor a lifted guard goes unseen.
      const news: string[] = [];
      if (lifted.length > 0) news.push(`your order not to ${acts(lifted)} is lifted.`);
      if (given.length > 0) news.push(`the agent must ask before it can ${acts(given)}. /jev rules lists your orders.`);
      if (news.length > 0) bus.publish("notice", { level: "info", text: news.join(" From now on, ") });
      const warning = `only ${LIMITS.standingOrders} orders can stand, so ${refused} of this prompt's do not. Use /jev protect.`;
      if (refused > 0) bus.publish("notice", { level: "warning", text: warning });
    },
    "order.lifted": ({ topic }) => orders.lift(topic),
    "tools.offered"({ tools }) {
      const text = isLive() ? unreadToolsNotice(tools, engine.config.modules.gate, host) : undefined;
      if (text && notes.swap("unread-tools", text) !== text) bus.publish("notice", { level: "info", text });
    },
  };
}
