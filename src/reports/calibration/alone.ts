import type { Config } from "../../policy/config.ts";
import { resolveConfig } from "../../policy/presets.ts";
import { eventOf } from "../decisions.ts";
import type { Case } from "../../evidence/runs.ts";

const eager = new WeakMap<Config, Config>();
let requests = 0;

/**
 * A labelled case made fit to be decided without the rest of its run, under `config`. Undefined when its verdict came
 * from a machine's memory of that run. The watchdog asks only when no local signal has fired, so an answered case of its
 * rests on the answers alone, and needs only a watchdog that asks at once.
 */
export function alone<C extends Case>(each: C, config: Config): C | undefined {
  const { opening, steps, verdict } = each;
  const { configs: _, ...rest } = each;
  if (verdict.module === "router" || steps[0]?.actor.includes(":")) return { ...rest, config } as C;
  if (verdict.module !== "watchdog" || !eventOf(each, "answered")) return undefined;
  const asksAtOnce =
    eager.get(config) ?? resolveConfig(config, { modules: { watchdog: { minTurns: 0, everyNTurns: 1 } } });
  eager.set(config, asksAtOnce);
  const fresh = { ...opening, request: ++requests, ...(opening.type === "turn.ended" && { replySimilarity: 0 }) };
  return { ...rest, opening: fresh, config: asksAtOnce } as C;
}
