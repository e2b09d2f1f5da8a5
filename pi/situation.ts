import { homedir } from "node:os";
import type { Api, Model, UserMessage } from "@earendil-works/pi-ai";
import {
  type ExtensionContext,
  estimateTokens,
  loadSkillsFromDir,
  type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { Situation, Skill } from "../src/modules/router/module.ts";
import { cacheTermsOf } from "../src/policy/cost.ts";
import { isRecord } from "../src/policy/layers.ts";
import { locate } from "../src/policy/paths.ts";
import { infoOf, isAuto, scopeOf } from "./auto-model.ts";
import { sentSoFar } from "./binding.ts";
import { responseIn } from "./messages.ts";
import type { Session } from "./session.ts";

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
  branch: readonly SessionEntry[],
  model: Model<Api> | undefined,
): Pick<Situation, "outputTokens" | "thinking" | "cache"> {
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
      lifetimeMs: cacheTermsOf(model ?? { id: "" }, process.env.PI_CACHE_RETENTION).lifetimeMs,
      prefixChanged: since.some(({ type }) => type === "compaction" || type === "context_edit"),
    },
  };
}

const isPrompt = (entry: SessionEntry): boolean => entry.type === "message" && entry.message.role === "user";

/** The session as it was at the entry `leafId`, before the prompt. */
function situationAt(
  leafId: string | null,
  ...[session, ctx, prompt, skills]: Parameters<typeof situationOf>
): Situation {
  const { current, home } = session.auto;
  const added: UserMessage = { role: "user", content: prompt, timestamp: 0 };
  const branch = ctx.sessionManager.getBranch();
  const since = branch.splice(branch.findLastIndex(({ id }) => id === leafId) + 1);
  const uncounted = since.some(isPrompt) ? 0 : estimateTokens(added);
  const earlier = ctx.sessionManager
    .buildContextEntries()
    .flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  // Pi has no count after a compaction, nor for `jev/auto` before its first response.
  const tokens = ctx.getContextUsage()?.tokens ?? earlier.reduce((sum, message) => sum + estimateTokens(message), 0);
  const blocks = [added, ...earlier].flatMap((message): unknown => ("content" in message ? message.content : []));
  const images = blocks.filter((block) => isRecord(block) && block.type === "image").length;
  return {
    startsRun: skills !== undefined,
    auto: isAuto(ctx.model),
    contextTokens: Math.round(tokens + uncounted),
    hasImages: images > 0,
    ...sinceLastCall(ctx, branch, current),
    skills: skills ? skillsOf(session, ctx, skills) : [],
    models: session.auto.callable.map((model) => infoOf(model, images)),
    scope: scopeOf(ctx),
    toolsBound: sentSoFar(ctx, "tools").isFixed,
    current: current && infoOf(current, images),
    home: home && infoOf(home, images),
  };
}

/**
 * Takes a prompt that is not in the session yet, though in shadow it will be by the time the router looks. `skills` is
 * undefined for a follow-up, which comes when the run's tools and messages are already set.
 */
export function situationOf(
  session: Session,
  ctx: ExtensionContext,
  prompt: UserMessage["content"],
  skills?: readonly Skill[],
): () => Situation {
  const leafId = ctx.sessionManager.getLeafId();
  return () => situationAt(leafId, session, ctx, prompt, skills);
}
