// The stand-in, in a process of its own so that its work does not count as ours.
import { fork } from "node:child_process";
import { once } from "node:events";
import { startStandIn } from "../../test/support/stand-in.ts";

export const ROUND_TRIP_MS = 300;

/** A state with this word in it gets no answer. */
export const HANG = "neveranswered";

export async function startProvider() {
  const child = fork(import.meta.filename, ["--serve"]);
  const [{ url, key }] = await once(child, "message");
  return { env: { TYPESAFE_BASE_URL: url, TYPESAFE_API_KEY: key }, stop: () => child.kill() };
}

if (process.argv[2] === "--serve") {
  const standIn = await startStandIn();
  standIn.delayMs = ROUND_TRIP_MS;
  standIn.fault = (state) => (JSON.stringify(state).includes(HANG) ? "silence" : undefined);
  process.on("disconnect", () => process.exit()).send({ url: standIn.url, key: standIn.key });
}
