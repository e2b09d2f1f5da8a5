import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Config, Layer } from "./config.ts";
import { type Fault, readConfigFile } from "./config-file.ts";
import { type Environment, readEnvironment } from "./environment.ts";
import { ConfigError } from "./json-file.ts";
import { layerOf, merge, settingsOf } from "./layers.ts";
import { LIMITS } from "./limits.ts";
import { loosenings } from "./loosening.ts";
import { locate } from "./paths.ts";
import { inlinePatterns } from "./patterns.ts";
import { resolveConfig } from "./presets.ts";

export interface Sources {
  userFile: string;
  project?: { file: string; trusted(): boolean };
  env: Environment;
  home: string;
}

export interface Loaded {
  /** `fallback` stands in for what could not be read. It goes on top, and sets no key that a valid source should win. */
  layers: { user: Layer; project: Layer; env: Layer; fallback: Layer };
  errors: string[];
  warnings: string[];
  /** What the project's file makes less strict than the user has it. */
  loosened?: string;
}

/** A repository must never choose where data goes, which key goes with it, or where files are written. */
const USER_ONLY = ["baseUrl", "apiKeyEnv", "providers", "telemetry.dir", "telemetry.retentionDays"];

/** Without one of these, the default could send data to a place, or in a form, that the user ruled out. */
const DECIDES_SENDING = /^(enabled|baseUrl|apiKeyEnv|providers|redaction)$|^residency\b|^redaction\.patterns\b/;

/** The key of a fault that spoils a whole file. */
const WHOLE_FILE = "";

function readLayer(file: string, home: string, warnings: string[]): { layer: Layer; faults: Fault[] } {
  const locatePatterns = (path: string): string => {
    const beside = locate(path, dirname(file), home);
    const above = locate(path, dirname(dirname(file)), home);
    return !existsSync(beside) && existsSync(above) ? above : beside;
  };
  try {
    const read = readConfigFile(file);
    const faults = read?.faults ?? [];
    warnings.push(...(read?.warnings ?? []));
    const onFault = (message: string) => faults.push({ key: "redaction.patterns", message });
    return { layer: inlinePatterns(read?.layer ?? {}, file, locatePatterns, onFault), faults };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return { layer: {}, faults: [{ key: WHOLE_FILE, message: error.message }] };
  }
}

function readProject({ project, home }: Sources, user: Layer, warnings: string[]): { layer: Layer; faults: Fault[] } {
  if (!project || !existsSync(project.file)) return { layer: {}, faults: [] };
  if (!project.trusted()) {
    warnings.push(
      `${project.file} is not applied, because you have not trusted this project. Run /trust and then /reload, or start Pi with --approve.`,
    );
    return { layer: {}, faults: [] };
  }
  const reserved = user.residency?.enabled ? [...USER_ONLY, "residency"] : USER_ONLY;
  const isReserved = (key: string): boolean => reserved.some((name) => key === name || key.startsWith(`${name}.`));
  const { layer, faults } = readLayer(project.file, home, warnings);
  const settings = settingsOf(layer).filter(([path]) => {
    const key = path.join(".");
    if (isReserved(key)) warnings.push(`${project.file}: ${key} is ignored. Only your own jev.json may set it.`);
    return !isReserved(key);
  });
  return { layer: withRulesOf(user, layerOf(settings)), faults: faults.filter(({ key }) => !isReserved(key)) };
}

/** A list replaces the one below it, but a project's rules must not take the user's away. */
function withRulesOf(user: Layer, project: Layer): Layer {
  const [own, added] = [user, project].map(({ modules }) => modules?.gate?.customRules);
  return own && added ? merge(project, { modules: { gate: { customRules: [...own, ...added] } } }) : project;
}

/** What has to stand in for a setting that is left out, and how that is said. */
function fallbackFor({ key }: Fault, valid: Layer, isUsers: boolean): [Layer, consequence: string] {
  const guard: Layer = valid.preset ? {} : { preset: "guard" };
  if (key === WHOLE_FILE && isUsers)
    return [{ ...guard, providers: [] }, "Until it is mended, the local rules and masking run, and nothing is sent."];
  if (key === WHOLE_FILE) return [{}, "The file is left out."];
  if (key === "preset" && !valid.preset) return [guard, "Until it is mended, the preset is guard."];
  if (DECIDES_SENDING.test(key)) return [{ providers: [] }, "Until it is mended, nothing is sent."];
  return [{}, "It is left out, and the other settings hold."];
}

/** Reads every source. A fault costs only its own setting, and is reported in the result, never thrown. */
export function loadConfig(sources: Sources): Loaded {
  const warnings: string[] = [];
  const env = readEnvironment(sources.env);
  const user = readLayer(sources.userFile, sources.home, warnings);
  const project = readProject(sources, user.layer, warnings);
  const valid = merge(user.layer, project.layer, env.layer);

  const errors: string[] = [];
  const fallbacks = new Map<string, Layer>();
  for (const source of [env, user, project]) {
    for (const fault of source.faults) {
      const [fallback, consequence] = fallbackFor(fault, valid, source === user);
      fallbacks.set(consequence, fallback);
      if (errors.length < LIMITS.configErrors) errors.push(`${fault.message} ${consequence}`);
    }
  }
  const layers = { user: user.layer, project: project.layer, env: env.layer, fallback: merge(...fallbacks.values()) };
  const loosened = loosenings(effectiveConfig({ layers: { ...layers, project: {} } }), effectiveConfig({ layers }));
  const notice = `${sources.project?.file} loosens your settings: ${loosened.join(", ")}.`;
  return { layers, errors, warnings, ...(loosened.length > 0 && { loosened: notice }) };
}

/** The config in force, with the session's own changes on top. */
export function effectiveConfig({ layers }: Pick<Loaded, "layers">, session: Layer = {}): Config {
  return resolveConfig(layers.user, layers.project, layers.env, layers.fallback, session);
}
