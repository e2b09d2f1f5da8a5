// What `config` does.

import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { closest } from "fastest-levenshtein";
import { columns } from "../events/text.ts";
import { shell } from "../host/shell.ts";
import { COMMITS_SECRET } from "../machines/gate/firm.ts";
import { WORK_RULES } from "../machines/gate/stake.ts";
import type { Layer } from "../policy/config.ts";
import { VARIABLES } from "../policy/environment.ts";
import { type KeyPath, valueAt } from "../policy/layers.ts";
import { effectiveConfig, type Loaded, loadConfig, type Sources } from "../policy/load.ts";
import { withoutSecrets } from "../policy/patterns.ts";
import { PRESETS, resolveConfig } from "../policy/presets.ts";
import { factsOf, leafKeys } from "../policy/shape.ts";
import { conclude, printJson, type Terminal } from "./command.ts";
import { sourcesFor, type TriedFiles } from "./setup.ts";

interface Options extends TriedFiles {
  all?: boolean;
  json?: boolean;
}

/** A warning for each id in `disabledRules` that switches nothing off. */
export function policyWarnings({ disabledRules }: { disabledRules: readonly string[] }): string[] {
  const known = [...shell().RULES.keys(), ...WORK_RULES, COMMITS_SECRET];
  const unknown = disabledRules.filter((id) => !known.includes(id));
  return unknown.map((id) => {
    const nearest = closest(id.slice(0, 64), known);
    return `modules.gate.disabledRules: there is no rule "${id}". Did you mean "${nearest}"?`;
  });
}

function load(sources: Sources): Loaded {
  const loaded = loadConfig(sources);
  loaded.warnings.push(...policyWarnings(effectiveConfig(loaded).modules.gate));
  return loaded;
}

/** A file is checked by itself, without the machine's policy and variables, so that every machine gives the same result. */
async function validate(file: string, options: Options, terminal: Terminal): Promise<void> {
  if (!existsSync(file)) throw new Error(`${file}: no such file or folder.`);
  const tried = { ...options };
  // No file has an empty name.
  let userFile = "";
  if (!tried.policy && file.endsWith("policy.json")) tried.policy = file;
  else if (!tried.project && /(^|[\\/])\.pi[\\/]jev\.json$/.test(file)) tried.project = file;
  else userFile = file;
  const sources = { ...sourcesFor(process.cwd(), tried), userFile, policyFile: tried.policy ?? "", env: {} };
  const { errors, warnings } = load(sources);
  conclude(terminal, { errors, notes: warnings }, warnings.length > 0);
  const valid = errors.length + warnings.length === 0;
  if (options.json) printJson(terminal, { file, valid, errors, warnings });
  else if (valid) terminal.print([`${file} is valid.`]);
}

/** `default`, `preset NAME`, `user`, `project`, `managed`, `fault` or a variable. Those of a joint list have ` + `. */
function sourceOf(path: KeyPath, loaded: Loaded, { env }: Sources, inForce: unknown): string {
  const { policy, layers } = loaded;
  const key = path.join(".");
  const ofKey = Object.keys(VARIABLES).filter((name) => VARIABLES[name] === key);
  const variable = ofKey.findLast((name) => env[name]?.trim());
  const named: [string, Layer | undefined][] = [
    ["managed", policy?.floor.layer],
    ["user", layers.user],
    ["project", layers.project],
    [variable ?? "variable", layers.env],
    ["fault", layers.fallback],
  ];
  const setters = named.flatMap(([name, layer]) => (valueAt(layer, path) === undefined ? [] : name));
  const own = resolveConfig(layers.user, layers.project, layers.env, layers.fallback);
  if (factsOf(key).adds && setters.length > 0 && (inForce as unknown[]).length > 0) return setters.join(" + ");
  if (!isDeepStrictEqual(valueAt(own, path), inForce)) return "managed";
  const isNamed = Object.values(layers).some(({ preset }) => preset !== undefined);
  const ofPreset = isNamed && valueAt(PRESETS[own.preset], path) !== undefined;
  return setters.at(-1) ?? (ofPreset ? `preset ${own.preset}` : "default");
}

/** Every key that has a value, and whether the policy sets a floor for it. Custom patterns are numbered, and not shown. */
function settingsIn(loaded: Loaded, sources: Sources) {
  const config = effectiveConfig(loaded);
  const shown = withoutSecrets(config);
  const bound = new Set(loaded.policy?.floor.bounds.map(({ path }) => path.join(".")));
  const paths = leafKeys().filter((path) => valueAt(config, path) !== undefined);
  return paths.map((path) => ({
    key: path.join("."),
    value: valueAt(shown, path),
    source: sourceOf(path, loaded, sources, valueAt(config, path)),
    managed: bound.has(path.join(".")),
  }));
}

export async function runConfig([file]: string[], options: Options, terminal: Terminal): Promise<void> {
  if (file !== undefined) return validate(file, options, terminal);
  const sources = sourcesFor(process.cwd(), options);
  const loaded = load(sources);
  const { policy, errors, warnings, loosened } = loaded;
  const settings = settingsIn(loaded, sources);
  const files = {
    managed: policy?.file ?? null,
    user: existsSync(sources.userFile) ? sources.userFile : null,
    project: sources.project?.file ?? null,
  };
  const triesFiles = (options.project ?? options.policy) !== undefined;
  conclude(
    terminal,
    { errors, notes: loosened ? [...warnings, loosened] : warnings },
    triesFiles && warnings.length > 0,
  );
  if (options.json) return printJson(terminal, { files, policyHash: policy?.hash ?? null, settings, errors, warnings });

  const listed = settings.filter(({ source }) => options.all || source !== "default");
  const rows = listed.map(({ key, value, source, managed }) => [
    key,
    managed && !source.includes("managed") ? `${source} (floor)` : source,
    JSON.stringify(value),
  ]);
  const rest = settings.length - listed.length;
  terminal.print([
    `managed  ${files.managed ?? "none"}`,
    `user     ${files.user ?? "none"}`,
    `project  ${files.project ?? "not read"}`,
    "",
    ...columns(rows),
  ]);
  if (rest > 0) terminal.print([`${rest} keys have their defaults. --all lists them.`]);
}
