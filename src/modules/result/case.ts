import type { Purpose } from "../../classifier/uses.ts";
import { type Failure, isFailure } from "../../events/causes.ts";
import { failed, type ResultEvent } from "../../events/events.ts";
import type { MaskClass } from "../../events/modules.ts";
import type { Classify } from "../../events/vocabulary.ts";
import type { Caller } from "../../host/workers.ts";
import { required } from "../../machines/machine.ts";
import { isLong, isWorthTrimming } from "../../machines/prune/table.ts";
import type { ShieldVerdict } from "../../machines/shield/events.ts";
import type { Mode } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { CaseTerms, Performed } from "../../runtime/module.ts";
import { asWithheld, newOutputPlace, type OutputPlace, saveOutput } from "../../store/outputs.ts";
import type { ResultParts } from "../../workers/mask.ts";
import type { Range } from "../../workers/pieces.ts";
import type { Issued } from "../../workers/redact/redactor.ts";
import type { Survey } from "../../workers/scan.ts";
import type { Services } from "../services.ts";
import { type Facts, factsOf, fileOf, fullOutputPathOf, type ToolResult } from "./facts.ts";
import { areFromFixtures } from "./fixtures.ts";
import { rangesOf, type SharedRequest, sharedRequest } from "./request.ts";
import { type History, type Savings, savingsOn } from "./savings.ts";

/**
 * One result before the shield and prune. It holds the content, and what their effects made of it. Making one costs
 * nothing, since in shadow no hook may wait for its facts.
 */
export class ResultCase {
  readonly fullOutputPath: string | undefined;
  /** The placeholders in whatever a live module made of it. */
  readonly issued: Issued[] = [];
  survey: Survey | undefined;
  masked: ResultParts | undefined;
  saved: OutputPlace | undefined;
  trimmed: string | undefined;
  /** What went wrong in the pool. */
  detail: string | undefined;
  readonly #services: Services;
  readonly #result: ToolResult;
  readonly #parts: ResultParts;
  readonly #text: string;
  readonly #modes: Record<"shield" | "trim", Mode>;
  /** The user's request, and what the model had when it made the call. */
  readonly #request: string;
  readonly #history: History | undefined;
  readonly #requests = new Map<boolean, SharedRequest>();
  #facts: Facts | undefined;
  #savings: Savings | undefined;
  #scan: Promise<ResultEvent> | undefined;

  constructor(services: Services, result: ToolResult, modes: Record<"shield" | "trim", Mode>) {
    const { texts, details, structuredContent } = result;
    this.#services = services;
    this.#result = result;
    this.#parts = { texts, details, structuredContent };
    this.#text = texts.join("\n");
    this.#modes = modes;
    this.#request = services.conversation.request;
    this.#history = services.context.history;
    this.fullOutputPath = fullOutputPathOf(result);
  }

