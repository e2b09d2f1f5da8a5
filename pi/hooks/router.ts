import type {
  BeforeAgentStartEvent,
  ExtensionAPI,
  ExtensionContext,
  ModelSelectEvent,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { hintOf } from "../../src/modules/router/module.ts";
import { actionOf } from "../../src/modules/stream.ts";
import { realModels } from "../auto-model.ts";
import { notify } from "../display.ts";
import type { Extension, Note } from "../extension.ts";
import type { Loadout } from "../loadout.ts";
import type { Session } from "../session.ts";
import { situationOf } from "../situation.ts";

const NO_MODEL = "jev/auto only chooses among your models, and you have none yet. Run /login, or set a provider's key.";

/** The entry adds the selections that came before the session had started. */
export type Started = SessionStartEvent & { selections?: ModelSelectEvent[] };

export type Route = Parameters<ExtensionAPI["registerVirtualModel"]>[0]["route"];

export function routeAuto(extension: Extension): Route {
  return (request, ctx) => {
    const model = request.previous?.model ?? realModels(ctx)[0];
    // Pi selects `jev/auto` by itself when there is no other model, and its own error does not say what to do.
    if (!model) notify(ctx, { level: "error", text: NO_MODEL });
    const fallback = { model: model ?? request.model, thinkingLevel: request.thinkingLevel };
    try {
      return extension.session?.auto.route(request) ?? fallback;
    } catch {
      // A throw would fail the request.
      return fallback;
    }
  };
}

export function startRouter({ selections = [] }: Started, { auto }: Session): Promise<void> {
  for (const { model, previousModel } of selections) auto.selected(model, previousModel);
  return auto.start();
}

export async function routePrompt(
  event: BeforeAgentStartEvent,
  session: Session,
  ctx: ExtensionContext,
  loadout: Loadout,
): Promise<Note | undefined> {
  if (event.messageType === "custom") return undefined;
  session.hasRoutedPrompt = true;
  const prompt = [{ type: "text" as const, text: event.prompt }, ...(event.images ?? [])];
  const look = situationOf(session, ctx, prompt, event.systemPromptOptions.skills ?? []);
  const actions = await session.runtime.stream.publish({ type: "route.due", prompt: event.prompt, look });
  const { verdict } = actionOf(actions, "route") ?? {};
  session.auto.expect(verdict);
  if (verdict?.readOnly) loadout.narrow();
  const content = verdict && hintOf(verdict);
  return content === undefined ? undefined : { customType: "jev-router", content, display: true };
}
