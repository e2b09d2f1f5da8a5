import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Config, Layer } from "./config.ts";
import { readConfigFile } from "./config-file.ts";
import { type Environment, readEnvironment } from "./environment.ts";
import { ConfigError } from "./json-file.ts";
import { layerOf, merge, settingsOf } from "./layers.ts";
import { locate } from "./paths.ts";
import { inlinePatterns } from "./patterns.ts";
import { resolveConfig, SAFE_MODE } from "./presets.ts";

export interface Sources {
  userFile: string;
  project?: { file: string; trusted(): boolean };
  env: Environment;
  home: string;
}

export interface Loaded {
  layers: { user: Layer; project: Layer; env: Layer };
  /** The user's own config is not valid, so only the gate's local rules run. */
  safeMode: boolean;
  errors: string[];
  warnings: string[];
}

/** A repository must never choose where data goes, which key goes with it, or where files are written. */
const USER_ONLY = ["baseUrl", "apiKeyEnv", "providers", "telemetry.dir", "telemetry.retentionDays"];

function readLayer(file: string, home: string, loaded: Loaded, consequence: string): Layer | undefined {
  try {
    const read = readConfigFile(file);
    loaded.warnings.push(...(read?.warnings ?? []));
    return inlinePatterns(read?.layer ?? {}, file, (path) => {
      const beside = locate(path, dirname(file), home);
      const above = locate(path, dirname(dirname(file)), home);
      return !existsSync(beside) && existsSync(above) ? above : beside;
    });
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    loaded.errors.push(`${error.message} ${consequence}`);
    return undefined;
  }
}

function readProject({ project, home }: Sources, loaded: Loaded): Layer {
  if (!project || !existsSync(project.file)) return {};
  if (!project.trusted()) {
    loaded.warnings.push(
      `${project.file} is not applied, because you have not trusted this project. Run /trust and then /reload, or start Pi with --approve.`,
    );
    return {};
  }
  const reserved = loaded.layers.user.residency?.enabled ? [...USER_ONLY, "residency"] : USER_ONLY;
  const settings = settingsOf(readLayer(project.file, home, loaded, "The file is left out.") ?? {});
  return layerOf(
    settings.filter(([path]) => {
      const key = path.join(".");
      const barred = reserved.some((name) => key === name || key.startsWith(`${name}.`));
      if (barred) loaded.warnings.push(`${project.file}: ${key} is ignored. Only your own jev.json may set it.`);
      return !barred;
    }),
  );
}

/** Reads every source. A fault in one is reported in the result, never thrown and never passed over. */
export function loadConfig(sources: Sources): Loaded {
  const consequence = "Until it is mended, only the gate's local rules run, and they ask.";
  const env = readEnvironment(sources.env);
  const loaded: Loaded = {
    layers: { user: {}, project: {}, env: env.layer },
    safeMode: false,
    errors: env.errors.map((error) => `${error} ${consequence}`),
    warnings: [],
  };
  loaded.layers.user = readLayer(sources.userFile, sources.home, loaded, consequence) ?? {};
  loaded.safeMode = loaded.errors.length > 0;
  loaded.layers.project = readProject(sources, loaded);
  return loaded;
}

/** The config in force, with the session's own changes on top. */
export function effectiveConfig({ layers, safeMode }: Loaded, session: Layer = {}): Config {
  if (!safeMode) return resolveConfig(layers.user, layers.project, layers.env, session);
  const { enabled = true, telemetry = {} } = merge(layers.user, layers.env, session);
  return resolveConfig(SAFE_MODE, { enabled, telemetry });
}
