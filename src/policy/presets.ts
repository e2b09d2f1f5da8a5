import * as v from "valibot";
import { type Config, ConfigSchema, DEFAULT_PRESET, type Layer } from "./config.ts";
import { merge, withValue } from "./layers.ts";
import { deadlinesFor } from "./providers.ts";

export type PresetName = Config["preset"];

// Each preset sets every key that any of them sets, so that choosing one undoes the one before.
const observe: Layer = {
  modules: {
    router: { shadow: true },
    gate: {
      shadow: true,
      onFailure: "allow",
      allowBlock: false,
      whenNothingAtStake: "run",
      fastPath: { block: false },
      thresholds: { blockUnverifiedCode: 1, blockBlastRadius: 4 },
    },
    shield: { shadow: true, onFailure: "pass", maskPersonalData: false },
    prune: { shadow: true },
    watchdog: { shadow: true },
    undo: { enabled: false },
  },
};

const guard = merge(observe, {
  modules: { gate: { shadow: false, onFailure: "confirm" }, shield: { shadow: false }, undo: { enabled: true } },
});

const full = merge(guard, {
  modules: { router: { shadow: false }, prune: { shadow: false }, watchdog: { shadow: false } },
});

const strict = merge(guard, {
  modules: {
    gate: {
      onFailure: "deny",
      allowBlock: true,
      whenNothingAtStake: "ask",
      fastPath: { block: true },
      thresholds: { blockUnverifiedCode: 0.8, blockBlastRadius: 3 },
    },
    shield: { onFailure: "withhold", maskPersonalData: true },
  },
});

export const PRESETS: Readonly<Record<PresetName, Layer>> = { observe, guard, full, strict };

/** What choosing a preset changes. Its thresholds are only defaults, so the user's own stay. */
export function switchesOf(name: PresetName): Layer {
  return withValue(PRESETS[name], ["modules", "gate", "thresholds"], undefined);
}

/** Three rows of the gate's table have several thresholds. Whoever sets one of them wants the row on. */
function rowsWantedBy({ modules }: Layer): Layer {
  const given = modules?.gate?.thresholds ?? {};
  const setsAny = (...keys: (keyof typeof given)[]): boolean => keys.some((key) => given[key] !== undefined);
  const thresholds = {
    ...(setsAny("blockReversible") && { blockBlastRadius: 3 }),
    ...(setsAny("confirmDriftBlastRadius") && { confirmIntentDrift: 0.4 }),
    ...(setsAny("confirmIrreversibleBlastRadius", "confirmRegenerableThreshold") && { confirmReversibleFloor: 0.75 }),
  };
  return { modules: { gate: { thresholds } } };
}

/** Defaults, then the preset that the layers name, then what their settings imply, then the layers in order. Throws if they are not valid. */
export function resolveConfig(...layers: Layer[]): Config {
  const given = merge(...layers);
  const preset = PRESETS[given.preset ?? DEFAULT_PRESET];
  return v.parse(ConfigSchema, merge(preset, deadlinesFor(given), rowsWantedBy(given), given));
}
