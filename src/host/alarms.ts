import type { Bus } from "../events/bus.ts";

/** Says once that the pool is failing, since each case on its own only shows as unjudged. */
export function reportWorkerFaults(bus: Bus): void {
  const stop = bus.on("step", ({ event }) => {
    if (event.type !== "failed" || (event.cause !== "worker" && event.cause !== "slow")) return;
    stop();
    const text = `a worker failed${event.detail ? ` (${event.detail})` : ""}. What cannot be redacted is not sent, and a live shield withholds it. The gate's local rules still apply.`;
    bus.publish("notice", { level: "warning", text });
  });
}
