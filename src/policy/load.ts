import { existsSync } from "node:fs";
import { type Config, DEFAULT_PRESET, type Layer } from "./config.ts";
import { type Fault, type Read, readLayer, WHOLE_FILE } from "./config-file.ts";
import { type Environment, readEnvironment } from "./environment.ts";
import { refusedOf, resolveAbove } from "./floor.ts";
import { isUnder, layerOf, merge, settingsOf, valueAt, withValue } from "./layers.ts";
import { LIMITS } from "./limits.ts";
import { loosenings, showSetting } from "./loosening.ts";
import { POLICY_FILE, type Policy, readPolicy } from "./managed.ts";
import { resolveConfig } from "./presets.ts";
import { factsOf, inheritedFactsOf, leafKeys, mayProjectSet, shapeAt } from "./shape.ts";

export interface Sources {
  /** By default the machine's own. */
  policyFile?: string;
  userFile: string;
  project?: { file: string; trusted(): boolean };
  env: Environment;
  home: string;
}

export interface Loaded {
  policy?: Policy;
  /** `fallback` stands in for what could not be read. It goes on top, and sets no key that a valid source should win. */
  layers: { user: Layer; project: Layer; env: Layer; fallback: Layer };
  errors: string[];
  warnings: string[];
  /** What the project's file makes less strict than the user has it. */
  loosened?: string;
}

/** Takes out the keys that this source may not set, with a warning for each. */
function restricted({ layer, faults, warnings }: Read, file: string, maySet: (key: string) => boolean): Read {
  const { allowed = [], refused = [] } = Object.groupBy(settingsOf(layer), ([path]) =>
    maySet(path.join(".")) ? "allowed" : "refused",
  );
  const ignored = refused.map(([path]) => {
    const owner = path[0] === "managed" ? "the managed policy" : "your own jev.json";
    return `${file}: ${path.join(".")} is ignored. Only ${owner} may set it.`;
  });
  return {
    layer: layerOf(allowed),
    faults: faults.filter(({ key }) => maySet(key)),
    warnings: [...warnings, ...ignored],
  };
}

function readProject({ project, home }: Sources, user: Layer): Read {
  if (!project || !existsSync(project.file)) return { layer: {}, faults: [], warnings: [] };
  if (!project.trusted()) {
    const warning = `${project.file} is not applied, because you have not trusted this project. Run /trust and then /reload, or start Pi with --approve.`;
    return { layer: {}, faults: [], warnings: [warning] };
  }
  const maySet = (key: string): boolean =>
    mayProjectSet(key) && !(user.residency?.enabled && isUnder(key, "residency"));
  return restricted(readLayer(project.file, home), project.file, maySet);
}

/** A list replaces the one below it, but a project's orders must not take the user's away. */
function withOrdersOf(user: Layer, project: Layer): Layer {
  const additive = leafKeys().filter((path) => shapeAt(path)?.facts?.adds);
  return additive.reduce((layer, path) => {
    const [own, added] = [valueAt(user, path), valueAt(project, path)];
    if (!Array.isArray(own) || !Array.isArray(added)) return layer;
    return withValue(layer, path, [...own, ...added]);
  }, project);
}

/** What has to stand in for a setting that is left out, and how that is said. */
function fallbackFor({ key, message, isKept }: Fault, valid: Layer, isUsers: boolean): [Layer, consequence: string] {
  if (isKept) return [{}, "Both apply, and where they differ the stricter holds."];
  if (key === WHOLE_FILE && isUsers)
    return [{ providers: [] }, "Until it is mended, the local rules and masking run, and nothing is sent."];
  if (key === WHOLE_FILE) return [{}, "The file is left out."];
  if (key === "preset" && !valid.preset) return [{}, `Until it is mended, the preset is ${DEFAULT_PRESET}.`];
  const stopsSending = factsOf(key).stopsSending || inheritedFactsOf(key).stopsSending === "part";
  if (stopsSending) return [{ providers: [] }, "Until it is mended, nothing is sent."];
  // A fault in one field can cost the item that holds it.
  const lost = message.includes(`${key}.`) ? ` with all of ${key}` : "";
  return [{}, `It is left out${lost}, and the other settings hold.`];
}

/** Says what the managed policy refuses of one source, if anything. */
export function refusals({ policy }: Pick<Loaded, "policy">, source: string, layer: Layer): string[] {
  const paths = policy ? refusedOf(policy.floor, layer) : [];
  if (!policy || paths.length === 0) return [];
  const held = resolveAbove(policy.floor, layer);
  const settings = paths.map((path) => showSetting(path.join("."), valueAt(held, path)));
  return [`${source} cannot loosen the managed policy ${policy.file}. It holds: ${settings.join(", ")}.`];
}

/** Reads every source. A fault costs only its own setting, and is reported in the result, never thrown. */
export function loadConfig(sources: Sources): Loaded {
  const { policyFile = POLICY_FILE, userFile, home } = sources;
  const projectFile = sources.project?.file ?? "";
  const policy = readPolicy(policyFile, home);
  const env = readEnvironment(sources.env);
  const user = restricted(readLayer(userFile, home), userFile, (key) => !isUnder(key, "managed"));
  const project = readProject(sources, user.layer);
  const valid = merge(user.layer, project.layer, env.layer);

  const errors = [...(policy?.errors ?? [])];
  const fallbacks = new Map<string, Layer>();
  for (const source of [env, user, project]) {
    for (const fault of source.faults) {
      const [fallback, consequence] = fallbackFor(fault, valid, source === user);
      fallbacks.set(JSON.stringify(fallback), fallback);
      if (errors.length < LIMITS.configErrors) errors.push(`${fault.message} ${consequence}`);
    }
  }
  const warnings = [
    ...user.warnings,
    ...project.warnings,
    ...refusals({ policy }, userFile, user.layer),
    ...refusals({ policy }, projectFile, project.layer),
    ...refusals({ policy }, "A variable", env.layer),
  ];
  const layers = {
    user: user.layer,
    project: withOrdersOf(user.layer, project.layer),
    env: env.layer,
    fallback: merge(...fallbacks.values()),
  };
  const loaded: Loaded = { policy, layers, errors, warnings };
  if (settingsOf(project.layer).length === 0) return loaded;

  const own = effectiveConfig({ policy, layers: { ...layers, project: {} } });
  const loosened = loosenings(own, effectiveConfig(loaded));
  const notice = `${projectFile} loosens your settings: ${loosened.join(", ")}.`;
  return { ...loaded, ...(loosened.length > 0 && { loosened: notice }) };
}

/** The config in force, with the session's own changes on top, and the managed policy beneath it all. */
export function effectiveConfig({ policy, layers }: Pick<Loaded, "policy" | "layers">, session: Layer = {}): Config {
  const all = [layers.user, layers.project, layers.env, layers.fallback, session];
  if (!policy) return resolveConfig(...all);
  return resolveAbove(policy.floor, ...all, { managed: { hash: policy.hash } });
}
