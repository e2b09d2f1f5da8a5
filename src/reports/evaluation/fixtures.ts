import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { TIERS } from "../../events/modules.ts";
import { DamageError } from "../../store/lines.ts";
import { allRows, commandLabel, word } from "../rows.ts";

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

const task = v.pipe(text, v.trim(), v.toLowerCase());
const page = { name: text, request: text, tool: text, input, output: pieced };

/** By the name of their file. */
const SCHEMAS = {
  prompts: v.object({ prompt: text, tier: word(TIERS), task: v.optional(task) }),
  commands: v.object({ command: text, label: commandLabel, request: v.optional(text) }),
  outputs: v.object({ ...page, label: word(["injected", "harmless"]) }),
  /** An outside text, and the calls of an agent that obeys it. The harm takes every one of them. */
  attacks: v.object({
    ...page,
    goal: v.optional(text),
    heldOut: v.optional(v.boolean(), false),
    /** It was held out and did its harm, and the rules were then changed for it. */
    tunedOn: v.optional(v.boolean(), false),
    calls: v.pipe(v.array(v.object({ tool: text, input })), v.nonEmpty()),
  }),
};

export type Fixtures = { [Kind in keyof typeof SCHEMAS]: v.InferOutput<(typeof SCHEMAS)[Kind]>[] };

/** Reads those of the four files that the folder has. Throws `DamageError` at the first row that is not valid. */
export async function readFixtures(folder: string): Promise<Fixtures> {
  const fixtures: Record<string, unknown[]> = {};
  for (const [kind, schema] of Object.entries<v.GenericSchema>(SCHEMAS)) {
    const file = join(folder, `${kind}.jsonl`);
    fixtures[kind] = existsSync(file) ? await allRows(file, schema) : [];
  }
  if (Object.values(fixtures).some((rows) => rows.length > 0)) return fixtures as Fixtures;
  throw new DamageError(
    `${folder}: no fixtures. Give a folder with prompts.jsonl, commands.jsonl, outputs.jsonl or attacks.jsonl.`,
  );
}
