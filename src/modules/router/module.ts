import { basename } from "node:path";
import type { Task } from "../../events/effects.ts";
import { type Candidate, type EventOf, failed } from "../../events/events.ts";
import type { RouterVerdict } from "../../events/verdicts.ts";
import { modeOf } from "../../policy/config.ts";
import { CACHE_LIFETIME_MS } from "../../policy/cost.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING, skillQuestion } from "../../policy/questions.ts";
import { mayPickModel } from "../../policy/residency.ts";
import { deadlineIn } from "../../runtime/deadline.ts";
import type { Performed } from "../../runtime/engine.ts";
import { questionsNamed } from "../../classifier/questions.ts";
import type { Services } from "../services.ts";
import { isBarred, isInScope, isSpecial, type ModelInfo, nameOf, priceOf, tiersOf } from "./tiers.ts";

export interface Skill {
  name: string;
  description: string;
}

/** The session as a prompt finds it. */
export interface Situation
  extends Pick<EventOf<"prompt.seen">, "startsRun" | "auto" | "contextTokens" | "hasImages">,
    Partial<Pick<EventOf<"prompt.seen">, "stuck" | "outputTokens" | "thinking" | "cache" | "toolsBound">> {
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

/** What the agent is told with the prompt, if anything. */
export function hintOf({ clarify, skill, domain }: RouterVerdict): string | undefined {
  const hints = [
    clarify &&
      "This request seems to leave out something essential. If the project does not settle it, ask the user before you start.",
    skill && `The skill "${skill}" seems to fit this request.`,
    !skill && domain && `This request is about ${domain}. Load a skill for that, if you have one.`,
  ].filter((hint) => !!hint);
  return hints.length > 0 ? `[pi-jev: ${hints.join(" ")}]` : undefined;
}

/** Takes prompts to the router's machine. */
export class RouterRunner {
  readonly #services: Services;
  readonly #reported = new Set<string>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** Undefined, and at once, unless the router is live. `look` is not called while a hook in shadow waits. */
  async route(prompt: string, look: () => Situation, signal?: AbortSignal): Promise<RouterVerdict | undefined> {
    const { engine, background, conversation, host } = this.#services;
    const mode = modeOf(engine.config, "router");
    const state = {
      setting: SETTING,
      prompt,
      previous_turn: conversation.lastReply,
      recent_files: conversation.files,
      cwd_basename: basename(host.place.cwd),
    };
    if (mode === "shadow") background.run((ending) => this.#run(state, look(), false, ending), "router");
    if (mode !== "live") return undefined;
    background.cutShort("router");
    return this.#run(state, look(), true, signal);
  }

  async #run(
    state: Record<string, unknown>,
    situation: Situation,
    live: boolean,
    signal?: AbortSignal,
  ): Promise<RouterVerdict> {
    const { engine, asker } = this.#services;
    const deadline = deadlineIn(engine.config.modules.router.timeoutMs);
    const skills = situation.skills
      .slice(0, LIMITS.choiceOptions - 1)
      .map(({ name, description }) => ({ name, description: description || name }));
    const clips = {
      prompt: 2 * LIMITS.requestChars,
      previous_turn: LIMITS.ruleChars,
      recent_files: LIMITS.argumentChars,
    };
    const perform = async (task: Task): Promise<Performed> => {
      if (task.type !== "classify") return { event: failed("internal") };
      const questions = questionsNamed(task.questions, { target_skill: skillQuestion(skills) });
      return asker.ask({ kind: "router", live, questions, state, clips }, { deadline, signal });
    };
    return (await engine.decide("router", this.#opening(situation, live), perform)).verdict;
  }

  #opening({ models, scope, current, home, skills, ...facts }: Situation, live: boolean): EventOf<"prompt.seen"> {
    const { engine, bus } = this.#services;
    const { config } = engine;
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
    for (const [tier, name] of missing.filter(([each]) => !this.#reported.has(each))) {
      this.#reported.add(tier);
      bus.publish("notice", {
        level: "warning",
        text: `the router's ${tier} tier is ${name}, which is not among your models. It is left out.`,
      });
    }
    const usual = models.filter((model) => isInScope(model, home, scope) && !isSpecial(model));
    const [refuge] = config.residency.enabled ? usual.filter(allowed).sort((a, b) => priceOf(b) - priceOf(a)) : [];
    return {
      type: "prompt.seen",
      live,
      stuck: false,
      outputTokens: 0,
      thinking: "off",
      cache: { lifetimeMs: CACHE_LIFETIME_MS, prefixChanged: false },
      ...facts,
      toolsBound:
        facts.toolsBound || [current, home, refuge, ...Object.values(tiers)].some((model) => model?.bindsTools),
      skills: skills.length,
      current: candidate(current),
      tiers: { cheap: candidate(tiers.cheap), standard: candidate(tiers.standard), strong: candidate(tiers.strong) },
      refuge: candidate(refuge),
    };
  }
}
