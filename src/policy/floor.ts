// What a managed policy holds, and how the other sources are raised to it.
import { isDeepStrictEqual } from "node:util";
import type { Config, Layer } from "./config.ts";
import { isRecord, isUnder, type KeyPath, layerOf, merge, settingsOf, valueAt, withValue } from "./layers.ts";
import { PRESETS, resolveConfig } from "./presets.ts";
import { factsOf, inheritedFactsOf, leafKeys, modulesThat, shapeAt } from "./shape.ts";
import { fixed, harmless, isSubset, type Order, union } from "./strictness.ts";

/** The least that one key may be. */
interface Bound {
  path: KeyPath;
  value: unknown;
  orders: Order[];
}

export interface Floor {
  /** The policy's settings, with those that they need in order to have an effect. */
  layer: Layer;
  bounds: Bound[];
}

const isWithin = (inner: KeyPath, outer: KeyPath): boolean => isUnder(inner.join("."), outer.join("."));

/** A rule of the policy's would mean nothing in shadow, and a block would be only a question. */
function neededByRules({ preset, modules }: Layer): Layer {
  const { customRules = [], protectedPaths = [], protectedBranches = [] } = modules?.gate ?? {};
  const stops =
    customRules.some(({ outcome }) => outcome !== "allow") || protectedPaths.length + protectedBranches.length > 0;
  const blocks = customRules.some(({ outcome }) => outcome === "block");
  return merge(
    stops && preset !== "observe" ? { modules: { gate: { shadow: false } } } : {},
    blocks ? { modules: { gate: { allowBlock: true, fastPath: { block: true } } } } : {},
  );
}

/** Whether the policy makes a module or a part live: by `shadow`, or by switching on one that has no shadow by default. */
function isLive(stated: Layer, part: KeyPath): boolean {
  const [enabled, shadow] = ["enabled", "shadow"].map((name) => valueAt(stated, [...part, name]));
  const isLiveByDefault = shapeAt([...part, "shadow"])?.default === false;
  return shadow === undefined ? enabled === true && isLiveByDefault : !shadow && enabled !== false;
}

/** What is live, or exports, must be on, with all that holds it and with its parts. */
function neededToRun(stated: Layer): Layer {
  const switches = leafKeys().filter((path) => path[0] === "modules" && path.at(-1) === "shadow");
  const parts = switches.map((path) => path.slice(0, -1));
  const live = parts.filter((part) => isLive(stated, part));
  const on = parts.filter((part) => valueAt(stated, [...part, "enabled"]) === true).concat(live);
  const inside = parts.filter((part) => live.some((other) => isWithin(part, other)));
  const around = parts.filter((part) => on.some((other) => isWithin(other, part)));
  const runs = around.length > 0 || stated.telemetry?.otlp?.endpoint !== undefined;
  const setting = (name: string, value: boolean, within: KeyPath[]): Layer =>
    layerOf(within.map((part) => [[...part, name], value]));
  const enabled = setting("enabled", true, [...inside, ...around]);
  return merge(runs ? { enabled: true } : {}, enabled, setting("shadow", false, inside));
}

/** These defaults let a call run that would have asked, so a live gate does without them unless the policy says so. */
function neededByLiveGate({ modules, managed }: Layer): Layer {
  const isLocked = ([key]: [string, unknown]): boolean =>
    !managed?.unlocked?.some((section) => isUnder(`modules.gate.${key}`, section));
  const gate = Object.fromEntries(Object.entries({ rememberChoices: false, withoutUi: "deny" }).filter(isLocked));
  return modules?.gate?.shadow === false ? { modules: { gate } } : {};
}

/** Keys and sections that are held at their defaults, because another value would undo what the policy states. */
function heldWhole(stated: Layer): string[] {
  const guards = modulesThat("guards").filter((name) => isLive(stated, ["modules", name]));
  const namesProvider = stated.providers !== undefined || stated.baseUrl !== undefined;
  return [
    ...guards.map((name) => `modules.${name}`),
    ...(stated.residency?.enabled ? ["residency", "modules.router.sensitiveThreshold"] : []),
    ...(namesProvider ? ["providers", "baseUrl", "model"] : []),
  ];
}

/** A key that the policy names may neither guard less nor send more. With no such order, it is fixed. */
function ordersOfNamed(key: string): Order[] {
  const { guards, runs, sends } = factsOf(key);
  const orders = [guards ?? runs, sends];
  const telling = orders.filter((order): order is Order => order !== undefined && order !== harmless);
  return telling.length > 0 ? telling : [fixed];
}

