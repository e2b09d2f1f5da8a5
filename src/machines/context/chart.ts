import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Cause } from "../../events/causes.ts";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { ContextVerdict, OldOutput } from "../../events/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { judgeTiming, mayGo, type Policy, sparedBy, total, toWeigh } from "./table.ts";

/** All but `policy` is set when a request comes. */
interface Context {
  policy: Policy;
  request: EventOf<"request.due">;
  timing: ReturnType<typeof judgeTiming>;
  batch: OldOutput[];
  spared: string[];
  unjudged: Cause | undefined;
}

function withBatch({ policy, request }: Context, batch: OldOutput[]): Pick<Context, "batch" | "timing"> {
  return { batch, timing: judgeTiming(policy, request, total(batch, "tokens")) };
}

function verdictOf({ request, timing, batch, spared, unjudged }: Context): ContextVerdict {
  const gone = timing.outcome === "stub" ? batch : [];
  return {
    module: "prune",
    live: request.live,
    ...timing,
    ...(unjudged && { unjudged }),
    stubs: gone.length,
    spared: spared.length,
    savedTokens: total(gone, "tokens"),
    savedChars: total(gone, "chars"),
  };
}

/** Lives for the session, and rests in its last verdict. Whenever a batch shrinks, it has to pay again. */
export const contextPruning: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    notNow: ({ context }) => context.timing.outcome === "keep",
    worthAsking: ({ context }) => toWeigh(context.batch).length > 0,
    noneSaved: ({ context, event }) =>
      context.batch.every(({ id }) => (event as EventOf<"stubbed">).unsaved.includes(id)),
  },
  actions: {
    noteConfig: assign(({ event }) => ({
      policy: ((event as EventOf<"configured">).config as Config).modules.prune.context,
    })),
    noteRequest: assign(({ context, event }) => {
      const request = event as Context["request"];
      const timing = judgeTiming(context.policy, request, request.freeableTokens);
      return { request, timing, batch: [], spared: [], unjudged: undefined };
    }),
    pickBatch: assign(({ context, event }) =>
      withBatch(
        context,
        (event as EventOf<"surveyed">).outputs.filter((output) => mayGo(output, context.policy)),
      ),
    ),
    spare: assign(({ context, event }) => {
      const { ids, cause } = sparedBy(context.policy, event as EventOf<"weighed" | "failed">);
      return {
        ...withBatch(
          context,
          context.batch.filter(({ id }) => !ids.includes(id)),
        ),
        spared: ids,
        unjudged: cause,
      };
    }),
    dropUnsaved: assign(({ context, event }) => ({
      batch: context.batch.filter(({ id }) => !(event as EventOf<"stubbed">).unsaved.includes(id)),
    })),
    giveUp: assign(({ event }) => ({
      timing: { outcome: "keep" as const, row: "unjudged", readings: [] },
      unjudged: event.type === "failed" ? event.cause : ("storage" as const),
    })),
    survey: emit({ type: "survey" }),
    askClassifier: emit(({ context }) => ({ type: "weigh" as const, outputs: toWeigh(context.batch) })),
    nameSpared: emit(({ context }) => ({ type: "spare" as const, outputs: context.spared })),
    stub: emit(({ context }) => ({ type: "stub" as const, outputs: context.batch.map(({ id }) => id) })),
    giveVerdict: emit(({ context }) => ({ type: "verdict" as const, verdict: verdictOf(context) })),
  },
}).createMachine({
  id: "context",
  context: ({ input }) => ({ policy: input?.modules.prune.context }) as Context,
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
