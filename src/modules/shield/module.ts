import { type Decision, eventOf } from "../../events/steps.ts";
import { shieldMachine } from "../../machines/shield/chart.ts";
import type { ShieldVerdict } from "../../machines/shield/events.ts";
import { isInjection } from "../../machines/shield/table.ts";
import { modeOf } from "../../policy/config.ts";
import type { Description, Module } from "../module.ts";
import type { ResultCase } from "../result/case.ts";
import { reasonOf, UNMASKED_NOTICE } from "./wording.ts";

const withholds = (decision?: Decision<"shield">): boolean =>
  decision?.verdict.outcome === "withhold" && decision.verdict.live;

const PHRASES = { mask: "masked", warn: "marked with a warning", withhold: "withheld" };

function tallyOf({ outcome, live }: ShieldVerdict): Description["tally"] {
  if (outcome === "pass") return undefined;
  return { noun: "output", phrase: live ? PHRASES[outcome] : `that a live shield would have ${PHRASES[outcome]}` };
}

export const shield: Module<"shield", ResultCase, Decision<"shield">> = {
  name: "shield",
  machine: shieldMachine,
  mode: (config) => modeOf(config, "shield"),
  timeoutMs: (config) => config.modules.shield.timeoutMs,
  asks: "result",
  needsWorkers: true,
  open(result, terms, services) {
    return {
      opening: { ...result.facts, flaggedInside: 0, live: terms.live },
      perform: {
        scan: () => result.scan(terms),
        classify(task) {
          const isLocalOutput = terms.config.modules.shield.scope === "auto" && !result.facts.external;
          return result.classify(task, { use: "shield", tool: result.facts.tool, isLocalOutput }, terms);
        },
        mask: ({ masks }) => result.mask(masks, terms),
        save: ({ masks }) => result.save(masks, terms),
      },
      conclude(decision) {
        // A script's inner result reaches the model only through the script's own, and a report sends nothing.
        const isSent = !terms.live && !result.facts.nested && !services.host.stateless;
        if (isSent && decision.verdict.masks.includes("credentials")) services.warnOnce(UNMASKED_NOTICE);
        return decision;
      },
    };
  },
  untouched: { outcome: "pass", masks: [], warnings: [] },
  describe(verdict) {
    const { masks, warnings } = verdict;
    return { actions: [...masks.toSorted(), ...warnings.toSorted()], tally: tallyOf(verdict) };
  },
  reason: reasonOf,
  evidence: {
    reaches: (_, decision) => !!eventOf(decision, "scanned"),
    diverges: (before, after) => withholds(before) && !withholds(after),
    restsOn(decision) {
      const scan = eventOf(decision, "scanned");
      return !!(scan?.quotesWithheld || scan?.released);
    },
  },
  calibration: {
    forActing: { has_injection: true },
    thresholds: () => ["injectionThreshold", "secretThreshold"],
    missWeight: 4,
    isLocallySure: true,
    finds: (verdict) => isInjection(verdict),
  },
};
