// The events and tasks of the two charts that judge nothing, and put the modules' work on one subject in order.
import * as v from "valibot";
import { count, type EventSchema, event, toolCall } from "./vocabulary.ts";

const mode = v.picklist(["off", "shadow", "live"]);

/** What came of one module's turn with a call. `asked`: it opened a dialog. */
const turn = { stopped: v.boolean(), asked: v.boolean() };

const call = v.variant("type", [
  /** Its arguments have streamed in, and Pi's hook has yet to come. */
  event("call.written", { ...toolCall, needsAnswers: v.boolean() }),
  event("call.proposed", { ...toolCall, undoIsLive: v.boolean() }),
  /** Whether all that the held verdict rests on is as it was. */
  event("grounds.checked", { unchanged: v.boolean() }),
  event("call.judged", turn),
  event("values.restored", { ...turn, changesFiles: v.boolean() }),
  event("files.captured", turn),
  event("files.recaptured", {}),
  /** It has run, was stopped, or will never come. `othersRunning` counts the calls that share its capture. */
  event("call.ended", { othersRunning: count }),
  event("files.compared", {}),
]);

const result = v.variant("type", [
  /** `encloses`: it is a script's, whose inner results the shield has been given. */
  event("result.arrived", { ...toolCall, shield: mode, trim: mode, encloses: v.boolean() }),
  event("inner.screened", {}),
  event("result.shielded", {}),
  event("result.trimmed", {}),
]);

export type CallEvent = v.InferOutput<typeof call>;
export type ResultFlowEvent = v.InferOutput<typeof result>;

export type CallTask = {
  type:
    | "judge.ahead"
    | "check.grounds"
    | "release.held"
    | "drop.held"
    | "judge"
    | "restore.values"
    | "capture.files"
    | "recapture.files"
    | "compare.files";
};

export type ResultTask = { type: "await.inner" | "run.shield" | "run.trim" | "deliver" };

export const FLOW_EVENTS: readonly EventSchema[] = [...call.options, ...result.options];
