// Does the tasks of one result's chart, and combines the verdicts of the shield and of trimming.
import { LRUCache } from "lru-cache";
import type { ResultFlowEvent, ResultTask } from "../../events/flows.ts";
import type { Decision } from "../../events/steps.ts";
import { aboutCall, argumentsOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { combine } from "../../machines/delivery.ts";
import type { PruneVerdict } from "../../machines/prune/events.ts";
import { resultMachine } from "../../machines/result/chart.ts";
import { LIMITS } from "../../policy/limits.ts";
import { Flow } from "../../runtime/flow.ts";
import { clip } from "../../workers/pieces.ts";
import { prune } from "../prune/module.ts";
import type { Services } from "../services.ts";
import { shield } from "../shield/module.ts";
import { adviceLine, warningLine, withheldNotice } from "../shield/wording.ts";
import type { Handlers, Replacement } from "../stream.ts";
import { ResultCase } from "./case.ts";
import { readsSavedOutput, type ToolResult } from "./facts.ts";

const SOURCE_CHARS = 80;

/** Where a value came from, for a dialog. */
function outputOf(call: ToolCall): string {
  const about = [call.tool, ...argumentsOf(call)].join(" ").replace(/\s+/g, " ");
  return `the output of ${clip(about, SOURCE_CHARS)}`;
}

/** Holds what one result has to know of earlier ones. */
export class Screening {
  readonly #services: Services;
  /** For each enclosing call, whether a result inside it was external. It settles once the shield has judged them all. */
  readonly #inside = new LRUCache<string, Promise<boolean>>({ max: LIMITS.queuedCases });
  /** The files in which Pi keeps external output that it cut. */
  readonly externalCopies: LRUCache<string, true> = new LRUCache({ max: LIMITS.queuedCases });
  /** The text of the latest results that were tidied. */
  readonly #untidied = new LRUCache<string, string>({ max: LIMITS.queuedCases, maxSize: LIMITS.resultChars });

  readonly handlers: Handlers = {
    "call.answered": async ({ result }, signal) => {
      const replacement = await this.screen(result, signal);
      return replacement && { type: "replace-output", replacement };
    },
  };

  constructor(services: Services) {
    this.#services = services;
  }

  /** Waits for the live modules only. Undefined when the result stays as it is. */
  async screen(result: ToolResult, signal?: AbortSignal): Promise<Replacement | undefined> {
    const { engine, scheduler, host, ledger, origin } = this.#services;
    const { call } = result;
    if (readsSavedOutput(call, host.place)) ledger.adopt(result.texts);
    origin.noteOutput(result);
    const modes = { shield: shield.mode(engine.config), trim: prune.mode(engine.config) };
    if (modes.shield === "off" && modes.trim === "off") return undefined;
    const made = new ResultCase(this.#services, result, modes);

    const inside = this.#inside.get(call.toolCallId);
    this.#inside.delete(call.toolCallId);
    const tellParent = modes.shield === "off" ? undefined : this.#joinParent(call);
    const delivery = Promise.withResolvers<void>();
    // A fault in live work reaches the hook, which then withholds.
    const fail = (error: unknown): undefined => void delivery.reject(error);
    let shielded: Promise<Decision<"shield"> | undefined> | undefined;
    let trimmed: PruneVerdict | undefined;

    const flow = new Flow<ResultFlowEvent, ResultTask>(engine, resultMachine, {
      async "await.inner"() {
        if (await inside) made.facts.external = true;
        return { type: "inner.screened" };
      },
      async "run.shield"() {
        shielded = scheduler.run(shield, made, { signal, mode: modes.shield }).catch(fail);
        tellParent?.((await shielded)?.opening.external ?? false);
        return { type: "result.shielded" };
      },
      async "run.trim"() {
        const input = { made, shielded: modes.shield === "live" ? shielded : undefined };
        trimmed = await scheduler.run(prune, input, { signal, mode: modes.trim }).catch(fail);
        return { type: "result.trimmed" };
      },
      deliver: () => delivery.resolve(),
    });
    const encloses = inside !== undefined;
    const screened = flow.send({ type: "result.arrived", ...aboutCall(call), ...modes, encloses });
    void scheduler.watch(screened);
    await Promise.race([delivery.promise, screened]);
    if (modes.shield !== "live" && modes.trim !== "live") return undefined;
    return this.#replacementOf(result, made, modes.shield === "live" ? await shielded : undefined, trimmed);
  }

  /** A result as it was before its repeats were pointed to, for those who compare results. Undefined for any other. */
  untidied(toolCallId: string): string | undefined {
    return this.#untidied.get(toolCallId);
  }

  /** Makes the enclosing result wait for this one. The function that it gives says whether this one was external. */
  #joinParent({ parentId }: ToolCall): ((isExternal: boolean) => void) | undefined {
    if (parentId === undefined) return undefined;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const anyIsExternal = Promise.all([this.#inside.get(parentId), promise]).then((each) => each.includes(true));
    this.#inside.set(parentId, anyIsExternal);
    return resolve;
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
      if (made.saved) this.#services.withheld.note(made.saved.id, shielded.id, made.facts.tool, made.survey?.digest);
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
