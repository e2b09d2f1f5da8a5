import { questionsNamed } from "../../classifier/questions.ts";
import type { EventOf } from "../../events/events.ts";
import { routerMachine } from "../../machines/router/chart.ts";
import type { Candidate, RouterVerdict } from "../../machines/router/events.ts";
import { modeOf } from "../../policy/config.ts";
import { CACHE_LIFETIME_MS } from "../../policy/cost.ts";
import { LIMITS } from "../../policy/limits.ts";
import { skillQuestion } from "../../policy/questions.ts";
import { mayPickModel } from "../../policy/residency.ts";
import type { CaseTerms } from "../../runtime/module.ts";
import type { Module } from "../module.ts";
import type { Services } from "../services.ts";
import { isBarred, isInScope, isSpecial, type ModelInfo, nameOf, priceOf, tiersOf } from "./tiers.ts";

export interface Skill {
  name: string;
  description: string;
}

/** The session as a prompt finds it. */
export interface Situation
  extends Pick<EventOf<"prompt.seen">, "startsRun" | "auto" | "contextTokens" | "hasImages">,
    Partial<Pick<EventOf<"prompt.seen">, "stuck" | "unfit" | "outputTokens" | "thinking" | "cache" | "toolsBound">> {
  skills: readonly Skill[];
  models: readonly ModelInfo[];
  scope?: readonly string[] | undefined;
  /** The model that would answer if nothing changed, and the one that the user chose. */
  current: ModelInfo | undefined;
  home: ModelInfo | undefined;
}

/** Without what else a catalogue keeps beside them. */
function pricesOf({ cost: { input, output, cacheRead, cacheWrite } }: ModelInfo): Candidate["prices"] {
  return { input, output, cacheRead, cacheWrite };
}

function openingOf(
  { models, scope, current, home, skills, ...facts }: Situation,
  { config, live }: CaseTerms,
  services: Services,
): EventOf<"prompt.seen"> {
  const allowed = (model: ModelInfo): boolean =>
    mayPickModel(config, model.provider, model.id) && !isBarred(model, config.modules.router);
  const candidate = (model: ModelInfo | undefined): Candidate | undefined =>
    model && {
      model: nameOf(model),
      allowed: allowed(model),
      contextWindow: model.contextWindow,
      seesImages: model.seesImages,
      prices: pricesOf(model),
    };

  const { models: tiers, missing } = tiersOf(models, home, config.modules.router, scope);
  for (const [tier, name] of missing)
    services.warnOnce(`the router's ${tier} tier is ${name}, which is not among your models. It is left out.`);
  const usual = models.filter((model) => isInScope(model, home, scope) && !isSpecial(model));
  const dearestFirst = usual.sort((a, b) => priceOf(b) - priceOf(a));
  const fallback = config.residency.enabled ? dearestFirst.find(allowed) : undefined;
  return {
    type: "prompt.seen",
    live,
    stuck: false,
    outputTokens: 0,
    thinking: "off",
    cache: { lifetimeMs: CACHE_LIFETIME_MS, prefixChanged: false },
    ...facts,
    toolsBound:
      facts.toolsBound || [current, home, fallback, ...Object.values(tiers)].some((model) => model?.bindsTools),
    skills: skills.length,
    current: candidate(current),
    home: candidate(home),
    tiers: { cheap: candidate(tiers.cheap), standard: candidate(tiers.standard), strong: candidate(tiers.strong) },
    refuge: candidate(fallback),
  };
}

interface Prompt {
  /** What the classifier is told. */
  state: Record<string, unknown>;
  /** It is not called while a hook in shadow waits. */
  look(): Situation;
}

const CLIPS = { prompt: 2 * LIMITS.requestChars, previous_turn: LIMITS.ruleChars, recent_files: LIMITS.argumentChars };

export const router: Module<"router", Prompt, RouterVerdict> = {
  name: "router",
  machine: routerMachine,
  mode: (config) => modeOf(config, "router"),
  timeoutMs: (config) => config.modules.router.timeoutMs,
  asks: "router",
  open({ state, look }, terms, services) {
    const situation = look();
    const skills = situation.skills
      .slice(0, LIMITS.choiceOptions - 1)
      .map(({ name, description }) => ({ name, description: description || name }));
    return {
      opening: openingOf(situation, terms, services),
      perform: {
        classify(task) {
          const questions = questionsNamed(task.questions, { target_skill: skillQuestion(skills) });
          return services.asker.ask({ kind: "router", live: terms.live, questions, state, clips: CLIPS }, terms);
        },
      },
      conclude: ({ verdict }) => verdict,
    };
  },
  untouched: { outcome: "keep", readOnly: false, clarify: false },
  describe: ({ model, thinking, readOnly, clarify, skill, domain }) => ({
    outcome: model && `route to ${model}`,
    actions: [model, thinking, readOnly && "read-only", clarify && "clarify", skill, domain],
    remarks: [
      thinking && `thinking ${thinking}`,
      readOnly && "read-only tools",
      clarify && "nudge to ask",
      skill && `skill ${skill}`,
    ],
  }),
  subject: () => "prompt",
  speaker: "user",
  evidence: {
    // Promoting the router selects jev/auto.
    switched: (prompt) => ({ ...prompt, auto: prompt.live }),
    isMemoryless: true,
  },
  // A wrong route does not say which tier was right, so no threshold is fitted.
  calibration: {
    needsClassifier: true,
    picks: { option: ({ tier }) => tier, questions: ["task_type", "reasoning_needed"] },
  },
};
