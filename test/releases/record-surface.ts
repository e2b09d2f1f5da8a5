// Takes what a release accepts and prints as golden data: node test/releases/record-surface.ts CHECKOUT DATE
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeFiles } from "../support/sandbox.ts";
import { added, earlierRows, goldenOf, lines, toGolden } from "./golden.ts";
import { install } from "./install.ts";
import { sourcesThatSet, valueFromVariable } from "./settings.ts";
import { observe } from "./usage.ts";

const [checkout, release] = [resolve(process.argv[2]), process.argv[3]];
const loader = await import(join(checkout, "src/policy/load.ts"));
const { VARIABLES } = await import(join(checkout, "src/policy/environment.ts"));
const read = (name: string) => JSON.parse(readFileSync(join(checkout, name), "utf8"));

/** The release itself says which of these a key takes. */
const TEXTS = ["word", "http://127.0.0.1:9", "/srv/app", "git.clean", "p/m"];

/** The default, each option and each bound. For a list of records, one record for each value of each field. */
function valuesFor(schema): unknown[] {
  const { type, properties, required = [], items, minimum, maximum } = schema;
  const given = [schema.default, schema.const, ...(schema.enum ?? []), minimum, maximum];
  const values = [...given.filter((value) => value !== undefined), ...(schema.anyOf ?? []).flatMap(valuesFor)];
  if (type === "boolean") return [true, false];
  if (type === "string" && !schema.enum) return [...values, ...TEXTS];
  if (type === "array") return [...values, [], ...valuesFor(items).map((item) => [item])];
  if (!properties) return values;
  const least = Object.fromEntries(required.map((name) => [name, valuesFor(properties[name])[0]]));
  const fields = Object.entries(properties);
  return fields.flatMap(([name, field]) => valuesFor(field).map((value) => ({ ...least, [name]: value })));
}

function keysOf(schema, path: string[] = []): [string, object][] {
  if (!schema.properties) return [[path.join("."), schema]];
  return Object.entries(schema.properties).flatMap(([name, field]) => keysOf(field, [...path, name]));
}

const settings = keysOf(read("jev.schema.json")).flatMap(([key, schema]) => {
  const values = new Map(valuesFor(schema).map((value) => [JSON.stringify(value), value]));
  const tried = [...values.values()].map((value) => ({ key, value, from: sourcesThatSet(loader, key, value) }));
  if (!tried.some(({ from }) => from.length > 0)) console.warn(`No value was found for ${key}.`);
  return tried.filter(({ from }) => from.length > 0);
});

const variables = Object.entries<string>(VARIABLES).flatMap(([name, key]) =>
  ["1", "off", "Yes", "750", "STRICT", "word", "http://127.0.0.1:9"]
    .map((text) => ({ name, text, key, value: valueFromVariable(loader, name, text, key) }))
    .filter(({ value }) => value !== undefined),
);

const used = await install(checkout);
const surface = Object.entries(await observe(used, release)).map(([topic, facts]) => {
  const known = earlierRows(release, "surface").flatMap(([other, earlier]) => (other === topic ? earlier : []));
  return [topic, facts.filter((fact) => !known.includes(fact))];
});
const { RULES } = await import(join(checkout, "src/shell/rules/index.ts"));
const { bin, scripts } = read("package.json");
writeFiles(goldenOf(release), {
  "saved-evaluation.jsonl": toGolden(used.read("saved.json"), used),
  "example-config.txt": readFileSync(join(checkout, "examples/jev.json")),
  "package.jsonl": lines([{ bin, scripts: Object.keys(scripts), rules: [...RULES.keys()] }]),
  "settings.jsonl": added(release, "settings", settings),
  "variables.jsonl": added(release, "variables", variables),
  "surface.jsonl": lines(surface.filter(([, facts]) => facts.length > 0)),
});
await used.remove();
