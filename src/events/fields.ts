import * as v from "valibot";
import { AnswerSchema } from "./answers.ts";
import { CAUSES, type Cause } from "./causes.ts";

export const count = v.pipe(v.number(), v.integer(), v.minValue(0));
export const cause = v.picklist(Object.keys(CAUSES) as Cause[]);
export const pieces = v.array(v.record(v.string(), AnswerSchema));
export const event = <T extends string, E extends v.ObjectEntries>(type: T, entries: E) =>
  v.object({ type: v.literal(type), ...entries });

/** Whether Pi waits for this case and obeys it. */
export const live = v.boolean();
export const toolCall = { toolCallId: v.string(), tool: v.string(), nested: v.boolean() };

export const usage = v.object({ inputTokens: count, outputTokens: count });
export const found = v.object({ credentials: count, personal: count });
