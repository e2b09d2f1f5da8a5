import type { Decision } from "../../events/steps.ts";
import { Redecider } from "../../evidence/redecide.ts";
import type { Case } from "../../evidence/runs.ts";
import { deciderOf } from "../../modules/index.ts";
import type { Module } from "../../modules/module.ts";
import type { Config } from "../../policy/config.ts";

/** Whether a verdict can rest on the cases before it. */
export function remembers({ machine, evidence }: Module): boolean {
  return machine.lives === "session" && !evidence?.isMemoryless;
}

/** A labelled case made fit to be decided without its run, under `config`. Undefined if its verdict came from that run. */
export function alone<C extends Case>(each: C, config: Config): C | undefined {
  const module = deciderOf(each);
  const { configs: _, ...rest } = each;
  const fit = remembers(module) ? module.evidence?.alone?.(each, config) : { config };
  return fit && ({ ...rest, ...fit } as C);
}

/** A labelled case as it would be decided under `config`. Undefined if the log cannot tell. */
export async function decidedUnder(each: Case, config: Config): Promise<Decision | undefined> {
  const before = alone(each, config);
  return before ? (await new Redecider({ isolated: true }).decide(before)).after : each;
}

/** The same call labelled ten times is one piece of evidence. */
export function identityOf(each: Case): unknown {
  return "inputHash" in each.opening ? each.opening.inputHash : each;
}
