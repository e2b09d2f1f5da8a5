import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Layer } from "./config.ts";
import { type Fault, readConfigFile } from "./config-file.ts";
import { ConfigError } from "./json-file.ts";
import { locate } from "./paths.ts";
import { inlinePatterns } from "./patterns.ts";

/** What one source gives. */
export interface Read {
  layer: Layer;
  faults: Fault[];
  warnings: string[];
}

/** The key of a fault that spoils a whole file. */
export const WHOLE_FILE: string = "";

/** A config file with its patterns. A file that is not there gives nothing, and a fault is never thrown. */
export function readLayer(file: string, home: string): Read {
  const locatePatterns = (path: string): string => {
    const beside = locate(path, dirname(file), home);
    const above = locate(path, dirname(dirname(file)), home);
    return !existsSync(beside) && existsSync(above) ? above : beside;
  };
  try {
    const { layer = {}, faults = [], warnings = [] } = readConfigFile(file) ?? {};
    const onFault = (message: string) => faults.push({ key: "redaction.patterns", message });
    return { layer: inlinePatterns(layer, file, locatePatterns, onFault), faults, warnings };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return { layer: {}, faults: [{ key: WHOLE_FILE, message: error.message }], warnings: [] };
  }
}
