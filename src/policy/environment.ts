import * as v from "valibot";
import { ConfigSchema, type Layer, MODULE_NAMES } from "./config.ts";
import type { Fault } from "./config-file.ts";
import { describeIssue } from "./issues.ts";
import { layerOf, merge } from "./layers.ts";
import { type Shape, shapeAt, spelledAs, unwrapped } from "./shape.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Each variable and the key that it sets. Of two for one key, the later wins. */
export const VARIABLES: Readonly<Record<string, string>> = {
  TYPESAFE_BASE_URL: "baseUrl",
  TYPESAFE_DEFAULT_MODEL: "model",
  TYPESAFE_MODEL: "model",
  PI_JEV_OFF: "enabled",
  PI_JEV_PRESET: "preset",
  PI_JEV_BASE_URL: "baseUrl",
  PI_JEV_MODEL: "model",
  PI_JEV_API_KEY_ENV: "apiKeyEnv",
  PI_JEV_LOG_DIR: "telemetry.dir",
  PI_JEV_LOG_STATE_CONTENT: "telemetry.logStateContent",
  PI_JEV_TRACE_WIDGET: "telemetry.traceWidget",
  PI_JEV_UNATTENDED_EXIT_CODE: "unattended.exitCode",
  PI_JEV_MAX_REQUESTS: "budget.maxRequestsPerSession",
  PI_JEV_MAX_USD: "budget.maxUsdPerSession",
  PI_JEV_MAX_TOKENS: "budget.maxTokensPerSession",
  ...Object.fromEntries(
    MODULE_NAMES.flatMap((module) => [
      [`PI_JEV_${module.toUpperCase()}_ENABLED`, `modules.${module}.enabled`],
      [`PI_JEV_${module.toUpperCase()}_SHADOW`, `modules.${module}.shadow`],
      [`PI_JEV_${module.toUpperCase()}_TIMEOUT_MS`, `modules.${module}.timeoutMs`],
    ]),
  ),
  PI_JEV_GATE_FASTPATH_ENABLED: "modules.gate.fastPath.enabled",
  PI_JEV_GATE_RULES_ENABLED: "modules.gate.rules.enabled",
  PI_JEV_WATCHDOG_REQUIRE_EVIDENCE: "modules.watchdog.requireEvidence",
};

function parseValue(name: string, text: string, shape: Shape): unknown {
  if (shape.type === "number") return Number.isNaN(Number(text)) ? text : Number(text);
  if (shape.type === "picklist") return spelledAs(text, shape.options as string[]) ?? text;
  if (shape.type !== "boolean") return text;
  const yes = /^(1|true|yes|on)$/i.test(text);
  if (!yes && !/^(0|false|no|off)$/i.test(text)) return text;
  return name === "PI_JEV_OFF" ? !yes : yes;
}

/** The layer that the valid variables give, and a message for each that is not valid. An empty one counts as unset. */
export function readEnvironment(env: Environment): { layer: Layer; faults: Fault[] } {
  const layers: Layer[] = [];
  const faults: Fault[] = [];
  for (const [name, key] of Object.entries(VARIABLES)) {
    const text = env[name]?.trim();
    if (!text) continue;
    const path = key.split(".");
    const layer = layerOf([[path, parseValue(name, text, unwrapped(shapeAt(path) as Shape))]]);
    const [issue] = v.safeParse(ConfigSchema, layer).issues ?? [];
    const noSwitch = `must be 1, true, yes, on, 0, false, no or off, not ${JSON.stringify(text.slice(0, 64))}.`;
    if (issue) faults.push({ key, message: `${name} ${issue.type === "boolean" ? noSwitch : describeIssue(issue)}` });
    else layers.push(layer);
  }
  return { layer: merge(...layers), faults };
}
