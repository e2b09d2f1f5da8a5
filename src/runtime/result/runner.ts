import { LRUCache } from "lru-cache";
import type { PruneVerdict, ShieldVerdict } from "../../events/verdicts.ts";
import { combine } from "../../machines/combine.ts";
import { modeOf, pruneModeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { ResultParts } from "../../workers/mask.ts";
import type { Services } from "../services.ts";
import { ResultCase, type ToolResult } from "./case.ts";
import { adviceLine, warningLine, withheldNotice } from "./wording.ts";

/** What the model gets in place of a result. */
export type Replacement =
  | { withheld: string }
  /** `parts.texts` has one entry for each block of the result, or one for them all when it was trimmed. */
  | { parts: ResultParts; before: string[]; after: string[] };

function replacementOf(
  result: ToolResult,
  made: ResultCase,
  shield?: ShieldVerdict,
  prune?: PruneVerdict,
): Replacement | undefined {
  const { body, warnings, advice } = combine(shield, prune);
  if (body === "withheld") return { withheld: withheldNotice(shield as ShieldVerdict, made.saved) };
  const before = warnings.map(warningLine);
  const after = [adviceLine(advice)].filter((line) => line !== undefined);
  if (body === "original" && before.length + after.length === 0) return undefined;
  const { texts, details, structuredContent } = made.masked ?? result;
  return {
    parts: { texts: body === "trimmed" ? [made.trimmed as string] : texts, details, structuredContent },
    before,
    after,
  };
}

/** Takes tool results to the shield and prune, and combines their verdicts. */
export class ResultRunner {
  readonly #services: Services;
  /** For each enclosing call, how many of the results inside it were flagged. */
  readonly #flagged = new LRUCache<string, number>({ max: LIMITS.queuedCases });

  constructor(services: Services) {
    this.#services = services;
  }

  /** Waits for the live modules only. Undefined when the result stays as it is. */
  async screen(result: ToolResult, signal?: AbortSignal): Promise<Replacement | undefined> {
    const { engine, background, conversation } = this.#services;
    const [shieldMode, pruneMode] = [modeOf(engine.config, "shield"), pruneModeOf(engine.config, "trim")];
    if (shieldMode === "off" && pruneMode === "off") return undefined;
    const { request } = conversation;

    const open = (ending?: AbortSignal) => {
      const made = new ResultCase(this.#services, result, {
        request,
        flaggedInside: this.#flagged.get(result.call.toolCallId) ?? 0,
      });
      const shield =
        shieldMode === "off"
          ? undefined
          : made.shield(shieldMode === "live", ending).then((verdict) => this.#note(result, verdict));
      const prune = pruneMode === "off" ? undefined : made.prune(pruneMode === "live", ending);
      background.watch(Promise.all([shield, prune]));
      return { made, shield, prune };
    };
    if (shieldMode !== "live" && pruneMode !== "live") {
      background.run(async (ending) => open(ending));
      return undefined;
    }
    const { made, shield, prune } = open(signal);
    const verdicts = await Promise.all([
      shieldMode === "live" ? shield : undefined,
      pruneMode === "live" ? prune : undefined,
    ]);
    return replacementOf(result, made, ...verdicts);
  }

  #note({ call: { parentId } }: ToolResult, verdict: ShieldVerdict): ShieldVerdict {
    const injected = verdict.warnings.some((warning) => warning.endsWith("injection"));
    if (parentId !== undefined && injected) this.#flagged.set(parentId, (this.#flagged.get(parentId) ?? 0) + 1);
    return verdict;
  }
}
