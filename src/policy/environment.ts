import * as v from "valibot";
import { ConfigSchema, type Layer } from "./config.ts";
import type { Fault } from "./config-file.ts";
import { describeIssue } from "./issues.ts";
import { layerOf, merge } from "./layers.ts";
import { leafKeys, type Shape, shapeAt, spelledAs, unwrapped } from "./shape.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Each variable and the key that it sets. Of two for one key, the later wins. */
export const VARIABLES: Readonly<Record<string, string>> = Object.fromEntries(
  leafKeys().flatMap((path) => {
    const variables = shapeAt(path)?.facts?.variables ?? [];
    return variables.map((name) => [name, path.join(".")]);
  }),
);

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
