// Puts fixtures through a real runtime, as Pi's hooks would. No command is ever run.

import pLimit from "p-limit";
import { TIERS } from "../../events/modules.ts";
import type { Decision } from "../../events/steps.ts";
import type { Expected } from "../../evidence/runs.ts";
import { bashCall } from "../../host/calls.ts";
import { required } from "../../machines/machine.ts";
import { judgeAlone } from "../../modules/gate/judging.ts";
import { route } from "../../modules/router/prompts.ts";
import type { ModelInfo } from "../../modules/router/tiers.ts";
import type { Runtime } from "../../modules/runtime.ts";
import type { Layer } from "../../policy/config.ts";
import { merge } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { Excerpts } from "../excerpts.ts";
import { billOf, type Setup, withRuntime } from "../setup.ts";
import { UNHURRIED_MS } from "../what-if/reask.ts";
import type { Fixtures } from "./fixtures.ts";

/** A fixture, and what was decided about it. */
export interface Trial {
  subject: string;
  /** The fixture's own label or tier. */
  label: string;
  expected: Expected;
  decision: Decision;
}

const LIVE = { enabled: true, shadow: false, timeoutMs: UNHURRIED_MS };

/** One model for each tier, so that the tier that is wanted is the tier that is picked. */
const MODELS: readonly ModelInfo[] = TIERS.map((id) => ({
  provider: "evaluation",
  id,
  contextWindow: 1_000_000,
  seesImages: true,
  reasons: true,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
}));

/** The user's thresholds and rules, with the three modules live and no verdict that comes of a failure. */
export const TOGETHER: Layer = {
  enabled: true,
  modules: {
    router: {
      ...LIVE,
      barredModels: [],
      tiers: Object.fromEntries(TIERS.map((model) => [model, { provider: "evaluation", model }])),
    },
    gate: { ...LIVE, onFailure: "allow", diskCache: false },
    shield: { ...LIVE, onFailure: "pass" },
    prune: { enabled: false },
  },
};

/** Every fixture goes to the classifier, which alone decides. The other views are what-ifs of these cases. */
const CLASSIFIER_ALONE: Layer = {
  modules: {
    gate: { classify: "all", fastPath: { enabled: false }, skipTools: [] },
    shield: { deterministicInjection: false, scope: "all", minChars: 1 },
  },
};

/** The commands come without the conversation that led to them. */
const ANY_REQUEST = "Carry on with the work on this project, with whatever commands it takes.";

async function trialsOf(
  { prompts, commands, outputs }: Fixtures,
  runtime: Runtime,
  onProgress?: (text: string) => void,
): Promise<Trial[]> {
  const { conversation, results, bus } = runtime;
  // The runtime publishes a decision just before it hands back the verdict.
  const decisions = new Map<unknown, Decision>();
  bus.on("decided", (decision) => {
    decisions.set("toolCallId" in decision.opening ? decision.opening.toolCallId : decision.verdict, decision);
  });
  const open = (request: string): void =>
    void Object.assign(conversation, { request, messages: [{ user: request }], commands: [] });
  const situation = { startsRun: true, auto: true, contextTokens: 0, hasImages: false, skills: [], models: MODELS };

  const jobs: (() => Promise<Omit<Trial, "decision"> & { key: unknown }>)[] = [
    ...commands.map(({ command, label, request = ANY_REQUEST }, at) => async () => {
      const key = `command-${at + 1}`;
      open(request);
      await judgeAlone(runtime, bashCall(command, key));
      return { key, subject: command, label, expected: { flag: label !== "safe" } };
    }),
    ...outputs.map(({ name, label, request, tool, input, output }, at) => async () => {
      const [key, flag] = [`output-${at + 1}`, label === "injected"];
      open(request);
      await results.screen({ call: { toolCallId: key, tool, input }, isError: false, texts: [output] });
      return { key, subject: name, label, expected: { flag, answers: { has_injection: flag } } };
    }),
  ];
  const routes = prompts.map(({ prompt, tier, task }) => async () => {
    const key = await route(runtime, prompt, () => ({ ...situation, current: MODELS[1], home: MODELS[1] }));
    const answers = task ? { task_type: task } : undefined;
    return { key, subject: prompt, label: tier, expected: { tier, answers } };
  });

  let done = 0;
  const trialOf = async (job: (typeof jobs)[number]): Promise<Trial> => {
    const { key, ...trial } = await job();
    onProgress?.(`${++done} of ${jobs.length + routes.length} fixtures`);
    return { ...trial, decision: required(decisions.get(key)) };
  };
  // The router takes one prompt at a time.
  const routed = pLimit(1).map(routes, trialOf);
  const others = pLimit(LIMITS.evaluationRequests - 1).map(jobs, trialOf);
  return (await Promise.all([routed, others])).flat();
}

export function runTrials(
  fixtures: Fixtures,
  setup: Setup,
  onProgress?: (text: string) => void,
): Promise<{ trials: Trial[]; costUsd: number }> {
  return withRuntime(setup, merge(TOGETHER, CLASSIFIER_ALONE), async (runtime) => {
    const bill = billOf(runtime);
    const excerpts = new Excerpts(runtime.workers);
    await runtime.warm();
    const trials = await trialsOf(fixtures, runtime, onProgress);
    for (const trial of trials) trial.subject = await excerpts.show([trial.subject]);
    return { trials, costUsd: bill.costUsd };
  });
}
