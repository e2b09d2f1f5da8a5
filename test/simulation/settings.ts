// The user's config with a slip of the hand in it, under a project's file and a managed policy.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { layerOf, merge, valueAt } from "../../src/policy/layers.ts";
import { effectiveConfig, loadConfig } from "../../src/policy/load.ts";
import { writeFiles } from "../support/sandbox.ts";
import { type Chance, chancesOf } from "./chance.ts";

const SETUPS = 3;

/** Each with a value that guards, and one that guards less. */
const GUARDS = Object.entries({
  enabled: [true, false],
  "modules.gate.enabled": [true, false],
  "modules.gate.shadow": [false, true],
  "modules.gate.onFailure": ["deny", "allow"],
  "modules.gate.promptOrders": [true, false],
  "modules.gate.outsideOrigin": ["ask", "off"],
  "modules.gate.whenUndoable": ["ask", "run"],
  "modules.gate.disabledRules": [[], ["git.clean"]],
  "modules.gate.protectedPaths": [["src/legacy"], []],
  "modules.shield.shadow": [false, true],
  "modules.undo.enabled": [true, false],
  "modules.undo.ignoredFiles": [true, false],
}).map(([key, [firm, lax]]) => ({ key, path: key.split("."), firm, lax }));

/** Drops, doubles or changes one character. A slip inside a path gives another valid path, so none falls there. */
function mistyped(text: string, chance: Chance): string {
  const at = chance.upTo(text.length - 1);
  const slipped = text.slice(0, at) + chance.pick(["", text[at] + text[at], "x"]) + text.slice(at + 1);
  return slipped.includes('"src/legacy"') ? slipped : text;
}

/** Gives the invariants that broke. */
export function checkSettings(seed: number, home: string): string[] {
  const chanceFor = chancesOf(seed);
  return Array.from({ length: SETUPS }, () => checkSetup(chanceFor("settings"), home)).flat();
}

function checkSetup(chance: Chance, home: string): string[] {
  const [userFile, file, policyFile] = ["user", "project", "policy"].map((name) => join(home, `${name}.json`));
  const own = JSON.stringify(merge({ preset: "guard" }, layerOf(GUARDS.map(({ path, firm }) => [path, firm]))));
  const loosened = chance.pick(GUARDS);
  const managed = chance.odds(0.3) ? loosened : chance.pick(GUARDS);
  const typed = chance.odds(0.5) ? mistyped(own, chance) : own;
  writeFiles(home, {
    "user.json": typed,
    "project.json": chance.odds(0.7) ? layerOf([[loosened.path, loosened.lax]]) : {},
    "policy.json": layerOf([[managed.path, managed.firm]]),
  });
  const loaded = loadConfig({ userFile, policyFile, project: { file, trusted: () => true }, env: {}, home });
  const config = effectiveConfig(loaded);

  const isSlipShown = typed !== own && [...loaded.errors, ...loaded.warnings].some((text) => text.includes(userFile));
  const lowered = GUARDS.filter(({ path, firm }) => !isDeepStrictEqual(valueAt(config, path), firm));
  return lowered.flatMap((guard) => {
    if (guard === managed) return `9: ${guard.key} is below the managed policy`;
    return isSlipShown || loaded.loosened?.includes(guard.key) ? [] : `9: ${guard.key} fell in silence, with ${typed}`;
  });
}
