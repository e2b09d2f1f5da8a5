import { findEffect } from "../events/effects.ts";
import type { Decision, Step } from "../events/steps.ts";
import { hasChanged } from "../evidence/changes.ts";
import { redecide } from "../evidence/redecide.ts";
import type { Layer } from "../policy/config.ts";
import { layerOf, type Setting } from "../policy/layers.ts";
import { factsOf } from "../reports/decisions.ts";
import { type Row, wordsFor } from "./decisions.ts";
import { pacer } from "./pace.ts";
import type { ViewedRun } from "./run.ts";
import { HttpError } from "./server.ts";
import { KEYS } from "./thresholds.ts";

interface Change extends Pick<Row, "id" | "verdict" | "words" | "tone"> {
  /** The new row and what else is done, which may be all that differs. */
  grounds: string;
}

function changeTo(after: Decision, id: number): Change {
  const notes = factsOf(after).flatMap(([name, text]) => (name === "note" ? text : []));
  return { id, ...wordsFor(after.verdict), grounds: [after.verdict.row, ...notes].join("; ") };
}

export interface WhatIfResult {
  /** What to put in `jev.json` to make it so. */
  overrides: Layer;
  decided: number;
  changed: Change[];
  /** The decisions that would need something that the log does not hold. */
  undetermined: number[];
}

function settingOf([path, text]: [string, string]): Setting {
  const key = KEYS.find((each) => each.path === path);
  const value = text.trim() === "" ? Number.NaN : Number(text);
  if (!key) throw new HttpError(400, `${path} is no threshold.`);
  if (!(value >= key.min && value <= key.max) || (key.whole && !Number.isInteger(value)))
    throw new HttpError(400, `${path} must be a ${key.whole ? "whole " : ""}number from ${key.min} to ${key.max}.`);
  return [path.split("."), value];
}

/** Decides the run's cases again under other thresholds, given by their paths. Only those modules are decided. */
export async function whatIf(
  run: ViewedRun,
  moved: Iterable<[string, string]>,
  signal: AbortSignal,
): Promise<WhatIfResult> {
  const settings = [...moved].map(settingOf);
  const modules = new Set(settings.map(([path]) => path[1]));

  const pace = pacer(signal);
  async function* steps(): AsyncGenerator<Step> {
    for (const step of run.steps.slice()) {
      yield step;
      if (findEffect(step.effects, "verdict")) await pace();
    }
  }
  const result: WhatIfResult = { overrides: layerOf(settings), decided: 0, changed: [], undetermined: [] };
  const recording = { header: run.header, config: run.config, steps: steps() };
  for await (const { before, after } of redecide(recording, {
    overrides: result.overrides,
    only: ({ verdict }) => modules.has(verdict.module),
  })) {
    result.decided++;
    if (!after) result.undetermined.push(before.id);
    else if (hasChanged(before, after)) result.changed.push(changeTo(after, before.id));
  }
  return result;
}
