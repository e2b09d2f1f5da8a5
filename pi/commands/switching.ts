// The subcommands that change the config, for the session or with --save for good.

import type { Phrase } from "../../src/modules/module.ts";
import { type Config, type Layer, MODULE_NAMES, type ModuleName, modeOf } from "../../src/policy/config.ts";
import { layerOf, merge, type Setting, settingsOf, valueAt } from "../../src/policy/layers.ts";
import { effectiveConfig, refusals } from "../../src/policy/load.ts";
import { fromHome } from "../../src/policy/paths.ts";
import { PRESETS, type PresetName, switchesOf } from "../../src/policy/presets.ts";
import { modeWords } from "../../src/reports/status.ts";
import { isAuto } from "../auto-model.ts";
import { sentSoFar } from "../binding.ts";
import { type Invocation, oneOf, type Subcommand, UsageError } from "./subcommand.ts";

const SAVE = "--save";
const TARGETS = [...MODULE_NAMES, "all"] as const;
const STATES = ["on", "off"] as const;
const PRESET_NAMES = Object.keys(PRESETS) as PresetName[];

function operands({ words }: Invocation, most: number): (string | undefined)[] {
  const given = words.filter((word) => word !== SAVE);
  if (given.length > most) throw new UsageError(`did not expect "${given[most]}".`);
  return given;
}

function forModules(target: ModuleName | "all", settings: { enabled?: boolean; shadow?: boolean }): Layer {
  const modules = target === "all" ? MODULE_NAMES : [target];
  return layerOf(modules.map((module) => [["modules", module], settings]));
}

/** A part of a module can have a mode of its own, which a change of the module's must reach too. */
function withParts(change: Layer, { modules }: Config): Layer {
  const ofParts = settingsOf({ modules }).flatMap(([path, own]) => {
    const hasMode = path.at(-1) === "shadow" && own !== undefined;
    const shadow = valueAt(change, [...path.slice(0, 2), "shadow"]);
    return hasMode && shadow !== undefined ? [layerOf([[path, shadow]])] : [];
  });
  return merge(change, ...ofParts);
}

/** Saves what the managed policy does not refuse, and says what became of it. `change` is what the session got. */
function save({ session }: Invocation, wanted: Layer, change: Layer): string[] {
  const { settings, runtime } = session;
  const isAllowed = (setting: Setting): boolean => refusals(settings.loaded, "/jev", layerOf([setting])).length === 0;
  const allowed = settingsOf(wanted).filter(isAllowed);
  if (allowed.length === 0) return ["Nothing was saved."];
  const saved = layerOf(allowed);
  settings.save(saved);

  const file = fromHome(settings.sources.userFile, runtime.host.place.home);
  const now = effectiveConfig(settings.loaded, change);
  const next = effectiveConfig(settings.loaded);
  const overruled = settingsOf(saved.preset ? change : saved).filter(
    ([path]) => valueAt(next, path) !== valueAt(now, path),
  );
  return [
    allowed.length < settingsOf(wanted).length ? `What the policy allows is saved to ${file}.` : `Saved to ${file}.`,
    ...overruled.map(([path]) => `In a new session, a variable or the project's file overrides ${path.join(".")}.`),
  ];
}

/** So that nobody takes a module in shadow for one that guards. */
function loweredLines(before: Config, after: Config): string[] {
  const lowered = MODULE_NAMES.filter(
    (module) => modeOf(before, module) === "live" && modeOf(after, module) === "shadow",
  );
  const [first] = lowered;
  if (!first) return [];
  return [
    `No longer live: ${lowered.join(", ")}. Shadow only logs, and stops or changes nothing.`,
    `/jev live ${first} makes it act again.`,
  ];
}

