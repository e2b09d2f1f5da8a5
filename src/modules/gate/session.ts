// What the gate learns from the session between calls.
import { modeOf } from "../../policy/config.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { recallOrders, tellOrders } from "./orders/hearing.ts";
import { unreadToolsNotice } from "./other-tools.ts";

export function followOrders({ engine, orders, host, notes, bus }: Services): Handlers {
  const isLive = (): boolean => modeOf(engine.config, "gate") === "live";
  return {
    "branch.moved": ({ entries }) => recallOrders(orders, entries),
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
