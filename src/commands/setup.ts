import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { effectiveConfig, loadConfig, type Sources } from "../policy/load.ts";
import { locate, rootOf } from "../policy/paths.ts";
import type { Setup } from "../reports/setup.ts";
import { foldersIn } from "../store/folders.ts";

/** Files to try out, from the command line. */
export interface TriedFiles {
  /** True for the one in the working folder. */
  project?: string | true;
  policy?: string;
}

/** Only Pi knows whether a project is trusted, so a project's file is read only on request. Throws if one is missing. */
export function sourcesFor(cwd: string, { project, policy }: TriedFiles = {}): Sources {
  const home = homedir();
  const agentDir = locate(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent", process.cwd(), home);
  const file = project === true ? join(cwd, ".pi", "jev.json") : project;
  const missing = [file, policy].find((path) => path !== undefined && !existsSync(path));
  if (missing !== undefined) throw new Error(`${missing}: no such file or folder.`);
  return {
    policyFile: policy,
    userFile: join(agentDir, "jev.json"),
    project: file === undefined ? undefined : { file, trusted: () => true },
    env: process.env,
    home,
  };
}

/** The user's own config and folders, found as Pi finds them. Unless `isLenient`, it throws if the config is not valid. */
export function readSetup(cwd: string, tried: TriedFiles, warn: (text: string) => void, isLenient = false): Setup {
  const sources = sourcesFor(cwd, tried);
  const [home, agentDir] = [sources.home, dirname(sources.userFile)];
  const loaded = loadConfig(sources);
  if (loaded.errors[0] && !isLenient) throw new Error(loaded.errors[0]);
  for (const warning of [...loaded.errors, ...loaded.warnings]) warn(warning);
  const config = effectiveConfig(loaded);
  const { dir } = config.telemetry;
  const folders = { ...foldersIn(agentDir), ...(dir && { log: locate(dir, cwd, home) }) };
  const place = { cwd, root: rootOf(cwd, home), home, agentDir };
  return { config, folders, host: { place, env: process.env, session: { id: "pi-jev" } } };
}
