import type { Api, Model } from "@earendil-works/pi-ai";
import {
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionAPI,
  type ExtensionContext,
  type ModelRoute,
  type ModelRouteRequest,
  parseArgs,
} from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import type { RouterVerdict } from "../src/events/verdicts.ts";
import { type Config, modeOf } from "../src/policy/config.ts";
import { type ModelInfo, nameOf, tiersOf } from "../src/runtime/router/tiers.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { latestEntry } from "./entries.ts";
import { responseIn } from "./messages.ts";

export const AUTO: { readonly provider: "jev"; readonly id: "auto" } = { provider: "jev", id: "auto" };

const ENTRY = "jev-model";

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

export function infoOf({ provider, id, contextWindow, input, reasoning, cost }: Model<Api>): ModelInfo {
  // Pi compacts before the window is full, and a change of model must not bring that about.
  const room = Math.max(contextWindow - DEFAULT_COMPACTION_SETTINGS.reserveTokens, Math.floor(contextWindow / 2));
  return { provider, id, contextWindow: room, seesImages: input.includes("image"), reasons: reasoning, cost };
}

/** The virtual model `jev/auto`: when it is selected, and which real model answers for it. */
export class AutoModel {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #runtime: Runtime;
  #remembered: v.InferOutput<typeof Remembered> | undefined;
  #next: RouterVerdict | undefined;
  #selecting = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, runtime: Runtime) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#runtime = runtime;
    const stored = latestEntry(ctx.sessionManager.getEntries(), ENTRY);
    this.#remembered = v.is(Remembered, stored) ? stored : undefined;
  }

  /** The model that the user chose. */
  get home(): Model<Api> | undefined {
    const { model } = this.#ctx;
    if (!isAuto(model)) return model;
    const { defaultProvider: provider = "", defaultModel: id = "" } = this.#pi.getSettings();
    return this.#find(this.#remembered?.model) ?? this.#find(nameOf({ provider, id })) ?? this.#standard;
  }

  /** For a user whose default is `jev/auto` itself. The first model of a catalogue may be its oldest. */
  get #standard(): Model<Api> | undefined {
    const models = realModels(this.#ctx);
    const infos = models.map(infoOf);
    const { standard } = tiersOf(
      infos,
      infos.find(({ reasons }) => reasons) ?? infos[0],
      this.#runtime.config.modules.router,
    ).models;
    return this.#find(standard && nameOf(standard)) ?? models[0];
  }

  /** The model that answers if the router changes nothing. */
  get current(): Model<Api> | undefined {
    if (!isAuto(this.#ctx.model) || !this.#live) return this.home;
    const message = responseIn(this.#ctx.sessionManager.getBranch().findLast(responseIn));
    return this.#find(message && nameOf({ provider: message.provider, id: message.model })) ?? this.home;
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

  /** Undefined only when the user has no model at all. */
  route({ reason, previous, failed, thinkingLevel }: ModelRouteRequest): ModelRoute | undefined {
    const next = reason === "direct" ? undefined : this.#next;
    if (next) this.#next = undefined;
    const picked = this.#live && this.#find(next?.model);
    if (picked) return { model: picked, thinkingLevel: next?.thinking ?? thinkingLevel };
    // Staying put keeps the prompt cache.
    const last = this.#live ? (failed ?? previous) : undefined;
    if (last && this.#find(nameOf(last.model)))
      return { model: last.model, thinkingLevel: last.thinkingLevel ?? thinkingLevel };
    const { home } = this;
    return home && { model: home, thinkingLevel };
  }

  #find(name: string | undefined): Model<Api> | undefined {
    return name === undefined ? undefined : realModels(this.#ctx).find((model) => nameOf(model) === name);
  }

  #remember(model: Model<Api>, picked: boolean): void {
    this.#remembered = { model: nameOf(model), picked };
    this.#pi.appendEntry(ENTRY, this.#remembered);
  }

  async #select(): Promise<void> {
    const { model, modelRegistry } = this.#ctx;
    const auto = modelRegistry.find(AUTO.provider, AUTO.id);
    if (!auto || !model || isAuto(model)) return;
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
