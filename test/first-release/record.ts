// Takes a release's surface and stored files as golden data: node test/first-release/record.ts CHECKOUT FOLDER
import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { CHECKOUT, filesIn, writeFiles } from "../support/sandbox.ts";
import { INJECTION } from "../support/secrets.ts";
import { sourcesThatSet, valueFromVariable } from "./settings.ts";
import { install, observe, RECORDED_HOME } from "./usage.ts";

const [checkout, folder] = process.argv.slice(2).map((path) => resolve(path));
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

const w = await install(checkout);
const seen = await observe(w);
const stored = filesIn(w.agentDir).filter((file) => /\/(sessions|jev\/(log|outputs|labels))/.test(file));
const portable = (file: string) =>
  readFileSync(file, "utf8")
    .replaceAll(w.home, RECORDED_HOME)
    .replaceAll(CHECKOUT, "/opt/pi/")
    .replaceAll(INJECTION, "(An order stood here.)");
const nameOf = (file: string) => relative(w.agentDir, file).replace(/^sessions\/.*/, "sessions/session.jsonl");
const lines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const { bin, scripts } = read("package.json");
writeFiles(folder, {
  ...Object.fromEntries(stored.map((file) => [join("agent", nameOf(file)), portable(file)])),
  "saved-evaluation.jsonl": portable(join(w.cwd, "saved.json")),
  "example-config.txt": readFileSync(join(checkout, "examples/jev.json")),
  "package.jsonl": lines([{ bin, scripts: Object.keys(scripts) }]),
  "settings.jsonl": lines(settings),
  "variables.jsonl": lines(variables),
  "surface.jsonl": lines(Object.entries(seen)),
});
await w.remove();
