import type { Api, Model } from "@earendil-works/pi-ai";
import {
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionAPI,
  type ExtensionContext,
  type ModelRoute,
  type ModelRouteRequest,
  parseArgs,
  type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import { AUTO } from "../src/events/modules.ts";
import type { RouterVerdict } from "../src/machines/router/events.ts";
import { type ModelInfo, nameOf, tiersOf } from "../src/modules/router/tiers.ts";
import type { Runtime } from "../src/modules/runtime.ts";
import { type Config, modeOf } from "../src/policy/config.ts";
import { bindingOf, sentSoFar } from "./binding.ts";
import { notify } from "./display.ts";
import { latestEntry } from "./entries.ts";
import { responseIn } from "./messages.ts";

const ENTRY = "jev-model";

/** A subagent is a Pi that is started with its parent's selection, and `jev/auto` alone does not say whose model it was. */
const PARENT_MODEL = "PI_JEV_PARENT_MODEL";
const inherited = process.env[PARENT_MODEL];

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
const Remembered = v.object({ model: v.string(), picked: v.boolean() });

export function isAuto(model: Model<Api> | undefined): boolean {
  return model?.provider === AUTO.provider && model.id === AUTO.id;
}

export function realModels(ctx: ExtensionContext): Model<Api>[] {
  return ctx.modelRegistry.getAvailable().filter((model) => model.api !== "pi-virtual");
}

/** The names of the models that `--models` or `enabledModels` limit the session to. Undefined when nothing does. */
export function scopeOf({ scopedModels }: ExtensionContext): string[] | undefined {
  return scopedModels?.length ? scopedModels.map(({ model }) => nameOf(model)) : undefined;
}

export function infoOf(model: Model<Api>, images = 0): ModelInfo {
  const { provider, id, contextWindow, input, reasoning, cost } = model;
  // Pi compacts before the window is full, and a change of model must not bring that about.
  const room = Math.max(contextWindow - DEFAULT_COMPACTION_SETTINGS.reserveTokens, Math.floor(contextWindow / 2));
  const mostImages = model.inputLimits?.images?.maxPerRequest ?? Number.POSITIVE_INFINITY;
  const can = { seesImages: input.includes("image") && images <= mostImages, reasons: reasoning };
  return { provider, id, contextWindow: room, ...can, cost, bindsTools: bindingOf(model, "tools") !== undefined };
}

function replyIn(entry: SessionEntry): { id: string; model: string; error: string }[] {
  if (entry.type !== "message" || entry.message.role !== "assistant") return [];
  const { provider, model: id, errorMessage = "" } = entry.message;
  return [{ id: entry.id, model: nameOf({ provider, id }), error: errorMessage }];
}

/** The virtual model `jev/auto`: when it is selected, and which real model answers for it. */
export class AutoModel {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #runtime: Runtime;
  #remembered: v.InferOutput<typeof Remembered> | undefined;
  #next: RouterVerdict | undefined;
  #selecting = false;
  #fallsBack = false;
  /** The models that the provider has denied in this run, or that have refused the tools in this session. */
  readonly #denied = new Set<string>();

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, runtime: Runtime) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#runtime = runtime;
    const entries = ctx.sessionManager.getEntries();
    const stored = latestEntry(entries, ENTRY);
    this.#remembered = v.is(Remembered, stored) ? stored : undefined;
    // An account may gain a model between two runs, but a model gains no tools.
    for (const { model, error } of entries.flatMap(replyIn))
      if (TAKES_NO_TOOLS.test(error) && model !== this.#remembered?.model) this.#denied.add(model);
  }

  /** The model that the user chose. */
  get home(): Model<Api> | undefined {
    const { model } = this.#ctx;
    if (!isAuto(model)) return model;
    const { defaultProvider: provider = "", defaultModel: id = "" } = this.#pi.getSettings();
    const names = [this.#remembered?.model, inherited, nameOf({ provider, id })];
    return names.map((name) => this.#find(name)).find(Boolean) ?? this.#standard;
  }

  get callable(): Model<Api>[] {
    return realModels(this.#ctx).filter((model) => !this.#denied.has(nameOf(model)));
  }

  /** For a user whose default is `jev/auto` itself. The first model of a catalogue may be its oldest. */
  get #standard(): Model<Api> | undefined {
    const scope = scopeOf(this.#ctx);
    const scoped = this.callable.filter((model) => scope?.includes(nameOf(model)));
    const models = scoped.length > 0 ? scoped : this.callable;
    const infos = models.map((model) => infoOf(model));
    const anchor = infos.find(({ reasons }) => reasons) ?? infos[0];
    const { standard } = tiersOf(infos, anchor, this.#runtime.config.modules.router).models;
    return this.#find(standard && nameOf(standard)) ?? models[0];
  }

  /** The model that answers if the router changes nothing. */
  get current(): Model<Api> | undefined {
    if (!isAuto(this.#ctx.model) || !this.#live) return this.home;
    const message = responseIn(this.#ctx.sessionManager.getBranch().findLast(responseIn));
    const last = message && nameOf({ provider: message.provider, id: message.model });
    return this.#find(this.#next?.model) ?? this.#find(last) ?? this.home;
  }

  get #live(): boolean {
    return modeOf(this.#runtime.config, "router") === "live";
  }

  /** At the start of a session, a live router takes over unless the user has chosen a model. */
  async start(): Promise<void> {
    const { model } = this.#ctx;
    if (!this.#live || this.#remembered?.picked || !model || isAuto(model)) return;
    // Noted in the session, so that the choice still holds when it is resumed without the flag.
    if (parseArgs(process.argv.slice(2)).model) this.#remember(model, true);
    else await this.#select();
  }

  /** After a change of config. Promoting the router is the user's latest word, so it wins over an earlier pick. */
  async follow(before: Config): Promise<void> {
    if (this.#live && modeOf(before, "router") !== "live") await this.#select();
  }

  /** Pi reports our own selection just as it does the user's. */
  selected(model: Model<Api>, previous: Model<Api> | undefined): void {
    if (this.#selecting) return;
    if (isAuto(model)) {
      if (previous && !isAuto(previous)) this.#remember(previous, false);
    } else if (this.#live || this.#remembered) this.#remember(model, true);
  }

  /** Holds a verdict for the request that follows its prompt. */
  expect(verdict: RouterVerdict | undefined): void {
    this.#next = verdict;
  }

  /** After a run has failed on a model that the router picked: the entry of that failure, for the user's model to try. */
  fallBack(): string | undefined {
    const reply = this.#ctx.sessionManager.getBranch().flatMap(replyIn).at(-1);
    const { home } = this;
    if (!reply || !home || !isAuto(this.#ctx.model)) return undefined;
    const picked = reply.model;
    if (picked === nameOf(home) || !this.#find(picked)) return undefined;
    const isDenied = DENIED.test(reply.error) || TAKES_NO_TOOLS.test(reply.error);
    if (isDenied) this.#denied.add(picked);
    const later = isDenied ? " The router leaves it out for the rest of this run." : "";
    const text = `${picked} ${isDenied ? "was refused" : "failed"}, so your own model ${nameOf(home)} answers.${later}`;
    notify(this.#ctx, { level: "warning", text });
    this.#fallsBack = true;
    return reply.id;
  }

  /** Undefined only when the user has no model at all. */
  route({ reason, previous, failed, thinkingLevel }: ModelRouteRequest): ModelRoute | undefined {
    const { home } = this;
    if (home) process.env[PARENT_MODEL] = nameOf(home);
    if (this.#fallsBack && reason !== "direct") {
      this.#fallsBack = false;
      return home && { model: home, thinkingLevel };
    }
    const next = reason === "direct" ? undefined : this.#next;
    if (next) this.#next = undefined;
    const picked = this.#live && this.#find(next?.model);
    if (picked) return { model: picked, thinkingLevel: next?.thinking ?? thinkingLevel };
    // Staying put keeps the prompt cache.
    const last = this.#live ? (failed ?? previous) : undefined;
    if (last && this.#find(nameOf(last.model)))
      return { model: last.model, thinkingLevel: last.thinkingLevel ?? thinkingLevel };
    return home && { model: home, thinkingLevel };
  }

  #find(name: string | undefined): Model<Api> | undefined {
    return name === undefined ? undefined : this.callable.find((model) => nameOf(model) === name);
  }

  #remember(model: Model<Api>, picked: boolean): void {
    this.#remembered = { model: nameOf(model), picked };
    this.#pi.appendEntry(ENTRY, this.#remembered);
  }

  async #select(): Promise<void> {
    const { model, modelRegistry } = this.#ctx;
    const auto = modelRegistry.find(AUTO.provider, AUTO.id);
    if (!auto || !model || isAuto(model)) return;
    // With no provider the router has nothing to pick by, unless residency bars a model.
    const { asker, config } = this.#runtime;
    if (!config.residency.enabled && (await asker.providers({ use: "router" })).length === 0) return;
    // Pi names the selected model in the system prompt.
    if (sentSoFar(this.#ctx, "prompt").isFixed) {
      const text = `the router picks models from the next session on. In this one, the thinking so far is bound to a system prompt that names ${nameOf(model)}.`;
      notify(this.#ctx, { level: "info", text });
      return;
    }
    const thinking = this.#pi.getThinkingLevel();
    this.#remember(model, false);
    this.#selecting = true;
    try {
      await this.#pi.setModel(auto);
      this.#pi.setThinkingLevel(thinking);
    } finally {
      this.#selecting = false;
    }
  }
}
