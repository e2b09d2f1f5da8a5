import { questionsNamed } from "../../classifier/questions.ts";
import { isFailure } from "../../events/causes.ts";
import type { Task } from "../../events/effects.ts";
import { failed, type ResultEvent } from "../../events/events.ts";
import type { OldOutput } from "../../machines/context/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING } from "../../policy/questions.ts";
import { deadlineIn } from "../../runtime/deadline.ts";
import { newOutputPlace, saveOutput } from "../../store/outputs.ts";
import type { Services } from "../services.ts";
import type { Item, Output } from "./items.ts";
import { stubFor } from "./stubs.ts";
import { unpinned } from "./survey.ts";

interface Subject {
  items: readonly Item[];
  outputs: OldOutput[];
  request: string;
  live: boolean;
  signal: AbortSignal | undefined;
}

/** Answers the effects of one case of context pruning, and holds the stubs that it wrote. */
export class Batch {
  readonly stubs: Map<Item, string> = new Map();
  readonly #services: Services;
  readonly #subject: Subject;

  constructor(services: Services, subject: Subject) {
    this.#services = services;
    this.#subject = subject;
  }

  async perform(task: Task): Promise<ResultEvent> {
    if (task.type === "survey") return { type: "surveyed", outputs: this.#subject.outputs };
    if (task.type === "weigh") return this.#weigh(this.itemsOf(task.outputs));
    return task.type === "stub" ? this.#stub(this.itemsOf(task.outputs)) : failed("internal");
  }

  itemsOf(ids: readonly string[]): Item[] {
    if (ids.length === 0) return [];
    const wanted = new Set(ids);
    return this.#subject.items.filter(({ id }) => wanted.has(id));
  }

  /** Each output is a request of its own: several in one state spoil the answers. */
  async #weigh(items: Item[]): Promise<ResultEvent> {
    const { asker, engine } = this.#services;
    const { request, live, signal } = this.#subject;
    const patience = { deadline: deadlineIn(engine.config.modules.prune.timeoutMs), signal };
    const clips = { user_request: LIMITS.requestChars, tool_output: LIMITS.trimPieceChars };
    const heard = await Promise.all(
      items.map(async ({ id, output, texts }) => {
        const state = {
          setting: SETTING,
          tool: output?.call.tool ?? "",
          user_request: request,
          tool_output: texts.join("\n"),
        };
        const { event } = await asker.ask(
          { kind: "result", live, questions: questionsNamed(["relevance"]), state, clips },
          patience,
        );
        return { id, event };
      }),
    );
    const answered = heard.flatMap(({ id, event }) =>
      event.type === "answered" ? [{ id, answers: event.pieces[0] ?? {} }] : [],
    );
    const failure = heard.map(({ event }) => event).find((event) => event.type === "failed");
    if (failure && answered.length === 0) return failure;
    const [outputs, pieces] = [answered.map(({ id }) => id), answered.map(({ answers }) => answers)];
    return { type: "weighed", outputs, pieces, ...(failure && { cause: failure.cause }) };
  }

  async #stub(items: Item[]): Promise<ResultEvent> {
    const { signal } = this.#subject;
    const deadline = deadlineIn(LIMITS.taskMs);
    for (const item of items) {
      if (signal?.aborted) return failed("aborted");
      const output = item.output as Output;
      const savedAt = performance.now() < deadline && (await this.#copy(item));
      if (savedAt) this.stubs.set(item, stubFor(item, output, savedAt));
    }
    // A pointer that was spared, or could not be saved, keeps what it points to.
    const going = unpinned(
      [...this.stubs.keys()].map(({ id }) => id),
      this.#subject.items,
    );
    const staying = items.filter(({ id }) => !going.has(id));
    for (const item of staying) this.stubs.delete(item);
    return { type: "stubbed", unsaved: staying.map(({ id }) => id) };
  }

  /** The path of a redacted copy. In shadow nothing is written. */
  async #copy({ cut, texts, output }: Item): Promise<string | undefined> {
    const { workers, folders, ledger } = this.#services;
    const { live, signal } = this.#subject;
    if (cut?.live && cut.savedAt) return cut.savedAt;
    const place = newOutputPlace(folders.outputs);
    if (!live) return place.path;
    const parts = { texts: [(cut?.whole ?? texts).join("\n")] };
    const masked = await workers.run("mask", { parts, masks: ["credentials"] }, { live, signal });
    if (isFailure(masked)) return undefined;
    ledger.issue(masked.output.issued, output?.file?.path);
    return saveOutput(place, masked.output.parts.texts.join("")).then(
      () => place.path,
      () => undefined,
    );
  }
}
