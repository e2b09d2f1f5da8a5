import { homedir } from "node:os";
import type { Api, Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, loadSkillsFromDir } from "@earendil-works/pi-coding-agent";
import { THINKING_LEVELS } from "../../src/events/modules.ts";
import { locate } from "../../src/policy/paths.ts";
import { hintOf, type Situation, type Skill } from "../../src/runtime/router/runner.ts";
import type { ModelInfo } from "../../src/runtime/router/tiers.ts";
import { AUTO, isAuto, realModels } from "../auto-model.ts";
import type { Extension } from "../extension.ts";
import { Loadout } from "../loadout.ts";
import { textOf } from "../messages.ts";
import type { Session } from "../session.ts";

function infoOf({ provider, id, contextWindow, input, reasoning, cost }: Model<Api>): ModelInfo {
  return { provider, id, contextWindow, seesImages: input.includes("image"), reasons: reasoning, cost };
}

function skillsOf({ runtime }: Session, ctx: ExtensionContext, loaded: readonly Skill[]): Skill[] {
  const { skillSuggestion, skillsDirs } = runtime.config.modules.router;
  if (!skillSuggestion) return [];
  return [
    ...loaded,
    ...skillsDirs.flatMap((dir) => loadSkillsFromDir({ dir: locate(dir, ctx.cwd, homedir()), source: "jev" }).skills),
  ];
}

/** `skills` is undefined for a follow-up, which comes when the run's tools and messages are already set. */
function situationOf(
  session: Session,
  ctx: ExtensionContext,
  newImages: boolean,
  skills?: readonly Skill[],
): Situation {
  const { current, home } = session.auto;
  const holdsImage = (content: unknown): boolean =>
    Array.isArray(content) && content.some((block) => block.type === "image");
  const entries = ctx.sessionManager.buildContextEntries();
  return {
    startsRun: skills !== undefined,
    auto: isAuto(ctx.model),
    contextTokens: Math.round(ctx.getContextUsage()?.tokens ?? 0),
    hasImages:
      newImages ||
      entries.some(
        (entry) => entry.type === "message" && "content" in entry.message && holdsImage(entry.message.content),
      ),
    skills: skills ? skillsOf(session, ctx, skills) : [],
    models: realModels(ctx).map(infoOf),
    current: current && infoOf(current),
    home: home && infoOf(home),
  };
}

export function hookRouter(extension: Extension): void {
  const { pi } = extension;
  const loadout = new Loadout(pi);
  /** Whether the next user message is the prompt that `before_agent_start` has routed. */
  let routed = false;

  pi.registerVirtualModel({
    ...AUTO,
    name: "Auto (pi-jev)",
    thinkingLevels: THINKING_LEVELS,
    route: (request, ctx) => {
      const fallback = {
        model: request.previous?.model ?? realModels(ctx)[0] ?? request.model,
        thinkingLevel: request.thinkingLevel,
      };
      try {
        return extension.session?.auto.route(request) ?? fallback;
      } catch {
        // A throw would fail the request.
        return fallback;
      }
    },
  });

  pi.on(
    "session_start",
    extension.guarded((_, { auto }, ctx) => {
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
    extension.guarded(() => loadout.restore()),
  );
  pi.on(
    "agent_settled",
    extension.guarded(() => loadout.restore()),
  );

  pi.on(
    "before_agent_start",
    extension.guarded(async (event, session, ctx) => {
      if (event.messageType === "custom") return undefined;
      routed = true;
      const look = () => situationOf(session, ctx, !!event.images?.length, event.systemPromptOptions.skills ?? []);
      const verdict = await session.runtime.router.route(event.prompt, look);
      session.auto.expect(verdict);
      if (verdict?.readOnly) loadout.narrow();
      const content = verdict && hintOf(verdict);
      return content === undefined ? undefined : { message: { customType: "jev-router", content, display: true } };
    }),
  );

  pi.on(
    "message_end",
    extension.guarded(async ({ message }, session, ctx) => {
      if (message.role !== "user") return;
      const followUp = !routed;
      routed = false;
      if (!followUp) return;
      const images = Array.isArray(message.content) && message.content.some((block) => block.type === "image");
      session.auto.expect(
        await session.runtime.router.route(
          textOf(message.content),
          () => situationOf(session, ctx, images),
          ctx.signal,
        ),
      );
    }),
  );
}
