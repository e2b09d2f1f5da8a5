// Finds and reads the managed policy: the file with which an administrator sets a floor for every user of a machine.
import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import type { Layer } from "./config.ts";
import { readLayer } from "./config-file.ts";
import { type Floor, floorOf } from "./floor.ts";
import { merge, settingsOf, valueAt } from "./layers.ts";
import { LIMITS } from "./limits.ts";
import { PRESETS } from "./presets.ts";
import { knownKeys, leafKeys } from "./shape.ts";

export interface Policy {
  file: string;
  /** Of its settings, so that comments and layout do not change it. */
  hash: string;
  floor: Floor;
  errors: string[];
}

const PLACES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/pi-jev/policy.json",
  win32: "C:\\Program Files\\pi-jev\\policy.json",
};

/** No variable has a part in this, since whoever starts Pi chooses those. */
export const POLICY_FILE: string = PLACES[process.platform] ?? "/etc/pi-jev/policy.json";

/** In place of the hash of a policy with a fault. */
const BROKEN = "broken";

const CONSEQUENCE = "Until the managed policy is mended, the preset is strict and nothing goes to a provider.";

/** What is left of a broken policy cannot show what it meant to hold, so it holds all that it can. */
function madeStrict(valid: Layer): Layer {
  const { gate, shield, undo } = PRESETS.strict.modules ?? {};
  const running: Layer = { modules: { gate: { enabled: true, withoutUi: "deny" }, shield: { enabled: true } } };
  const rules: Layer = { modules: { gate: { fastPath: { enabled: true } } } };
  const closed: Layer = { enabled: true, providers: [], managed: { unlocked: [] } };
  return merge({ preset: "strict" }, valid, { modules: { gate, shield, undo } }, running, rules, closed);
}

/** A link to nowhere and a folder that cannot be entered are policies that cannot be read, and not missing ones. */
function isThere(file: string): boolean {
  try {
    return lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOTDIR";
  }
}

function unknownUnlocked({ managed }: Layer, file: string): string[] {
  const known = new Set(knownKeys().map((path) => path.join(".")));
  return (managed?.unlocked ?? [])
    .filter((key) => !known.has(key))
    .map((key) => `${file}: managed.unlocked names ${JSON.stringify(key.slice(0, 64))}, which is no key or section.`);
}

function hashOf(layer: Layer): string {
  const settings = leafKeys().map((path) => [path.join("."), valueAt(layer, path)]);
  const given = settings.filter(([, value]) => value !== undefined).sort();
  return createHash("sha256").update(JSON.stringify(given)).digest("hex").slice(0, 16);
}

/** Undefined if there is none. Any fault makes it strict, and so does an unknown key, which may be a mistyped guard. */
export function readPolicy(file: string, home: string): Policy | undefined {
  if (!isThere(file)) return undefined;
  const { layer, faults, warnings } = readLayer(file, home);
  const problems = faults.map(({ message }) => message).concat(warnings, unknownUnlocked(layer, file));
  if (problems.length === 0 && settingsOf(layer).length === 0)
    problems.push(`${file}: holds no settings. Write { "preset": "guard" }, for example, or remove it.`);
  const errors = problems.slice(0, LIMITS.configErrors).map((problem) => `${problem} ${CONSEQUENCE}`);
  if (errors.length > 0) return { file, hash: BROKEN, floor: floorOf(madeStrict(layer)), errors };
  return { file, hash: hashOf(layer), floor: floorOf(layer), errors };
}
