import type { UserMessage } from "@earendil-works/pi-ai";
import { estimateTokens, loadSkillsFromDir, type SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Situation, Skill } from "../src/modules/router/module.ts";
import { nameOf } from "../src/modules/router/tiers.ts";
import { isRecord } from "../src/policy/layers.ts";
import { locate } from "../src/policy/paths.ts";
import { catalogueOf } from "./auto-model.ts";
import { cacheTermsOfNamed, sentSoFar } from "./binding.ts";
import { isPrompt, removes, responseIn } from "./messages.ts";
import type { Session } from "./session.ts";

function skillsOf({ runtime: { config, host } }: Session, loaded: readonly Skill[]): Skill[] {
  const { skillSuggestion, skillsDirs } = config.modules.router;
  if (!skillSuggestion) return [];
  const folders = skillsDirs.map((dir) => locate(dir, host.place.cwd, host.place.home));
  return [...loaded, ...folders.flatMap((dir) => loadSkillsFromDir({ dir, source: "jev" }).skills)];
}

const warmsCache = (entry: SessionEntry): boolean => entry.type === "usage" && entry.kind === "cache_warm";

/**
 * Takes a prompt that is not in the session yet, though in shadow it will be by the time the router looks. `skills` is
 * undefined for a follow-up, which comes when the run's tools and messages are already set.
 */
export function situationOf(
  session: Session,
  prompt: UserMessage["content"],
  skills?: readonly Skill[],
): () => Situation {
  const { ctx, runtime } = session;
  const leafId = ctx.sessionManager.getLeafId();
  return () => {
    const branch = ctx.sessionManager.getBranch();
    const later = branch.splice(branch.findLastIndex(({ id }) => id === leafId) + 1);
    const added: UserMessage = { role: "user", content: prompt, timestamp: 0 };
    const uncounted = later.some(isPrompt) ? 0 : estimateTokens(added);
    const entries = ctx.sessionManager.buildContextEntries();
    const earlier = entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
    // Pi has no count after a compaction, nor for `jev/auto` before its first response.
    const tokens = ctx.getContextUsage()?.tokens ?? earlier.reduce((sum, message) => sum + estimateTokens(message), 0);
    const blocks = [added, ...earlier].flatMap((message): unknown => ("content" in message ? message.content : []));
    const images = blocks.filter((block) => isRecord(block) && block.type === "image").length;

    const at = branch.findLastIndex(responseIn);
    const response = responseIn(branch[at]);
    const sinceResponse = response ? branch.slice(at) : [];
    const touched = sinceResponse.findLast(warmsCache) ?? sinceResponse[0];
    const last = response && `${response.provider}/${response.model}`;
    const choice = runtime.auto.choiceIn(catalogueOf(session, images), last);
    return {
      ...choice,
      startsRun: skills !== undefined,
      contextTokens: Math.round(tokens + uncounted),
      hasImages: images > 0,
      outputTokens: response?.usage.output ?? 0,
      thinking: response?.thinkingLevel ?? ctx.thinkingLevel ?? "off",
      cache: {
        idleMs: touched && Math.max(0, Date.now() - Date.parse(touched.timestamp)),
        lifetimeMs: cacheTermsOfNamed(ctx, choice.current ? nameOf(choice.current) : "").lifetimeMs,
        prefixChanged: sinceResponse.some(removes),
      },
      skills: skills ? skillsOf(session, skills) : [],
      toolsBound: sentSoFar(ctx, "tools").isFixed,
    };
  };
}