  /** The file that its text came from. */
  get file(): string | undefined {
    return fileOf(this.#result.call, this.#services.host.place);
  }

  get facts(): Facts {
    const { host, results } = this.#services;
    const { fullOutputPath } = this;
    this.#facts ??= factsOf(this.#result, this.#text, !!fullOutputPath, host.place, results.externalCopies.keys());
    if (this.#facts.external && fullOutputPath) results.externalCopies.set(fullOutputPath, true);
    return this.#facts;
  }

  /** Worked out only if trimming is on. */
  get savings(): Savings {
    const { engine, host } = this.#services;
    const { call, isError } = this.#result;
    const live = this.#modes.trim === "live";
    const arrival = { call, text: this.#text, isError, facts: this.facts, history: this.#history, live };
    this.#savings ??= savingsOn(arrival, engine.config.modules.prune, host.place);
    return this.#savings;
  }

  /** Whether it is a log that is long enough to trim. */
  get isLong(): boolean {
    const policy = this.#services.engine.config.modules.prune;
    return isLong({ policy, result: this.facts }) && !this.savings.facts.asked;
  }

  /** Shield and trimming share one scan. */
  scan({ signal }: CaseTerms): Promise<ResultEvent> {
    this.#scan ??= this.#runScan(signal);
    return this.#scan;
  }

  /** They share one request too, if they are in the same mode. */
  classify({ questions }: Classify, purpose: Purpose, { live, deadline, signal }: CaseTerms): Promise<Performed> {
    return required(this.#requests.get(live))({ questions, purpose, deadline, signal });
  }

  #failed({ cause, detail }: Failure): ResultEvent {
    this.detail = detail;
    return failed(cause, detail);
  }

  /** The machines ask for nothing else until the scan has succeeded. */
  get #surveyed(): Survey {
    return required(this.survey);
  }

  async #runScan(signal?: AbortSignal): Promise<ResultEvent> {
    if (this.#text.length > LIMITS.resultChars) return failed("too-large");
    const { engine, workers, ledger, withheld, host } = this.#services;
    const { shield, trim } = this.#modes;
    const { call, isError } = this.#result;
    const { tool, failedCommand, external, nested } = this.facts;
    const { headLines, tailLines } = engine.config.modules.prune;
    // What only a module in shadow would bring back must not sway a live shield.
    const screensRecovered = trim === "live" || (trim === "shadow" && shield !== "live");
    const input = {
      parts: this.#parts,
      failedCommand,
      external,
      nested,
      restored: ledger.restoredInto(call.toolCallId),
      source: { file: this.file, fullOutputPath: this.fullOutputPath },
      ...(screensRecovered && this.isLong && { recover: { headLines, tailLines } }),
    };
    const surveyed = await workers.run("survey", input, { live: shield === "live" || trim === "live", signal });
    if (isFailure(surveyed)) return this.#failed(surveyed);
    this.survey = surveyed.output;
    const { scanned, digest, recovered, orders, known } = this.survey;
    const output = { tool, text: recovered + this.#text, isError, request: this.#request, digest, known };
    for (const live of [true, false]) this.#requests.set(live, sharedRequest(this.#services, output, live));
    if (withheld.released.has(digest)) return { ...scanned, released: true };
    return (await areFromFixtures(orders, call, host.place)) ? { ...scanned, quotedIn: "fixture" } : scanned;
  }

  async #masked(parts: ResultParts, masks: MaskClass[], caller: Caller): Promise<ResultParts | Failure> {
    const masked = await this.#services.workers.run("mask", { parts, masks, known: this.#surveyed.known }, caller);
    if (isFailure(masked)) return masked;
    for (const issued of masked.output.issued) this.issued.push(issued);
    return masked.output.parts;
  }

  async mask(masks: MaskClass[], caller: Caller): Promise<ResultEvent> {
    const masked = await this.#masked(this.#parts, masks, caller);
    if (isFailure(masked)) return this.#failed(masked);
    this.masked = masked;
    return { type: "masked" };
  }

  async save(masks: MaskClass[], caller: Caller): Promise<ResultEvent> {
    const texts = [this.#surveyed.recovered + this.#text];
    const redacted = await this.#masked({ texts }, ["credentials", ...masks], caller);
    if (isFailure(redacted)) return this.#failed(redacted);
    const place = newOutputPlace(this.#services.folders.outputs);
    const marked = asWithheld(place, this.facts.toolCallId, redacted.texts.join(""));
    if (!(await saveOutput(place, marked))) return failed("storage");
    this.saved = place;
    return { type: "saved" };
  }

  async trim(
    keepPieces: number[],
    shield: ShieldVerdict | undefined,
    { live, signal }: CaseTerms,
  ): Promise<ResultEvent> {
    const { workers, folders, engine, bus } = this.#services;
    const { recovered, known } = this.#surveyed;
    const policy = engine.config.modules.prune;
    const { headLines, tailLines } = policy;
    // Nothing of it reaches the model, and a second saved copy would be a way round the shield.
    if (shield?.outcome === "withhold")
      return { type: "trimmed", chars: this.facts.chars, lines: this.facts.lines, recoveredLines: 0 };

    const ranges = rangesOf(recovered + this.#text, engine.config, true);
    const keep = keepPieces.map((index): Range => {
      const [start, end] = ranges[index] as Range;
      return [start - recovered.length, end - recovered.length];
    });
    const place = newOutputPlace(folders.outputs);
    const masks = shield?.masks ?? [];
    const { fullOutputPath } = this;
    const { repeats, facts } = this.savings;
    const input = { text: this.#text, known, masks, path: place.path };
    const asDisplayed = facts.terminalChars !== undefined;
    const trimmed = this.isLong
      ? await workers.run("trim", { ...input, fullOutputPath, keep, headLines, tailLines }, { live, signal })
      : await workers.run("tidy", { ...input, repeats, asDisplayed }, { live, signal });
    if (isFailure(trimmed)) return this.#failed(trimmed);
    const { text, full, lines, recoveredLines, issued } = trimmed.output;
    const event = { type: "trimmed", chars: text.length, lines, recoveredLines } as const;
    if (!isWorthTrimming({ policy, result: this.facts }, event)) return event;
    if (live && !(await saveOutput(place, full))) return failed("storage");
    if (live) for (const each of issued) this.issued.push(each);
    this.trimmed = text;
    const { toolCallId } = this.facts;
    bus.publish("trimmed", { toolCallId, live, whole: this.#text, kept: text, path: place.path });
    return event;
  }
}
