// Tells the router of Pi's models, and does what it says with `jev/auto`.
import type { Api, Model } from "@earendil-works/pi-ai";
import {
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionContext,
  type ModelRoute,
  type ModelRouteRequest,
  type ModelSelectEvent,
  parseArgs,
} from "@earendil-works/pi-coding-agent";
import { AUTO } from "../src/events/modules.ts";
import type { Catalogue } from "../src/modules/router/auto.ts";
import { type ModelInfo, nameOf } from "../src/modules/router/tiers.ts";
import { actionOf } from "../src/modules/stream.ts";
import type { Config } from "../src/policy/config.ts";
import { bindingOf, modelNamed, sentSoFar } from "./binding.ts";
import { notify } from "./display.ts";
import type { Session } from "./session.ts";

const NO_MODEL = "jev/auto only chooses among your models, and you have none yet. Run /login, or set a provider's key.";

/** A subagent is a Pi that is started with its parent's selection, and `jev/auto` alone does not say whose model it was. */
const inherited = process.env.PI_JEV_PARENT_MODEL;

export function isAuto(model: Model<Api> | undefined): boolean {
  return model?.provider === AUTO.provider && model.id === AUTO.id;
}

function realModels(ctx: ExtensionContext): Model<Api>[] {
  return ctx.modelRegistry.getAvailable().filter((model) => model.api !== "pi-virtual");
}

function infoOf(model: Model<Api>, images: number): ModelInfo {
  const { provider, id, contextWindow, input, reasoning, cost } = model;
  const mostImages = model.inputLimits?.images?.maxPerRequest ?? Number.POSITIVE_INFINITY;
  return {
    provider,
    id,
    cost,
    // Pi compacts before the window is full, and a change of model must not bring that about.
    contextWindow: Math.max(contextWindow - DEFAULT_COMPACTION_SETTINGS.reserveTokens, Math.floor(contextWindow / 2)),
    seesImages: input.includes("image") && images <= mostImages,
    reasons: reasoning,
    // On Bedrock this reads a file, and it is asked of few models.
    get bindsTools() {
      return bindingOf(model, "tools") !== undefined;
    },
  };
}

/** For a request with this many images. */
export function catalogueOf({ pi, ctx }: Session, images = 0): Catalogue {
  const { defaultProvider: provider = "", defaultModel: id = "" } = pi.getSettings();
  const scope = ctx.scopedModels?.map(({ model }) => nameOf(model));
  return {
    selected: ctx.model && infoOf(ctx.model, images),
    available: realModels(ctx).map((model) => infoOf(model, images)),
    scope: scope?.length ? scope : undefined,
    defaults: [inherited, nameOf({ provider, id })],
  };
}

/** The model that the user chose, which `jev/auto` stands for while it is selected. */
export function homeOf(session: Session): Model<Api> | undefined {
  const { ctx, runtime } = session;
  if (!isAuto(ctx.model)) return ctx.model;
  const { home } = runtime.auto.choiceIn(catalogueOf(session));
  return home && modelNamed(ctx, nameOf(home));
}

export function publishSelection({ model, previousModel }: ModelSelectEvent, { runtime }: Session): Promise<unknown> {
  const previous = previousModel && nameOf(previousModel);
  return runtime.stream.publish({ type: "model.selected", model: nameOf(model), previous });
}

/** At the start of a session, and after a change from the config `before`. */
export async function reviewSelection({ pi, ctx, runtime }: Session, before?: Config): Promise<void> {
  const auto = ctx.modelRegistry.find(AUTO.provider, AUTO.id);
  if (!auto || !ctx.model) return;
  const actions = await runtime.stream.publish({
    type: "selection.due",
    selected: nameOf(ctx.model),
    before,
    isNamed: !!parseArgs(process.argv.slice(2)).model,
    // Pi names the selected model in the system prompt.
    isPromptFixed: () => sentSoFar(ctx, "prompt").isFixed,
  });
  if (!actionOf(actions, "select-auto")) return;
  const thinking = pi.getThinkingLevel();
  await pi.setModel(auto);
  pi.setThinkingLevel(thinking);
}

/** Undefined only when the user has no model at all. */
export async function routeRequest(request: ModelRouteRequest, session: Session): Promise<ModelRoute | undefined> {
  const home = homeOf(session);
  if (home) process.env.PI_JEV_PARENT_MODEL = nameOf(home);
  const last = request.failed ?? request.previous;
  const actions = await session.runtime.stream.publish({
    type: "model.due",
    catalogue: catalogueOf(session),
    isDirect: request.reason === "direct",
    last: last && { model: nameOf(last.model), thinking: last.thinkingLevel },
  });
  const choice = actionOf(actions, "use-model");
  const model = choice && modelNamed(session.ctx, choice.model);
  return model && { model, thinkingLevel: choice.thinking ?? request.thinkingLevel };
}

/** Where the router has given no answer. A throw would fail the request. */
export function anyRoute(request: ModelRouteRequest, ctx: ExtensionContext): ModelRoute {
  const model = request.previous?.model ?? realModels(ctx)[0];
  // Pi selects `jev/auto` by itself when there is no other model, and its own error does not say what to do.
  if (!model) notify(ctx, { level: "error", text: NO_MODEL });
  return { model: model ?? request.model, thinkingLevel: request.thinkingLevel };
}
