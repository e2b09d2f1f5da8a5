// The settings in force, and where each came from.
import { isDeepStrictEqual } from "node:util";
import { columns } from "../events/text.ts";
import type { Layer } from "../policy/config.ts";
import { VARIABLES } from "../policy/environment.ts";
import { type KeyPath, valueAt } from "../policy/layers.ts";
import { effectiveConfig, type Loaded, type Sources } from "../policy/load.ts";
import { withoutSecrets } from "../policy/patterns.ts";
import { PRESETS, resolveConfig } from "../policy/presets.ts";
import { factsOf, leafKeys } from "../policy/shape.ts";

export interface SettingRow {
  key: string;
  value: unknown;
  /** `default`, `preset NAME`, `user`, `project`, `managed`, `fault` or a variable. Those of a joint list have ` + `. */
  source: string;
  /** Whether the managed policy sets a floor for it. */
  managed: boolean;
}

function sourceOf(path: KeyPath, loaded: Loaded, { env }: Sources, inForce: unknown): string {
  const { policy, layers } = loaded;
  const key = path.join(".");
  const variable = Object.keys(VARIABLES).findLast((name) => VARIABLES[name] === key && env[name]?.trim());
  const named: [string, Layer | undefined][] = [
    ["managed", policy?.floor.layer],
    ["user", layers.user],
    ["project", layers.project],
    [variable ?? "variable", layers.env],
    ["fault", layers.fallback],
  ];
  const setters = named.filter(([, layer]) => valueAt(layer, path) !== undefined).map(([name]) => name);
  const own = resolveConfig(layers.user, layers.project, layers.env, layers.fallback);
  if (factsOf(key).adds && setters.length > 0 && (inForce as unknown[]).length > 0) return setters.join(" + ");
  if (!isDeepStrictEqual(valueAt(own, path), inForce)) return "managed";
  const isNamed = Object.values(layers).some(({ preset }) => preset !== undefined);
  const ofPreset = isNamed && valueAt(PRESETS[own.preset], path) !== undefined;
  return setters.at(-1) ?? (ofPreset ? `preset ${own.preset}` : "default");
}

/** Every key that has a value. Custom patterns are numbered, and not shown. */
export function settingRows(loaded: Loaded, sources: Sources): SettingRow[] {
  const config = effectiveConfig(loaded);
  const shown = withoutSecrets(config);
  const bound = new Set(loaded.policy?.floor.bounds.map(({ path }) => path.join(".")));
  return leafKeys()
    .filter((path) => valueAt(config, path) !== undefined)
    .map((path) => ({
      key: path.join("."),
      value: valueAt(shown, path),
      source: sourceOf(path, loaded, sources, valueAt(config, path)),
      managed: bound.has(path.join(".")),
    }));
}

export function settingLines(rows: readonly SettingRow[]): string[] {
  return columns(
    rows.map(({ key, value, source, managed }) => [
      key,
      managed && !source.includes("managed") ? `${source} (floor)` : source,
      JSON.stringify(value),
    ]),
  );
}
