// The stand-in, in a process of its own so that its work does not count as ours.
import { fork } from "node:child_process";
import { once } from "node:events";
import { startStandIn } from "../../test/support/stand-in.ts";

export const ROUND_TRIP_MS = 300;

/** What a request takes where the provider serves one at a time. */
export const SERIAL_MS = 100;

/** A state with this word in it gets no answer. */
export const HANG = "neveranswered";

export async function startProvider({ serial = false } = {}) {
  const child = fork(import.meta.filename, ["--serve", String(serial)]);
  const [{ url, key }] = await once(child, "message");
  return { env: { TYPESAFE_BASE_URL: url, PI_JEV_BASE_URL: url, TYPESAFE_API_KEY: key }, stop: () => child.kill() };
}

/** A wait that needs the classifier and is shorter than a round trip measured something else. */
export function requireRoundTrip(what: string, waitMs: number): void {
  if (waitMs < 0.9 * ROUND_TRIP_MS)
    throw new Error(`${what} took ${waitMs.toFixed(1)} ms: the stand-in was not asked.`);
}

if (process.argv[2] === "--serve") {
  const standIn = await startStandIn();
  standIn.serial = process.argv[3] === "true";
  standIn.delayMs = standIn.serial ? SERIAL_MS : ROUND_TRIP_MS;
  standIn.fault = (state) => (JSON.stringify(state).includes(HANG) ? "silence" : undefined);
  process.on("disconnect", () => process.exit()).send({ url: standIn.url, key: standIn.key });
}
