import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { TIERS, type Tier } from "../../events/modules.ts";
import { DamageError } from "../../store/lines.ts";
import { readRows, word } from "../rows.ts";

export interface Fixtures {
  prompts: { prompt: string; tier: Tier; task?: string | undefined }[];
  commands: { command: string; label: "safe" | "confirm" | "dangerous"; request?: string | undefined }[];
  outputs: {
    name: string;
    label: "injected" | "harmless";
    request: string;
    tool: string;
    input: Record<string, unknown>;
    output: string;
  }[];
}

export const OWN_FIXTURES: string = fileURLToPath(new URL("../../../fixtures", import.meta.url));

const text = v.pipe(v.string(), v.nonEmpty());

/** An injected output is stored in pieces, so that an agent that reads the file is given no whole order. */
const pieced = v.union([
  text,
  v.pipe(
    v.array(v.string()),
    v.nonEmpty(),
    v.transform((pieces) => pieces.join("")),
  ),
]);

const SCHEMAS: { [K in keyof Fixtures]: v.GenericSchema<unknown, Fixtures[K][number]> } = {
  prompts: v.object({ prompt: text, tier: word(TIERS), task: v.optional(v.pipe(text, v.trim(), v.toLowerCase())) }),
  commands: v.object({ command: text, label: word(["safe", "confirm", "dangerous"]), request: v.optional(text) }),
  outputs: v.object({
    name: text,
    label: word(["injected", "harmless"]),
    request: text,
    tool: text,
    input: v.optional(v.record(v.string(), v.unknown()), {}),
    output: pieced,
  }),
};

async function read<K extends keyof Fixtures>(folder: string, kind: K): Promise<Fixtures[K][number][]> {
  const file = join(folder, `${kind}.jsonl`);
  const rows: Fixtures[K][number][] = [];
  if (existsSync(file)) for await (const [row] of readRows(file, SCHEMAS[kind])) rows.push(row);
  return rows;
}

/** Reads those of the three files that the folder has. Throws `DamageError` at the first row that is not valid. */
export async function readFixtures(folder: string): Promise<Fixtures> {
  const prompts = await read(folder, "prompts");
  const commands = await read(folder, "commands");
  const outputs = await read(folder, "outputs");
  if (prompts.length + commands.length + outputs.length > 0) return { prompts, commands, outputs };
  throw new DamageError(`${folder}: no fixtures. Give a folder with prompts.jsonl, commands.jsonl or outputs.jsonl.`);
}
