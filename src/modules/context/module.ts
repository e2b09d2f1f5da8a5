import { findEffect } from "../../events/effects.ts";
import type { EventOf } from "../../events/events.ts";
import { contextMachine } from "../../machines/context/chart.ts";
import { mayGo, total } from "../../machines/context/table.ts";
import { pruneModeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Module } from "../module.ts";
import { prune } from "../prune/module.ts";
import { type Batch, weigh, writeStubs } from "./batch.ts";
import type { Branch } from "./branch.ts";
import type { Upcoming } from "./meter.ts";
import type { PastMisses } from "./misses.ts";
import { boundReasoning, survey, unpinned } from "./survey.ts";

/** What the model gets in place of the output in one entry of the session. */
export interface Stub {
  entryId: string;
  text: string;
}

/** A request that is about to go to the agent's model. */
export interface Due {
  /** Up to date with all that came before the request. */
  branch(): Branch;
  upcoming: Upcoming;
  pastMisses: PastMisses;
  request: string;
}

/** The part of prune that stubs old outputs. Its result is the stubs that this request and all later ones get. */
export const context: Module<"context", Due, Stub[]> = {
  name: "prune",
  part: "context",
  machine: contextMachine,
  mode: (config) => pruneModeOf(config, "context"),
  timeoutMs: prune.timeoutMs,
  open(due, { config, live, signal }, services) {
    const { upcoming, request } = due;
    const branch = due.branch();
    const { meter } = branch;
    if (live) branch.forgetShadowCuts();
    meter.expect(upcoming, branch.size);
    const missed = due.pastMisses.missedStubs(live);
    const free = survey(branch, boundReasoning(branch, upcoming), missed)
      .filter((output) => mayGo(output, config.modules.prune.context, missed.length))
      .sort((a, b) => b.tokens - a.tokens)
      .slice(0, LIMITS.batchOutputs);
    // Spares most requests the search for pointers.
    if (free.length === 0) return undefined;
    const outputs = unpinned(free, branch.items);
    if (outputs.length === 0) return undefined;
    const opening: EventOf<"request.due"> = {
      type: "request.due",
      live,
      contextTokens: meter.contextTokens(branch.size),
      fixedTokens: meter.survivingTokens,
      misses: missed.length,
      freeableTokens: total(outputs, "tokens"),
      turnsSinceBatch: branch.lastBatchTurn === undefined ? undefined : branch.turn - branch.lastBatchTurn,
      ...meter.cacheAt(upcoming),
      writeRatio: Number((meter.rates.write / meter.rates.read).toFixed(2)),
    };
    const batch: Batch = { services, all: branch.items, stubs: new Map(), request, live, signal };
    const itemsOf = (ids: readonly string[]) => batch.all.filter(({ id }) => ids.includes(id));
    return {
      opening,
      perform: {
        survey: async () => ({ type: "surveyed", outputs }),
        weigh: (task) => weigh(batch, itemsOf(task.outputs)),
        stub: (task) => writeStubs(batch, itemsOf(task.outputs)),
      },
      conclude({ verdict, steps }) {
        const spared = steps.flatMap(({ effects }) => findEffect(effects, "spare")?.outputs ?? []);
        for (const item of itemsOf(spared)) item.sparedFor = branch.requests;
        if (verdict.outcome === "keep") return [];
        for (const [item, text] of batch.stubs) branch.stub(item, text, live);
        return [...batch.stubs].map(([{ id }, text]) => ({ entryId: id, text }));
      },
    };
  },
  untouched: { outcome: "keep", stubs: 0, spared: 0, savedTokens: 0, savedChars: 0 },
  subject: () => "context",
  evidence: {
    // Shadow keeps count of what is cut or spared just as a live module does.
    diverges: ({ verdict }, after) =>
      verdict.savedChars !== after?.verdict.savedChars || verdict.spared !== after.verdict.spared,
    restsOn: () => true,
  },
};
