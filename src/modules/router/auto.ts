// The virtual model `jev/auto`: when it is selected, and which real model answers for it. Models go by `provider/id`.
import * as v from "valibot";
import { AUTO } from "../../events/modules.ts";
import type { RouterVerdict } from "../../machines/router/events.ts";
import { modeOf } from "../../policy/config.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers, Published } from "../stream.ts";
import type { Situation } from "./module.ts";
import { type ModelInfo, nameOf, tiersOf } from "./tiers.ts";

/** What Pi says of the user's models. */
export interface Catalogue {
  selected: ModelInfo | undefined;
  /** The real ones that the user has credentials for. */
  available: ModelInfo[];
  /** The only ones that the user enabled. Undefined when all are. */
  scope: string[] | undefined;
  /** For a session that does not name the user's own: the parent's of a subagent, then Pi's default. */
  defaults: (string | undefined)[];
}

const AUTO_NAME = nameOf(AUTO);

/** The account cannot use the model at all, so trying it again is of no use. */
const DENIED = /\b40[1-4]\b|not.found|does not exist|access|permission|not (?:available|support)/i;
/**
 * Pi's catalogue holds only models that take tools, and has no flag for those that a user or an extension adds. This is
 * how Ollama, OpenRouter, vLLM and llama.cpp say that one takes none.
 */
const TAKES_NO_TOOLS = /support (?:tools|tool.(?:use|call)|function.call)|\btool(?:s param| choice) requires/i;

/**
 * The user's own model. `picked` is true when they chose it after, or instead of, `jev/auto`. Their thinking level is
 * kept by Pi, as that of `jev/auto`.
 */
const Own = v.object({ model: v.string(), picked: v.boolean() });

export class AutoModel {
  /** Held for the request that follows its prompt. */
  verdict: RouterVerdict | undefined;
  readonly #services: Services;
  #own: v.InferOutput<typeof Own> | undefined;
  #keep: (record: unknown) => void = () => {};
  #fallsBack = false;
  /** The models that the provider has denied in this run, or that have refused the tools in this session. */
  readonly #denied = new Set<string>();

  readonly handlers: Handlers = {
    // An account may gain a model between two runs, but a model gains no tools.
    "session.opened": ({ entries }) => {
      for (const { model, error } of entries.filter((entry) => entry.kind === "assistant"))
        if (TAKES_NO_TOOLS.test(error) && model !== this.#own?.model) this.#denied.add(model);
    },
    "model.selected": ({ model, previous }) => {
      if (model === AUTO_NAME && previous) this.#remember(previous, false);
      if (model !== AUTO_NAME && (this.#isLive || this.#own)) this.#remember(model, true);
    },
    "selection.due": (event) => this.#select(event),
    "model.due": (event) => this.#answer(event),
    "run.failed": (event) => this.#fallBack(event),
  };

  constructor(services: Services) {
    this.#services = services;
  }

  /** Takes up the latest record of an earlier run, and says where new ones go. */
  resume(record: unknown, keep: (record: unknown) => void): void {
    this.#keep = keep;
    if (v.is(Own, record)) this.#own = record;
  }

  /** What the router chooses from. `last` gave the latest reply. */
  choiceIn(catalogue: Catalogue, last?: string): Pick<Situation, "auto" | "models" | "scope" | "current" | "home"> {
    const { selected, available, scope, defaults } = catalogue;
    const models = available.filter((model) => !this.#denied.has(nameOf(model)));
    const auto = selected !== undefined && nameOf(selected) === AUTO_NAME;
    if (!auto) return { auto, models, scope, current: selected, home: selected };
    const home = firstOf([this.#own?.model, ...defaults], models) ?? this.#standardOf(models, scope);
    const routed = this.#isLive ? firstOf([this.verdict?.model, last], models) : undefined;
    return { auto, models, scope, current: routed ?? home, home };
  }

  get #isLive(): boolean {
    return modeOf(this.#services.config, "router") === "live";
  }

  /** For a user whose default is `jev/auto` itself. The first model of a catalogue may be its oldest. */
  #standardOf(callable: ModelInfo[], scope: string[] | undefined): ModelInfo | undefined {
    const scoped = callable.filter((model) => scope?.includes(nameOf(model)));
    const models = scoped.length > 0 ? scoped : callable;
    const anchor = models.find(({ reasons }) => reasons) ?? models[0];
    return tiersOf(models, anchor, this.#services.config.modules.router).models.standard ?? models[0];
  }

  #remember(model: string, picked: boolean): void {
    this.#own = { model, picked };
    this.#keep(this.#own);
  }

  /** A live router takes over unless the user has picked a model. Promoting it is a later word, and wins over a pick. */
  async #select({ selected, before, isNamed, isPromptFixed }: Published<"selection.due">): Promise<Action | undefined> {
    const { asker, config, bus } = this.#services;
    const staysAsItIs = before ? modeOf(before, "router") === "live" : this.#own?.picked;
    if (!this.#isLive || staysAsItIs || selected === AUTO_NAME) return undefined;
    // Noted in the session, so that the choice still holds when it is resumed without the flag.
    if (isNamed && !before) return void this.#remember(selected, true);
    // With no provider the router has nothing to pick by, unless residency bars a model.
    if (!config.residency.enabled && (await asker.providers({ use: "router" })).length === 0) return undefined;
    if (!isPromptFixed()) return { type: "select-auto" };
    const text = `the router picks models from the next session on. In this one, the thinking so far is bound to a system prompt that names ${selected}.`;
    return void bus.publish("notice", { level: "info", text });
  }

  #answer({ catalogue, isDirect, last }: Published<"model.due">): Action | undefined {
    const { models, home } = this.choiceIn(catalogue);
    const useHome: Action | undefined = home && { type: "use-model", model: nameOf(home) };
    if (this.#fallsBack && !isDirect) {
      this.#fallsBack = false;
      return useHome;
    }
    const verdict = isDirect ? undefined : this.verdict;
    if (verdict) this.verdict = undefined;
    // With no new pick, staying put keeps the prompt cache.
    const next = [verdict, last].find((each) => firstOf([each?.model], models));
    return this.#isLive && next?.model ? { type: "use-model", model: next.model, thinking: next.thinking } : useHome;
  }

  /** After a run has failed on a model that the router picked, the user's own gets a try. */
  #fallBack({ catalogue, reply }: Published<"run.failed">): Action | undefined {
    const { auto, models, home } = this.choiceIn(catalogue);
    if (!auto || !home || reply?.kind !== "assistant") return undefined;
    const { id, model, error } = reply;
    if (model === nameOf(home) || !firstOf([model], models)) return undefined;
    const isDenied = DENIED.test(error) || TAKES_NO_TOOLS.test(error);
    if (isDenied) this.#denied.add(model);
    const what = isDenied ? "was refused" : "failed";
    const later = isDenied ? " The router leaves it out for the rest of this run." : "";
    this.#services.bus.warn(`${model} ${what}, so your own model ${nameOf(home)} answers.${later}`);
    this.#fallsBack = true;
    return { type: "retry", entryId: id };
  }
}

/** The first of these names that is among the models. */
function firstOf(names: (string | undefined)[], models: readonly ModelInfo[]): ModelInfo | undefined {
  const found = names.map((name) => models.find((model) => nameOf(model) === name));
  return found.find(Boolean);
}
