import type { Layer } from "./config.ts";

export type KeyPath = readonly string[];

/** One key and its value. */
export type Setting = [path: KeyPath, value: unknown];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function overlay(below: unknown, above: unknown): unknown {
  if (!isRecord(below) || !isRecord(above)) return above;
  const entries = Object.entries(above).map(([key, value]) => [key, overlay(below[key], value)]);
  return { ...below, ...Object.fromEntries(entries) };
}

/** Later layers win. Objects merge and arrays replace. */
export function merge(...layers: Layer[]): Layer {
  return layers.reduce<unknown>(overlay, {}) as Layer;
}

export function settingsOf(layer: unknown, path: KeyPath = []): Setting[] {
  if (!isRecord(layer)) return [[path, layer]];
  return Object.entries(layer).flatMap(([key, value]) => settingsOf(value, [...path, key]));
}

export function layerOf(settings: readonly Setting[]): Layer {
  return merge(
    ...settings.map(([path, value]) => path.reduceRight((inner, key) => ({ [key]: inner }), value) as Layer),
  );
}

export function valueAt(layer: unknown, path: KeyPath): unknown {
  return path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), layer);
}

/** A copy in which this value replaces the one at the path. Undefined takes the key out. */
export function withValue<T>(layer: T, [name, ...rest]: KeyPath, value: unknown): T {
  if (name === undefined) return value as T;
  const { [name]: old, ...others } = isRecord(layer) ? layer : ({} as Record<string, unknown>);
  const inner = withValue(old, rest, value);
  return (inner === undefined ? others : { ...layer, [name]: inner }) as T;
}

/** Whether a dotted key is this one, or lies in this section. */
export function isUnder(key: string, section: string): boolean {
  return key === section || key.startsWith(`${section}.`);
}