function orderOfImplied(key: string): Order {
  const { guards, runs, sends } = factsOf(key);
  return guards ?? runs ?? sends ?? fixed;
}

export function floorOf(policy: Layer): Floor {
  const stated = merge(policy.preset ? PRESETS[policy.preset] : {}, neededByRules(policy), policy);
  const layer = merge(stated, neededToRun(stated), neededByLiveGate(stated), policy);
  // The default preset is the user's to leave, so it raises no floor.
  const least = resolveConfig({ preset: "observe" }, layer);
  const whole = heldWhole(layer);

  const bounds = leafKeys().flatMap((path): Bound[] => {
    const [key, value] = [path.join("."), valueAt(least, path)];
    const isNamed = valueAt(policy, path) !== undefined;
    const isUnlocked = least.managed.unlocked.some((section) => isUnder(key, section));
    if (isUnlocked || inheritedFactsOf(key).isUnbound)
      return isNamed && factsOf(key).adds ? [{ path, value, orders: [] }] : [];
    if (isNamed) return [{ path, value, orders: ordersOfNamed(key) }];
    const isImplied = valueAt(layer, path) !== undefined || whole.some((section) => isUnder(key, section));
    return isImplied ? [{ path, value, orders: [orderOfImplied(key)] }] : [];
  });
  return { layer, bounds };
}

function raise({ path, value: least, orders }: Bound, wanted: unknown): unknown {
  // The policy's rules go first, so that their numbers are the same on every machine.
  const given = factsOf(path.join(".")).adds ? union(least, wanted) : wanted;
  const broken = orders.filter((order) => !order.holds(least, given));
  if (broken.length === 0 || isDeepStrictEqual(least, given)) return given;
  const met = broken[0]?.meet?.(least, given);
  return met !== undefined && orders.every((order) => order.holds(least, met)) ? met : least;
}

/** The policy's values as defaults. A preset of the user's replaces those that a preset sets. */
function defaultsOf({ layer }: Floor, { preset }: Layer): Layer {
  if (!preset) return layer;
  return settingsOf(PRESETS[preset]).reduce((rest, [path]) => withValue(rest, path, undefined), layer);
}

/** The config that the layers give, with each key raised to the floor. */
export function resolveAbove(floor: Floor, ...layers: Layer[]): Config {
  const given = merge(...layers);
  const wanted = resolveConfig(defaultsOf(floor, given), given);
  const raised = floor.bounds.reduce(
    (config, bound) => withValue(config, bound.path, raise(bound, valueAt(wanted, bound.path))),
    wanted,
  );
  const presetHolds = settingsOf(PRESETS[wanted.preset]).every(
    ([path]) => valueAt(raised, path) === valueAt(wanted, path),
  );
  return presetHolds ? raised : { ...raised, preset: floor.layer.preset ?? wanted.preset };
}

/** The keys of one layer, its preset's among them, of which the floor refuses all or a part. */
export function refusedOf({ bounds, layer: { preset } }: Floor, layer: Layer): KeyPath[] {
  // A preset spells out keys that its user never thought of. It counts where it undercuts the policy's own preset.
  const ofPreset = settingsOf(layer.preset ? PRESETS[layer.preset] : {}).filter(
    ([path, value]) => layer.preset === "observe" || (preset && valueAt(PRESETS[preset], path) !== value),
  );
  const asked = merge(layerOf(ofPreset), layer);
  const isRefused = (bound: Bound): boolean => {
    const wanted = valueAt(asked, bound.path);
    if (wanted === undefined) return false;
    // The schema fills in a list's items, such as a provider's kind.
    const full = Array.isArray(wanted) ? valueAt(resolveConfig(layerOf([[bound.path, wanted]])), bound.path) : wanted;
    const kept = raise(bound, full);
    if (Array.isArray(full) && full.length > 0) return !isSubset(full, kept);
    if (Array.isArray(full) && factsOf(bound.path.join(".")).adds) return false;
    // Patterns of the user's own are added to the policy's.
    const isAdded = isRecord(full) && isRecord(kept) && "custom" in full;
    return !isAdded && !isDeepStrictEqual(kept, full);
  };
  return bounds.filter(isRefused).map(({ path }) => path);
}