async function apply(invocation: Invocation, asked: Layer, toSave: Layer = asked): Promise<Phrase[]> {
  const { words, session, ctx } = invocation;
  const { settings, runtime } = session;
  const change = withParts(asked, runtime.config);
  const ofParts = settingsOf(change).filter(([path]) => valueAt(asked, path) === undefined);
  const howLong = words.includes(SAVE)
    ? save(invocation, merge(toSave, layerOf(ofParts)), change)
    : [`This lasts for the session. Add ${SAVE} to keep it.`];
  const before = runtime.config;
  const own = isAuto(ctx.model) ? undefined : ctx.model;
  await session.change(change);

  const { config } = runtime;
  const canAsk = (await runtime.asker.providers({ use: "router" })).length > 0;
  const isUnused = modeOf(config, "router") === "live" && !isAuto(ctx.model);
  const isRouterIdle = isUnused && !sentSoFar(ctx, "prompt").isFixed;
  const toRoute = canAsk ? "Choose jev/auto to let the router pick." : "The router needs a provider: /jev setup.";
  return [
    ...refusals(settings.loaded, "/jev", change),
    config.enabled
      ? MODULE_NAMES.map((module) => `${module} ${modeWords(config, module)}`).join(", ")
      : "pi-jev is off. /jev on brings it back.",
    isRouterIdle && `Your own model stays selected. ${toRoute}`,
    own && isAuto(ctx.model) && `jev/auto is now selected in place of ${own.id}. /model brings that back.`,
    ...loweredLines(before, config),
    ...howLong,
  ];
}

const shadow: Subcommand = {
  name: "shadow",
  usage: `<module|all> [${SAVE}]`,
  about: "make a module only log what it would do",
  complete: (words) => [TARGETS, [SAVE]][words.length] ?? [],
  run(invocation) {
    const [word, state] = operands(invocation, 2);
    const target = oneOf(word, TARGETS);
    // The earlier spelling, which leaves a module off that is off.
    if (state !== undefined) return apply(invocation, forModules(target, { shadow: oneOf(state, STATES) === "on" }));
    const settings = target === "all" ? { shadow: true } : { enabled: true, shadow: true };
    return apply(invocation, forModules(target, settings));
  },
};

const live: Subcommand = {
  name: "live",
  usage: `<module|all> [${SAVE}]`,
  about: "make a module act, as in /jev live prune",
  complete: (words) => [TARGETS, [SAVE]][words.length] ?? [],
  run(invocation) {
    const target = oneOf(operands(invocation, 1)[0], TARGETS);
    return apply(invocation, forModules(target, { enabled: true, shadow: false }));
  },
};

const preset: Subcommand = {
  name: "preset",
  usage: `<${PRESET_NAMES.join("|")}> [${SAVE}]`,
  about: `set all modules: ${PRESET_NAMES.join(", ")}`,
  complete: (words) => [PRESET_NAMES, [SAVE]][words.length] ?? [],
  run(invocation) {
    const name = oneOf(operands(invocation, 1)[0], PRESET_NAMES);
    // A key that the user's file spells out would win over the preset, so it is saved with it.
    const { user } = invocation.session.settings.loaded.layers;
    const switches = switchesOf(name);
    const spelledOut = settingsOf(switches).filter(([path]) => valueAt(user, path) !== undefined);
    return apply(invocation, { ...switches, preset: name }, { ...layerOf(spelledOut), preset: name });
  },
};

const onAndOff = STATES.map(
  (state): Subcommand => ({
    name: state,
    usage: `[module] [${SAVE}]`,
    about: state === "off" ? "switch a module off, or all of pi-jev" : "switch pi-jev back on",
    complete(words) {
      if (words.length === 0) return [...MODULE_NAMES, SAVE];
      return words.length === 1 && words[0] !== SAVE ? [SAVE] : [];
    },
    run(invocation) {
      const [word] = operands(invocation, 1);
      const target = word === undefined ? "all" : oneOf(word, TARGETS);
      const enabled = state === "on";
      if (enabled) invocation.session.runtime.health.renew();
      return apply(invocation, target === "all" ? { enabled } : forModules(target, { enabled }));
    },
  }),
);

export const switchingCommands: readonly Subcommand[] = [preset, live, shadow, ...onAndOff];
