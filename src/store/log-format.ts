import * as v from "valibot";

export const LOG_FORMAT: number = 1;

/** The name of a log that we wrote: its start time and a random part. */
export const LOG_FILE: RegExp = /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z_[0-9a-f]{8}\.jsonl$/;

const header = v.object({
  log: v.literal("pi-jev"),
  format: v.pipe(v.number(), v.integer(), v.minValue(1)),
  at: v.number(),
  session: v.object({ id: v.string(), file: v.optional(v.string()) }),
  /** The machine and the process that write it, by which a reader can tell that they were killed. */
  writer: v.optional(v.object({ host: v.string(), process: v.string() })),
  /** The hashes of the machines' source and of the questions. */
  machines: v.string(),
  questions: v.string(),
  config: v.record(v.string(), v.unknown()),
});

/** The first line of a log. */
export type LogHeader = v.InferOutput<typeof header>;

export const LogHeaderSchema: v.GenericSchema<unknown, LogHeader> = header;
