import { toJsonSchema } from "@valibot/to-json-schema";
import { ConfigSchema, DEFAULT_PRESET } from "../src/policy/config.ts";
import { VARIABLES } from "../src/policy/environment.ts";
import { settingsOf } from "../src/policy/layers.ts";
import { PRESETS } from "../src/policy/presets.ts";
import { table } from "./markdown.ts";

interface Node {
  description?: string;
  default?: unknown;
  enum?: string[];
  properties?: Record<string, Node>;
}

const schema = toJsonSchema(ConfigSchema, { errorMode: "ignore", typeMode: "input" });
for (const [path, value] of settingsOf(PRESETS[DEFAULT_PRESET])) {
  const node = path.reduce((section: Node, name) => section.properties?.[name] as Node, schema as Node);
  node.default = value;
}

export function configSchema(): string {
  return `${JSON.stringify({ title: "pi-jev configuration", ...schema }, null, 2)}\n`;
}

/** A key has a description, and a section has none. */
function keysOf({ properties = {} }: Node, prefix = ""): [string, Node][] {
  return Object.entries(properties).flatMap(([name, node]) =>
    node.description ? [[prefix + name, node] as [string, Node]] : keysOf(node, `${prefix}${name}.`),
  );
}

function keyTable(keys: [string, Node][]): string {
  const code = (value: unknown): string => (value === undefined ? "" : `\`${JSON.stringify(value)}\``);
  const options = (node: Node): string =>
    node.enum ? ` One of ${node.enum.map((option) => `\`${option}\``).join(", ")}.` : "";
  return table(
    ["Key", "Default", "Meaning"],
    keys.map(([key, node]) => [`\`${key}\``, code(node.default), `${node.description}${options(node)}`]),
  );
}

export function keysPage(): string {
  const { modules, ...general } = (schema as Node).properties ?? {};
  return [
    "# Keys and variables",
    "Generated from `src/policy` by `npm run generate`. [The guide](guide.md#edit-the-config) says where they go. The defaults are those of the `guard` preset.",
    "## General",
    keyTable(keysOf({ properties: general })),
    ...Object.entries(modules?.properties ?? {}).flatMap(([name, node]) => [
      `## \`modules.${name}\``,
      keyTable(keysOf(node)),
    ]),
    "## Variables",
    "A switch takes `1`, `true`, `yes` or `on`, or `0`, `false`, `no` or `off`. Of two variables for one key, the later in this table wins. `PI_JEV_OFF=1` sets `enabled` to false.",
    `${table(
      ["Variable", "Key"],
      Object.entries(VARIABLES).map((row) => row.map((cell) => `\`${cell}\``)),
    )}\n`,
  ].join("\n\n");
}
