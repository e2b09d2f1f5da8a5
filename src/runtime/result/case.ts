import { type Failure, isFailure } from "../../classifier/provider.ts";
import type { EffectOf, Task } from "../../events/effects.ts";
import { type EventOf, failed, type ResultEvent } from "../../events/events.ts";
import type { MaskClass, PruneVerdict, ShieldVerdict } from "../../events/verdicts.ts";
import { isWorthTrimming } from "../../machines/prune/table.ts";
import { LIMITS } from "../../policy/limits.ts";
import { newOutputPlace, type OutputPlace, saveOutput } from "../../store/outputs.ts";
import type { ResultParts } from "../../workers/mask.ts";
import { countLines, type Range } from "../../workers/pieces.ts";
import { accessOf, isShell, traitsOf } from "../calls.ts";
import { deadlineIn } from "../deadline.ts";
import type { Performed } from "../engine.ts";
import type { ToolCall } from "../host.ts";
import type { Services } from "../services.ts";
import { rangesOf, SharedRequest } from "./request.ts";

export interface ToolResult extends ResultParts {
  call: ToolCall;
  isError: boolean;
}

/** What the runner knows of a result beyond the result itself. */
export interface Surroundings {
  request: string;
  flaggedInside: number;
}

const failure = ({ cause, detail }: Failure): ResultEvent => failed(cause, detail);

const stored = (place: OutputPlace, text: string): Promise<boolean> =>
  saveOutput(place, text).then(
    () => true,
    () => false,
  );

/** One result before the shield and prune. It holds the content, and what their effects made of it. */
export class ResultCase {
  masked: ResultParts | undefined;
  saved: OutputPlace | undefined;
  trimmed: string | undefined;
  readonly #services: Services;
  readonly #parts: ResultParts;
  readonly #text: string;
  readonly #facts: Omit<EventOf<"result.seen">, "live">;
  readonly #request: SharedRequest;
  #scan: Promise<ResultEvent> | undefined;
  #liveShield: Promise<ShieldVerdict> | undefined;

  constructor(services: Services, { call, isError, ...parts }: ToolResult, { request, flaggedInside }: Surroundings) {
    const text = parts.texts.join("\n");
    const builtIn = isShell(call) || accessOf(call) !== undefined || ["codemode", "tool_search"].includes(call.tool);
    this.#services = services;
    this.#parts = parts;
    this.#text = text;
    this.#request = new SharedRequest(services, { tool: call.tool, text, isError, request });
    this.#facts = {
      type: "result.seen",
      toolCallId: call.toolCallId,
      tool: call.tool,
      nested: call.parentId !== undefined,
      external: !builtIn || (traitsOf(call, services.host.place)?.fetches ?? false),
      failedCommand: isError && isShell(call),
      acknowledgement: accessOf(call) === "write",
      flaggedInside,
      chars: text.length,
      lines: countLines(text),
    };
  }

  shield(live: boolean, signal?: AbortSignal): Promise<ShieldVerdict> {
    const verdict = this.#decide("shield", live, signal);
    if (live) this.#liveShield = verdict;
    return verdict;
  }

  prune(live: boolean, signal?: AbortSignal): Promise<PruneVerdict> {
    return this.#decide("prune", live, signal);
  }

  async #decide<M extends "shield" | "prune">(module: M, live: boolean, signal?: AbortSignal) {
    const { engine } = this.#services;
    const deadline = deadlineIn(engine.config.modules[module].timeoutMs);
    const perform = async (task: Task): Promise<Performed> =>
      task.type === "classify"
        ? this.#request.join({ questions: task.questions, live, deadline, signal })
        : { event: await this.#work(task, live, signal) };
    return (await engine.decide(module, { ...this.#facts, live }, perform)).verdict;
  }

  #work(task: Task, live: boolean, signal?: AbortSignal): Promise<ResultEvent> {
    if (task.type === "mask") return this.#mask(task.masks, signal);
    if (task.type === "save") return this.#save(signal);
    if (task.type === "trim") return this.#trim(task, live, signal);
    this.#scan ??= this.#runScan(signal);
    return this.#scan;
  }

  async #runScan(signal?: AbortSignal): Promise<ResultEvent> {
    if (this.#text.length > LIMITS.resultChars) return failed("too-large");
    const scan = await this.#services.workers.run(
      "scan",
      { parts: this.#parts, failedCommand: this.#facts.failedCommand },
      signal,
    );
    return isFailure(scan) ? failure(scan) : scan.output;
  }

  async #mask(masks: MaskClass[], signal?: AbortSignal): Promise<ResultEvent> {
    const masked = await this.#services.workers.run("mask", { parts: this.#parts, masks }, signal);
    if (isFailure(masked)) return failure(masked);
    this.masked = masked.output;
    return { type: "masked" };
  }

  async #save(signal?: AbortSignal): Promise<ResultEvent> {
    const { workers, folders } = this.#services;
    const redacted = await workers.run("redact", { text: this.#text, masks: [] }, signal);
    if (isFailure(redacted)) return failure(redacted);
    const place = newOutputPlace(folders.outputs);
    if (!(await stored(place, redacted.output))) return failed("storage");
    this.saved = place;
    return { type: "saved" };
  }

  async #trim({ keepPieces }: EffectOf<"trim">, live: boolean, signal?: AbortSignal): Promise<ResultEvent> {
    const { workers, folders, engine } = this.#services;
    const policy = engine.config.modules.prune;
    const { headLines, tailLines } = policy;
    const masks = (await this.#liveShield)?.masks ?? [];
    const ranges = rangesOf(this.#text, engine.config, true);
    const keep = keepPieces.map((index) => ranges[index] as Range);
    const place = newOutputPlace(folders.outputs);
    const trimmed = await workers.run(
      "trim",
      { text: this.#text, keep, headLines, tailLines, masks, path: place.path },
      signal,
    );
    if (isFailure(trimmed)) return failure(trimmed);
    const { text, full, lines, recoveredLines } = trimmed.output;
    const event = { type: "trimmed", chars: text.length, lines, recoveredLines } as const;
    const worthIt = isWorthTrimming({ policy, result: { ...this.#facts, live } }, event);
    if (live && worthIt && !(await stored(place, full))) return failed("storage");
    this.trimmed = text;
    const { toolCallId } = this.#facts;
    if (worthIt)
      this.#services.bus.publish("trimmed", { toolCallId, live, whole: this.#text, kept: text, path: place.path });
    return event;
  }
}
