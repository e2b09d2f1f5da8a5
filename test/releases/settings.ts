// What a checkout's config loader makes of one setting at a time.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { layerOf, valueAt } from "../../src/policy/layers.ts";
import { writeFiles } from "../support/sandbox.ts";

type Loader = typeof import("../../src/policy/load.ts");

/** A value for a key, and the sources from which it is taken. */
export interface Setting {
  key: string;
  value: unknown;
  from: string[];
}

/** Those of the user's and the project's file from which the value arrives whole, with no complaint. */
export function sourcesThatSet({ loadConfig, effectiveConfig }: Loader, key: string, value: unknown): string[] {
  const home = mkdtempSync(join(tmpdir(), "pi-jev-"));
  const [userFile, file, policyFile] = ["user", "project", "policy"].map((name) => join(home, `${name}.json`));
  const sets = (source: string) => {
    writeFiles(home, { "user.json": {}, "project.json": {}, [`${source}.json`]: layerOf([[key.split("."), value]]) });
    const loaded = loadConfig({ userFile, policyFile, project: { file, trusted: () => true }, env: {}, home });
    const isQuiet = loaded.errors.length + loaded.warnings.length === 0;
    return isQuiet && holds(valueAt(effectiveConfig(loaded), key.split(".")), value);
  };
  try {
    return ["user", "project"].filter(sets);
  } finally {
    rmSync(home, { recursive: true });
  }
}

/** An item of a list may gain defaults. */
function holds(found: unknown, given: unknown): boolean {
  if (typeof given !== "object" || given === null || Object.keys(given).length === 0)
    return isDeepStrictEqual(found, given);
  return Object.entries(given).every(([name, item]) => holds(found?.[name], item));
}

export function valueFromVariable({ loadConfig, effectiveConfig }: Loader, name: string, text: string, key: string) {
  const nowhere = "/nowhere/jev.json";
  const loaded = loadConfig({ userFile: nowhere, policyFile: nowhere, env: { [name]: text }, home: "/nowhere" });
  return loaded.errors.length > 0 ? undefined : valueAt(effectiveConfig(loaded), key.split("."));
}
