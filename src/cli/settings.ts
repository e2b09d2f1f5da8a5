import { homedir } from "node:os";
import { join } from "node:path";
import type { Config } from "../policy/config.ts";
import { effectiveConfig, loadConfig } from "../policy/load.ts";
import { locate } from "../policy/paths.ts";
import { rootOf } from "../policy/place.ts";
import type { Place } from "../shell/analysis.ts";
import { type Folders, foldersIn } from "../store/folders.ts";
import { warn } from "./output.ts";

export interface Settings {
  config: Config;
  place: Place;
  folders: Folders;
}

/** The user's own config and folders, found as Pi finds them. Throws if the config is not valid. */
export function readSettings(cwd: string = process.cwd()): Settings {
  const home = homedir();
  const agentDir = locate(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent", process.cwd(), home);
  // Only Pi knows whether a project is trusted, so a project's file is not read here.
  const loaded = loadConfig({ userFile: join(agentDir, "jev.json"), env: process.env, home });
  if (loaded.errors[0]) throw new Error(loaded.errors[0]);
  for (const warning of loaded.warnings) warn(warning);
  const config = effectiveConfig(loaded);
  const { dir } = config.telemetry;
  const folders = { ...foldersIn(agentDir), ...(dir && { log: locate(dir, cwd, home) }) };
  return { config, place: { cwd, root: rootOf(cwd, home), home, agentDir }, folders };
}
