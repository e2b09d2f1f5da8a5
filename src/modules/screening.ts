import { LRUCache } from "lru-cache";
import type { Decision } from "../events/steps.ts";
import type { PruneVerdict, ShieldVerdict } from "../events/verdicts.ts";
import { combine } from "../machines/combine.ts";
import { type Mode, modeOf, pruneModeOf } from "../policy/config.ts";
import { RUNAWAY } from "../policy/custom-patterns.ts";
import { LIMITS } from "../policy/limits.ts";
import type { ResultParts } from "../workers/mask.ts";
import type { Restorer } from "./placeholders/module.ts";
import type { Services } from "./services.ts";
import { type Inside, ResultCase } from "./result/case.ts";
import { readsSavedOutput, type ToolResult } from "./result/facts.ts";
import { Withheld } from "./shield/withheld.ts";
import { adviceLine, warningLine, withheldNotice } from "./shield/wording.ts";

/** What the model gets in place of a result. */
export type Replacement =
  | { withheld: string }
  /** `parts.texts` has one entry for each block of the result, or one for them all when it was trimmed. */
  | { parts: ResultParts; before: string[]; after: string[] };

interface Opened {
  made: ResultCase;
  shield: Promise<Decision<ShieldVerdict>> | undefined;
  prune: Promise<Decision<PruneVerdict>> | undefined;
}

const NOTHING_INSIDE: Inside = { flagged: 0, external: false };

/** Takes tool results to the shield and prune, and combines their verdicts. */
export class ResultRunner {
  readonly #restorer: Restorer;
  readonly withheld: Withheld;
  readonly #services: Services;
  /** For each enclosing call, what the results inside it came to. In shadow they may still be under way. */
  readonly #inside = new LRUCache<string, Promise<Inside>>({ max: LIMITS.queuedCases });
  /** The files in which Pi keeps external output that it cut. */
  readonly #externalCopies = new LRUCache<string, true>({ max: LIMITS.queuedCases });
  readonly #namedRunaways = new Set<string>();

  constructor(services: Services, restorer: Restorer) {
    this.#services = services;
    this.#restorer = restorer;
    this.withheld = new Withheld(services);
    services.bus.on("step", ({ event }) => {
      if (event.type === "failed" && event.detail?.startsWith(RUNAWAY)) this.#nameRunaway(event.detail);
    });
  }

  #nameRunaway(detail: string): void {
    if (this.#namedRunaways.has(detail)) return;
    this.#namedRunaways.add(detail);
    const text = `${detail}. Text that it cannot finish is not sent, and a live shield withholds it. Rewrite the pattern without nested repeats.`;
    this.#services.bus.publish("notice", { level: "error", text });
  }

  /** Waits for the live modules only. Undefined when the result stays as it is. */
  async screen(result: ToolResult, signal?: AbortSignal): Promise<Replacement | undefined> {
    const { engine, background, conversation } = this.#services;
    const [shieldMode, pruneMode] = [modeOf(engine.config, "shield"), pruneModeOf(engine.config, "trim")];
    const restored = this.#restorer.takeRestored(result.call.toolCallId);
    if (readsSavedOutput(result.call, this.#services.host.place)) this.#services.ledger.adopt(result.texts);
    if (shieldMode === "off" && pruneMode === "off") return undefined;
    const { request } = conversation;
    const open = (ending?: AbortSignal): Opened =>
      this.#open(result, { request, restored }, shieldMode, pruneMode, ending);
    if (shieldMode !== "live" && pruneMode !== "live") {
      background.run(async (ending) => open(ending));
      return undefined;
    }
    const { made, shield, prune } = open(signal);
    const [shielded, pruned] = await Promise.all([
      shieldMode === "live" ? shield : undefined,
      pruneMode === "live" ? prune : undefined,
    ]);
    return this.#replacementOf(result, made, shielded, pruned?.verdict);
  }

  #open(
    result: ToolResult,
    moment: { request: string; restored: string[] },
    shieldMode: Mode,
    pruneMode: Mode,
    signal?: AbortSignal,
  ): Opened {
    const { toolCallId, parentId } = result.call;
    const made = new ResultCase(this.#services, result, {
      ...moment,
      released: this.withheld.released,
      externalCopies: this.#externalCopies.keys(),
      // What only a module in shadow would bring back must not sway a live shield.
      screensRecovered: pruneMode === "live" || (pruneMode === "shadow" && shieldMode !== "live"),
      awaited: shieldMode === "live" || pruneMode === "live",
    });
    if (made.facts.external && made.fullOutputPath) this.#externalCopies.set(made.fullOutputPath, true);
    const inside = this.#inside.get(toolCallId) ?? Promise.resolve(NOTHING_INSIDE);
    this.#inside.delete(toolCallId);
    const shield =
      shieldMode === "off" ? undefined : inside.then((all) => made.shield(shieldMode === "live", all, signal));
    // A live trim waits for no shield in shadow. Otherwise both start together, and so share their request.
    const ready = pruneMode === "live" && shieldMode !== "live" ? Promise.resolve() : inside;
    const prune = pruneMode === "off" ? undefined : ready.then(() => made.prune(pruneMode === "live", signal));
    if (shield && parentId !== undefined) this.#noteInside(parentId, made, shield);
    this.#services.background.watch(Promise.all([shield, prune]));
    return { made, shield, prune };
  }

  #noteInside(parentId: string, made: ResultCase, shield: Promise<Decision<ShieldVerdict>>): void {
    const flagged = shield.then(
      ({ verdict }) => verdict.warnings.some((warning) => warning.endsWith("injection")),
      () => false,
    );
    const sum = Promise.all([this.#inside.get(parentId) ?? NOTHING_INSIDE, flagged]).then(([before, isFlagged]) => ({
      flagged: before.flagged + Number(isFlagged),
      external: before.external || made.facts.external,
    }));
    this.#inside.set(parentId, sum);
  }

  #replacementOf(
    result: ToolResult,
    made: ResultCase,
    shield?: Decision<ShieldVerdict>,
    prune?: PruneVerdict,
  ): Replacement | undefined {
    const { body, warnings, advice } = combine(shield?.verdict, prune);
    this.#services.ledger.issue(made.issued, made.file);
    if (shield && body === "withheld") {
      if (made.saved) this.withheld.note(made.saved.id, shield.id, made.facts.tool, made.survey?.digest);
      return { withheld: withheldNotice(shield.verdict, made) };
    }
    const { texts, details, structuredContent } = made.masked ?? result;
    // A script may parse the text of a nested result, so the result that encloses it carries the warning.
    const takesLines = !made.facts.nested || structuredContent !== undefined;
    const before = takesLines ? warnings.map(warningLine) : [];
    const after = [adviceLine(advice)].filter((line) => line !== undefined);
    if (body === "original" && before.length + after.length === 0) return undefined;
    const parts = { texts: body === "trimmed" ? [made.trimmed as string] : texts, details, structuredContent };
    return { parts, before, after };
  }
}
