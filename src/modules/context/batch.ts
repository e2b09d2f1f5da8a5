// The two tasks of a batch that take time: asking which outputs are still needed, and saving those that go.
import { questionsNamed } from "../../classifier/questions.ts";
import { isFailure } from "../../events/causes.ts";
import { failed, type ResultEvent } from "../../events/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { SETTING } from "../../policy/questions.ts";
import { deadlineIn } from "../../runtime/deadline.ts";
import { newOutputPlace, saveOutput } from "../../store/outputs.ts";
import type { Services } from "../services.ts";
import type { Item, Output } from "./items.ts";
import { stubFor } from "./stubs.ts";
import { unpinned } from "./survey.ts";

export interface Batch {
  services: Services;
  /** The whole context, and the stubs that have been written for it. */
  all: readonly Item[];
  stubs: Map<Item, string>;
  request: string;
  live: boolean;
  signal: AbortSignal | undefined;
}

const CLIPS = { user_request: LIMITS.requestChars, tool_output: LIMITS.trimPieceChars };

/** Each output is a request of its own: several in one state spoil the answers. */
export async function weigh({ services, request, live, signal }: Batch, items: Item[]): Promise<ResultEvent> {
  const patience = { deadline: deadlineIn(services.engine.config.modules.prune.timeoutMs), signal };
  const questions = questionsNamed(["relevance"]);
  const asked = items.map(({ output, texts }) => {
    const tool = output?.call.tool ?? "";
    const state = { setting: SETTING, tool, user_request: request, tool_output: texts.join("\n") };
    return services.asker.ask({ kind: "result", live, questions, state, clips: CLIPS }, patience);
  });
  const events = (await Promise.all(asked)).map(({ event }) => event);
  const outputs = items.filter((_, at) => events[at]?.type === "answered").map(({ id }) => id);
  const pieces = events.flatMap((event) => (event.type === "answered" ? [event.pieces[0] ?? {}] : []));
  const failure = events.find((event) => event.type === "failed");
  if (failure && outputs.length === 0) return failure;
  return { type: "weighed", outputs, pieces, ...(failure && { cause: failure.cause }) };
}

/** The path of a redacted copy. In shadow nothing is written. */
async function saveCopy({ services, live, signal }: Batch, { cut, texts, output }: Item): Promise<string | undefined> {
  if (cut?.live && cut.savedAt) return cut.savedAt;
  const place = newOutputPlace(services.folders.outputs);
  if (!live) return place.path;
  const parts = { texts: [(cut?.whole ?? texts).join("\n")] };
  const masked = await services.workers.run("mask", { parts, masks: ["credentials"] }, { live, signal });
  if (isFailure(masked)) return undefined;
  services.ledger.issue(masked.output.issued, output?.file?.path);
  const isSaved = await saveOutput(place, masked.output.parts.texts.join(""));
  return isSaved ? place.path : undefined;
}

export async function writeStubs(batch: Batch, items: Item[]): Promise<ResultEvent> {
  const { all, stubs, signal } = batch;
  const deadline = deadlineIn(LIMITS.taskMs);
  for (const item of items) {
    if (signal?.aborted) return failed("aborted");
    const savedAt = performance.now() < deadline && (await saveCopy(batch, item));
    if (savedAt) stubs.set(item, stubFor(item, item.output as Output, savedAt));
  }
  // A pointer that was spared, or could not be saved, keeps what it points to.
  const going = unpinned([...stubs.keys()], all);
  const staying = items.filter((item) => !going.includes(item));
  for (const item of staying) stubs.delete(item);
  return { type: "stubbed", unsaved: staying.map(({ id }) => id) };
}
