import { expect, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { bash, only, world } from "../support/world.ts";

const FAULTS = [500, 401, "HTML 403", "non-JSON", "no answers", "empty answers", "probability of 7", "silence"];

/** One call for each fault, each of which meets a provider that is in good standing. */
async function underEachFault(config: object) {
  const w = await world({ config: { ...config, breaker: { outages: 100 } }, provider: true });
  w.env.PI_JEV_GATE_TIMEOUT_MS = "5000";
  const pi = w.pi();
  pi.replies.push(...FAULTS.map(() => "Deny"));
  for (const [index, fault] of FAULTS.entries()) {
    w.standIn.fault = fault;
    await pi.command("/jev on");
    await pi.ask("Do it.", bash(`frobnicate 2>/dev/null; touch ran-${index}`));
  }
  expect(w.standIn.requests).toHaveLength(FAULTS.length + LIMITS.retries);
  const causes = ["outage", "bad-key", "refused", "malformed", "malformed", "malformed", "malformed", "deadline"];
  expect(w.verdicts("gate").map(({ unjudged }) => unjudged)).toEqual(causes);
  return { w, pi, ran: FAULTS.filter((_, index) => w.has(`ran-${index}`)) };
}

test("under strict, no fault lets a call run that needs the classifier", async () => {
  const { w, pi, ran } = await underEachFault(only({ gate: {} }, { preset: "strict" }));
  expect([ran, pi.dialogs]).toEqual([[], []]);
  for (const result of w.model.results()) expect(result).toContain("unjudged");
});

test("under onFailure allow it runs, shown as unjudged, but the firewall's refusal asks", async () => {
  const { pi, ran } = await underEachFault(only({ gate: { shadow: false, onFailure: "allow" } }));
  expect(ran).toEqual(FAULTS.filter((fault) => fault !== "HTML 403"));
  expect(pi.dialogs).toEqual([expect.stringContaining("refused this input")]);
  const trace = await pi.command("/jev trace");
  expect(trace.match(/bash +unjudged/g)).toHaveLength(FAULTS.length - 1);
  expect(trace).not.toMatch(/bash +allow/);
  expect(pi.status).toMatch(/degraded/);
});
