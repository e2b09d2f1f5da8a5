import { homedir } from "node:os";
import type { Api, Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, loadSkillsFromDir } from "@earendil-works/pi-coding-agent";
import { cacheLifetimeMs } from "../src/policy/cost.ts";
import { locate } from "../src/policy/paths.ts";
import type { Situation, Skill } from "../src/runtime/router/runner.ts";
import type { ModelInfo } from "../src/runtime/router/tiers.ts";
import { isAuto, realModels } from "./auto-model.ts";
import { responseIn } from "./messages.ts";
import type { Session } from "./session.ts";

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

/** What the latest response says of the thinking level and of the prompt cache. */
function sinceLastCall(
  ctx: ExtensionContext,
  model: Model<Api> | undefined,
): Pick<Situation, "outputTokens" | "thinking" | "cache"> {
  const branch = ctx.sessionManager.getBranch();
  const at = branch.findLastIndex((entry) => responseIn(entry) !== undefined);
  const response = responseIn(branch[at]);
  const since = response ? branch.slice(at) : [];
  const touched = since.findLast(
    (entry, index) => index === 0 || (entry.type === "usage" && entry.kind === "cache_warm"),
  );
  return {
    outputTokens: response?.usage.output ?? 0,
    thinking: response?.thinkingLevel ?? ctx.thinkingLevel ?? "off",
    cache: {
      idleMs: touched && Math.max(0, Date.now() - Date.parse(touched.timestamp)),
      lifetimeMs: Math.round(cacheLifetimeMs(model?.promptCache, process.env.PI_CACHE_RETENTION)),
      prefixChanged: since.some(({ type }) => type === "compaction" || type === "context_edit"),
    },
  };
}

/** `skills` is undefined for a follow-up, which comes when the run's tools and messages are already set. */
export function situationOf(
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
    ...sinceLastCall(ctx, current),
    skills: skills ? skillsOf(session, ctx, skills) : [],
    models: realModels(ctx).map(infoOf),
    current: current && infoOf(current),
    home: home && infoOf(home),
  };
}
