import { LRUCache } from "lru-cache";
import type { Decision } from "../events/steps.ts";
import { argumentsOf } from "../host/calls.ts";
import type { ToolCall } from "../host/host.ts";
import { combine } from "../machines/combine.ts";
import type { PruneVerdict } from "../machines/prune/events.ts";
import { LIMITS } from "../policy/limits.ts";
import { clip } from "../workers/pieces.ts";
import type { Restorer } from "./placeholders/runner.ts";
import { prune } from "./prune/module.ts";
import { ResultCase } from "./result/case.ts";
import { readsSavedOutput, type ToolResult } from "./result/facts.ts";
import type { History } from "./result/savings.ts";
import type { Services } from "./services.ts";
import { shield } from "./shield/module.ts";
import { Withheld } from "./shield/withheld.ts";
import { adviceLine, warningLine, withheldNotice } from "./shield/wording.ts";
import type { Handlers, Replacement } from "./stream.ts";

/** Takes tool results to the shield and prune, and combines their verdicts. */
export class ResultRunner {
  readonly #restorer: Restorer;
  readonly withheld: Withheld;
  readonly #services: Services;
  /** For each enclosing call, whether a result inside it was external. It settles once the shield has judged them all. */
  readonly #inside = new LRUCache<string, Promise<boolean>>({ max: LIMITS.queuedCases });
  /** The files in which Pi keeps external output that it cut. */
  readonly #externalCopies = new LRUCache<string, true>({ max: LIMITS.queuedCases });
  /** The text of the latest results that were tidied. */
  readonly #untidied = new LRUCache<string, string>({ max: LIMITS.queuedCases, maxSize: LIMITS.resultChars });
  readonly #history: () => History | undefined;

  readonly handlers: Handlers = {
    "call.answered": async ({ result }, signal) => {
      const replacement = await this.screen(result, signal);
      return replacement && { type: "replace-output", replacement };
    },
  };

  constructor(services: Services, restorer: Restorer, history: () => History | undefined) {
    this.#history = history;
    this.#services = services;
    this.#restorer = restorer;
    this.withheld = new Withheld(services);
  }

  /** Waits for the live modules only. Undefined when the result stays as it is. */
  async screen(result: ToolResult, signal?: AbortSignal): Promise<Replacement | undefined> {
    const { scheduler, host, ledger } = this.#services;
    const { toolCallId, parentId } = result.call;
    if (readsSavedOutput(result.call, host.place)) ledger.adopt(result.texts);
    this.#services.origin.noteOutput(result);
    const made = this.#caseOf(result);
    const after = this.#inside.get(toolCallId)?.then((isExternal) => {
      made().facts.external ||= isExternal;
    });
    this.#inside.delete(toolCallId);

    const shielding = scheduler.start(shield, made, { signal, after });
    if (shielding.live) made().shielded = shielding.result;
    // A live trim waits for no shield in shadow. Otherwise both start together, and so share their request.
    const trimsAlone = !shielding.live && prune.mode(this.#services.engine.config) === "live";
    const trimming = scheduler.start(prune, made, { signal, after: trimsAlone ? undefined : after });
    if (parentId !== undefined && shield.mode(this.#services.engine.config) !== "off") {
      const judged = Promise.all([this.#inside.get(parentId), shielding.result.catch(() => undefined)]);
      this.#inside.set(
        parentId,
        judged.then(([before, decision]) => before || (decision?.opening.external ?? false)),
      );
    }
    if (!shielding.live && !trimming.live) return undefined;
    const [shielded, trimmed] = await Promise.all([made().shielded, trimming.live ? trimming.result : undefined]);
    return this.#replacementOf(result, made(), shielded, trimmed);
  }

  /** A result as it was before its repeats were pointed to, for those who compare results. Undefined for any other. */
  untidied(toolCallId: string): string | undefined {
    return this.#untidied.get(toolCallId);
  }

  /** The case is made when a module first needs it, which in shadow is after the hook has returned. */
  #caseOf(result: ToolResult): () => ResultCase {
    const { engine, conversation } = this.#services;
    const [shieldMode, pruneMode] = [shield.mode(engine.config), prune.mode(engine.config)];
    const surroundings = {
      request: conversation.request,
      restored: this.#restorer.takeRestored(result.call.toolCallId),
      released: this.withheld.released,
      // What only a module in shadow would bring back must not sway a live shield.
      screensRecovered: pruneMode === "live" || (pruneMode === "shadow" && shieldMode !== "live"),
      awaited: shieldMode === "live" || pruneMode === "live",
      trimsLive: pruneMode === "live",
      history: this.#history(),
    };
    let made: ResultCase | undefined;
    return () => {
      made ??= new ResultCase(this.#services, result, { ...surroundings, externalCopies: this.#externalCopies.keys() });
      if (made.facts.external && made.fullOutputPath) this.#externalCopies.set(made.fullOutputPath, true);
      return made;
    };
  }

  #replacementOf(
    result: ToolResult,
    made: ResultCase,
    shielded?: Decision<"shield">,
    trimmed?: PruneVerdict,
  ): Replacement | undefined {
    const { body, warnings, advice } = combine(shielded?.verdict, trimmed);
    this.#services.ledger.issue(made.issued, made.file, outputOf(result.call));
    if (shielded && body === "withheld") {
      if (made.saved) this.withheld.note(made.saved.id, shielded.id, made.facts.tool, made.survey?.digest);
      return { withheld: withheldNotice(shielded.verdict, made) };
    }
    const { texts, details, structuredContent } = made.masked ?? result;
    if (body === "trimmed" && !made.isLong) {
      const text = texts.join("\n");
      this.#untidied.set(result.call.toolCallId, text, { size: text.length });
    }
    // A script may parse the text of a nested result, so the result that encloses it carries the warning.
    const takesLines = !made.facts.nested || structuredContent !== undefined;
    const before = takesLines ? warnings.map(warningLine) : [];
    const after = [adviceLine(advice)].filter((line) => line !== undefined);
    if (body === "original" && before.length + after.length === 0) return undefined;
    const parts = { texts: body === "trimmed" ? [made.trimmed as string] : texts, details, structuredContent };
    return { parts, before, after };
  }
}

const SOURCE_CHARS = 80;

/** Where a value came from, for a dialog. */
function outputOf(call: ToolCall): string {
  const about = [call.tool, ...argumentsOf(call)].join(" ").replace(/\s+/g, " ");
  return `the output of ${clip(about, SOURCE_CHARS)}`;
}
