import type { ExtensionAPI, ModelSelectEvent, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { hintOf } from "../../src/modules/router/module.ts";
import { realModels } from "../auto-model.ts";
import { notify } from "../display.ts";
import type { Extension } from "../extension.ts";
import { Loadout } from "../loadout.ts";
import { textOf } from "../messages.ts";
import { situationOf } from "../situation.ts";

const NO_MODEL = "jev/auto only chooses among your models, and you have none yet. Run /login, or set a provider's key.";

/** The entry adds the selections that came before the session had started. */
type Started = SessionStartEvent & { selections?: ModelSelectEvent[] };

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

export function hookRouter(extension: Extension): void {
  const { pi } = extension;
  const loadout = new Loadout(pi);
  /** Whether the next user message is the prompt that `before_agent_start` has routed. */
  let routed = false;

  pi.on(
    "session_start",
    extension.guarded(({ selections = [] }: Started, { auto }, ctx) => {
      for (const { model, previousModel } of selections) auto.selected(model, previousModel);
      loadout.recover(ctx);
      return auto.start();
    }),
  );
  pi.on(
    "session_tree",
    extension.guarded((_event, _session, ctx) => loadout.recover(ctx)),
  );
  pi.on(
    "model_select",
    extension.guarded(({ model, previousModel }, { auto }) => auto.selected(model, previousModel)),
  );
  pi.on(
    "input",
    extension.guarded((_event, _session, ctx) => loadout.restore(ctx)),
  );
  pi.on(
    "agent_settled",
    extension.guarded((_event, _session, ctx) => loadout.restore(ctx)),
  );
  // By now Pi has made its own retries, which stay on the model that failed.
  pi.on(
    "agent_before_settle",
    extension.guarded(({ outcome, entries }, { auto }) => {
      const targetId = outcome === "error" ? auto.fallBack() : undefined;
      if (targetId === undefined) return undefined;
      return { entries: [...entries, { type: "context_edit" as const, targetId, replacement: null }], continue: true };
    }),
  );

  pi.on(
    "before_agent_start",
    extension.guarded(async (event, session, ctx) => {
      if (event.messageType === "custom") return undefined;
      routed = true;
      const prompt = [{ type: "text" as const, text: event.prompt }, ...(event.images ?? [])];
      const look = situationOf(session, ctx, prompt, event.systemPromptOptions.skills ?? []);
      const verdict = await session.runtime.router.route(event.prompt, look);
      session.auto.expect(verdict);
      if (verdict?.readOnly) loadout.narrow();
      const content = verdict && hintOf(verdict);
      return content === undefined ? undefined : { message: { customType: "jev-router", content, display: true } };
    }),
  );

  pi.on(
    "turn_start",
    extension.guarded(async (_, session, ctx) => {
      const verdict = await session.runtime.router.escalate(situationOf(session, ctx, ""));
      if (verdict?.model) session.auto.expect(verdict);
    }),
  );

  pi.on(
    "message_end",
    extension.guarded(async ({ message }, session, ctx) => {
      if (message.role !== "user") return;
      const followUp = !routed;
      routed = false;
      if (!followUp) return;
      const look = situationOf(session, ctx, message.content);
      session.auto.expect(await session.runtime.router.route(textOf(message.content), look, ctx.signal));
    }),
  );
}
