import * as v from "valibot";
import { findEffect } from "../events/effects.ts";
import type { Decision, Step } from "../events/steps.ts";
import type { OpeningEvent } from "../events/vocabulary.ts";
import { isOpening, LOG_SCHEMAS } from "../machines/index.ts";
import { type Config, ConfigSchema } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { DamageError, parseJson, readLines } from "../store/lines.ts";
import type { LogHeader } from "../store/log-format.ts";
import { checkEffects, parseHeader, parseStep } from "../store/log-reader.ts";
import { upgradedConfig } from "../store/upgrades.ts";

/** A log opened for one pass. */
export interface Recording {
  header: LogHeader;
  /** With today's defaults for keys that the log's release did not have. */
  config: Config;
  steps: AsyncIterable<Step>;
  /** Known once `steps` is exhausted. */
  tornLine?: number;
  /** The file, and the line that was read last. */
  where?(): string;
  /** For a log whose steps will not be read. */
  close?(): Promise<unknown>;
}

export function parseConfig(config: unknown, where: string): Config {
  const parsed = v.safeParse(ConfigSchema, upgradedConfig(config));
  if (parsed.success) return parsed.output;
  throw new DamageError(
    `${where}: the logged config is not valid at ${v.getDotPath(parsed.issues[0])}. The log was changed after it was written.`,
  );
}

/** Throws `DamageError`, now or while the steps are read, at any damage but a last line that a crash cut short. */
export async function openRecording(file: string): Promise<Recording> {
  const lines = readLines(file, LIMITS.logLineChars);
  const close = (): Promise<unknown> => lines.return(undefined);
  let at = 1;
  const where = (): string => `${file}:${at}`;
  let recording: Recording;

  async function* steps(): AsyncGenerator<Step> {
    let seq = 0;
    for await (const { text, number, ended } of lines) {
      const value = parseJson(text);
      if (value === undefined && !ended) {
        recording.tornLine = number;
        return;
      }
      at = number;
      const step = parseStep(value, where(), LOG_SCHEMAS, ++seq);
      if (step.event.type === "configured") step.event.config = parseConfig(step.event.config, where());
      yield step;
    }
  }

  try {
    const header = parseHeader(file, (await lines.next()).value);
    recording = { header, config: parseConfig(header.config, where()), steps: steps(), where, close };
    return recording;
  } catch (error) {
    await close();
    throw error;
  }
}

/** A closed case, with the config under which it was opened. */
export interface RecordedDecision extends Decision {
  config: Config;
  /** By `seq`, the config in force at a later step, where it had changed by then. */
  configs?: Record<number, Config>;
}

/** Gathers steps into cases. */
export class Cases {
  #config: Config;
  readonly #open = new Map<string, Pick<RecordedDecision, "steps" | "config" | "configs">>();
  readonly #where: () => string;

  constructor(config: Config, where: () => string = () => "the log") {
    this.#where = where;
    this.#config = config;
  }

  /** The cases that have no verdict yet. */
  get open(): Pick<RecordedDecision, "steps" | "config">[] {
    return [...this.#open.values()];
  }

  /** The decision that this step closes, if it closes one. Throws `DamageError` if its verdict or tasks are not valid. */
  add(step: Step): RecordedDecision | undefined {
    if (step.event.type === "configured") this.#config = step.event.config as Config;
    if (isOpening(step.event)) this.#open.set(step.actor, { steps: [], config: this.#config });
    const open = this.#open.get(step.actor);
    open?.steps.push(step);
    if (open && open.config !== this.#config) open.configs = { ...open.configs, [step.seq]: this.#config };
    if (open) checkEffects(step, this.#where(), LOG_SCHEMAS);
    const verdict = findEffect(step.effects, "verdict")?.verdict;
    if (!open || !verdict) return undefined;
    this.#open.delete(step.actor);
    const first = open.steps[0] as Step;
    return { id: first.seq, opening: first.event as OpeningEvent, verdict, ...open };
  }
}
