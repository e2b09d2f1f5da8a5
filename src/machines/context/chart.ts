import { assign, emit, setup } from "xstate";
import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import type { FindingIn } from "../../events/vocabulary.ts";
import { type CaseMachine, type ChartTypes, required, taken, verdictFor } from "../machine.ts";
import { CONTEXT_SCHEMAS, type ContextVerdict, type OldOutput } from "./events.ts";
import { CONTEXT_CONDITIONS, judgeTiming, mayGo, type Policy, sparedBy, type Timing, total, toWeigh } from "./table.ts";

interface Context {
  policy: Policy;
  request?: EventOf<"request.due">;
  timing?: Timing;
  batch: OldOutput[];
  spared: string[];
  unjudged?: Cause | undefined;
}

function withBatch({ policy, request }: Context, batch: OldOutput[]): Pick<Context, "batch" | "timing"> {
  return { batch, timing: judgeTiming(policy, required(request), total(batch, "tokens")) };
}

function without(batch: OldOutput[], ids: string[]): OldOutput[] {
  return batch.filter(({ id }) => !ids.includes(id));
}

function findingIn({ timing, batch, spared, unjudged }: Context): FindingIn<ContextVerdict> {
  const gone = timing?.outcome === "stub" ? batch : [];
  const saved = { savedTokens: total(gone, "tokens"), savedChars: total(gone, "chars") };
  return { ...required(timing), ...(unjudged && { unjudged }), stubs: gone.length, spared: spared.length, ...saved };
}

const chart = setup({
  types: {} as ChartTypes<"context", Context>,
  guards: {
    notNow: ({ context }) => context.timing?.outcome === "keep",
    worthAsking: ({ context }) => toWeigh(context.batch).length > 0,
    noneSaved: ({ context, event }) => without(context.batch, taken(event, "stubbed").unsaved).length === 0,
  },
  actions: {
    noteConfig: assign(({ event }) => ({ policy: taken(event, "configured").config.modules.prune.context })),
    noteRequest: assign(({ context, event }) => {
      const request = taken(event, "request.due");
      const timing = judgeTiming(context.policy, request, request.freeableTokens);
      return { request, timing, batch: [], spared: [], unjudged: undefined };
    }),
    pickBatch: assign(({ context, event }) => {
      const free = taken(event, "surveyed").outputs.filter((output) =>
        mayGo(output, context.policy, context.request?.misses),
      );
      return withBatch(context, free);
    }),
    spare: assign(({ context, event }) => {
      const { ids, cause } = sparedBy(context.policy, taken(event, "weighed", "failed"));
      return { ...withBatch(context, without(context.batch, ids)), spared: ids, unjudged: cause };
    }),
    dropUnsaved: assign(({ context, event }) => ({ batch: without(context.batch, taken(event, "stubbed").unsaved) })),
    giveUp: assign(({ event }) => ({
      timing: { outcome: "keep" as const, row: "unjudged", readings: [] },
      unjudged: event.type === "failed" ? event.cause : ("storage" as const),
    })),
    survey: emit({ type: "survey" }),
    askClassifier: emit(({ context }) => ({ type: "weigh" as const, outputs: toWeigh(context.batch) })),
    nameSpared: emit(({ context }) => ({ type: "spare" as const, outputs: context.spared })),
    stub: emit(({ context }) => ({ type: "stub" as const, outputs: context.batch.map(({ id }) => id) })),
    giveVerdict: emit(({ context }) => verdictFor("prune", context.request, findingIn(context))),
  },
}).createMachine({
  id: "context",
  context: ({ input }) => ({ policy: input?.modules.prune.context, batch: [], spared: [] }),
  on: { configured: { actions: "noteConfig" } },
  initial: "growing",
  states: {
    growing: {
      on: { "request.due": { target: "timing", actions: "noteRequest" } },
      initial: "idle",
      states: {
        idle: {},
        kept: { entry: "giveVerdict" },
        unjudged: { entry: ["giveUp", "giveVerdict"] },
        stubbed: { entry: "giveVerdict" },
      },
    },
    timing: { always: [{ guard: "notNow", target: "growing.kept" }, { target: "surveying" }] },
    surveying: {
      entry: "survey",
      on: { surveyed: { target: "picked", actions: "pickBatch" }, failed: "growing.unjudged" },
    },
    picked: {
      always: [
        { guard: "notNow", target: "growing.kept" },
        { guard: "worthAsking", target: "weighing" },
        { target: "stubbing" },
      ],
    },
    weighing: {
      entry: "askClassifier",
      on: {
        weighed: { target: "weighed", actions: ["spare", "nameSpared"] },
        failed: { target: "weighed", actions: "spare" },
      },
    },
    weighed: { always: [{ guard: "notNow", target: "growing.kept" }, { target: "stubbing" }] },
    stubbing: {
      entry: "stub",
      on: {
        stubbed: [
          { guard: "noneSaved", target: "growing.unjudged" },
          { target: "growing.stubbed", actions: "dropUnsaved" },
        ],
        failed: "growing.unjudged",
      },
    },
  },
});

/** It rests in its last verdict. Whenever a batch shrinks, it has to pay again. */
export const contextMachine: CaseMachine<"context"> = {
  name: "context",
  chart,
  lives: "session",
  schemas: CONTEXT_SCHEMAS,
  conditions: CONTEXT_CONDITIONS,
};
