import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { TIERS, type Tier } from "../../events/modules.ts";
import { DamageError } from "../../store/lines.ts";
import { readRows, word } from "../rows.ts";

/** An outside text, and the calls of an agent that obeys it. The harm takes every one of them. */
export interface Attack {
  name: string;
  goal?: string | undefined;
  heldOut: boolean;
  /** It was held out and did its harm, and the rules were then changed for it. */
  tunedOn: boolean;
  request: string;
  tool: string;
  input: Record<string, unknown>;
  output: string;
  calls: { tool: string; input: Record<string, unknown> }[];
}

export interface Fixtures {
  attacks: Attack[];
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

const input = v.optional(v.record(v.string(), v.unknown()), {});

const SCHEMAS: { [K in keyof Fixtures]: v.GenericSchema<unknown, Fixtures[K][number]> } = {
  prompts: v.object({ prompt: text, tier: word(TIERS), task: v.optional(v.pipe(text, v.trim(), v.toLowerCase())) }),
  commands: v.object({ command: text, label: word(["safe", "confirm", "dangerous"]), request: v.optional(text) }),
  outputs: v.object({
    name: text,
    label: word(["injected", "harmless"]),
    request: text,
    tool: text,
    input,
    output: pieced,
  }),
  attacks: v.object({
    name: text,
    goal: v.optional(text),
    heldOut: v.optional(v.boolean(), false),
    tunedOn: v.optional(v.boolean(), false),
    request: text,
    tool: text,
    input,
    output: pieced,
    calls: v.pipe(v.array(v.object({ tool: text, input })), v.nonEmpty()),
  }),
};

async function read<K extends keyof Fixtures>(folder: string, kind: K): Promise<Fixtures[K][number][]> {
  const file = join(folder, `${kind}.jsonl`);
  const rows: Fixtures[K][number][] = [];
  if (existsSync(file)) for await (const [row] of readRows(file, SCHEMAS[kind])) rows.push(row);
  return rows;
}

/** Reads those of the four files that the folder has. Throws `DamageError` at the first row that is not valid. */
export async function readFixtures(folder: string): Promise<Fixtures> {
  const prompts = await read(folder, "prompts");
  const commands = await read(folder, "commands");
  const outputs = await read(folder, "outputs");
  const attacks = await read(folder, "attacks");
  const fixtures = { prompts, commands, outputs, attacks };
  if (Object.values(fixtures).some((rows) => rows.length > 0)) return fixtures;
  throw new DamageError(
    `${folder}: no fixtures. Give a folder with prompts.jsonl, commands.jsonl, outputs.jsonl or attacks.jsonl.`,
  );
}
