// When work is done, and not how long it takes: that is in bench/.
import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { pause } from "../support/scripted-model.ts";
import { bash, only, world } from "../support/world.ts";

const LIVE_GATE = only({ gate: { shadow: false, allowBlock: true, thresholds: { blockUnverifiedCode: 0.8 } } });
const marking = (file: string) => bash(`frobnicate '{"a": "}\\\\"}' 2>/dev/null; touch ${file}`);

test("a call is judged while the reply still streams, and once", async () => {
  const w = await world({ config: LIVE_GATE, provider: true });
  w.standIn.answers = ({ command }) => (command.endsWith("b") ? { needs_approval: 0.95 } : {});
  const asked = (count: number) => pause(() => vi.waitUntil(() => w.standIn.requests.length === count, 30_000));
  await w.print("Do it.", [marking("a"), asked(1), marking("b"), asked(2), "That is all."]);
  expect(["a", "b"].map(w.has)).toEqual([true, false]);
  expect(w.standIn.requests).toHaveLength(2);
});

test("a call whose reply is aborted opens no dialog, and its case is closed", async () => {
  const w = await world({ config: LIVE_GATE, provider: true });
  w.standIn.answers = { needs_approval: 0.9 };
  const pi = w.pi();
  const prompted = pi.ask("Do it.", [marking("a"), pause(() => once(w.model.server, "close"))]);
  await vi.waitUntil(() => w.steps().some(({ event }) => event.type === "answered"), 30_000);
  await pi.send("abort");
  await prompted;
  expect(pi.dialogs).toEqual([]);
  expect(w.has("a")).toBe(false);
  expect(w.verdicts("gate")).toMatchObject([{ dropped: true }]);
});

test("in shadow the gate reads a script before the call changes it, though its case waits for the turn", async () => {
  const w = await world({
    config: only({ gate: {} }),
    files: { "once.sh": "sleep 0.5\ngit stash clear\nrm once.sh\n" },
  });
  await w.print("Do it.", bash("sh once.sh"));
  expect(w.has("once.sh")).toBe(false);
  expect(w.verdicts("gate")).toMatchObject([{ live: false, outcome: "confirm", by: "local" }]);
});
