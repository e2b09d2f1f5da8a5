// biome-ignore-all lint/suspicious/noTemplateCurlyInString: shell variables
import { spawnSync } from "node:child_process";
import { parseEnv } from "node:util";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { PLACEHOLDER } from "../../src/workers/redact/placeholders.ts";
import { Redactor } from "../../src/workers/redact/redactor.ts";
import { noise } from "../support/secrets.ts";
import { SPEC } from "../support/shapes.ts";

function mask(text: string) {
  const redactor = new Redactor(SPEC, ["credentials"]);
  const masked = redactor.text(text);
  const values = new Map(redactor.issued.map(({ id, value }) => [id, value]));
  return { masked, restored: masked.replace(PLACEHOLDER, (_, id) => values.get(id)) };
}

test.each([
  "PW: ${DB_PASSWORD:-§}",
  'PW="${DB_PASSWORD:=§}"',
  '[\n  "PORT=1",\n  "DB_PASSWORD=§"\n]',
  '  "DB_PASSWORD=§",',
  '- "DB_PASSWORD=§"',
  "  - 'DB_PASSWORD=§' # ours",
  "env: [DB_PASSWORD=§]",
  "db: {password: §}",
  "rows=$(mysql -u app -p§)",
  '{"run": "sh -c \\"mysql -p§\\""}',
  'echo "A=1\nDB_PASSWORD=§"',
  "echo 'A=1\nDB_PASSWORD=§'",
  'ENV = """\nA=1\nDB_PASSWORD=§"""',
  "const env = `\nA=1\nDB_PASSWORD=§`;",
  "db: {\n  password: §,\n  user: a\n}",
  "db: {\n  user: a,\n  password: §}",
  "env: [\n  DB_PASSWORD=§,\n  API_TOKEN=§]",
  "export DB_PASSWORD=§;",
  "DB_PASSWORD=§|tee",
  "DB_PASSWORD=§||true",
  "DB_PASSWORD=§;make",
  "DB_PASSWORD=§>>out.txt",
  "<!--password=§-->",
  "#password=§-->",
  "<?php $password=§?>",
  "password=§<br>",
  "DB_PASSWORD=§\\\n  run",
  '  "DB_PASSWORD=§\\nA=1",',
  "Password=§;Server=x",
  "/* password=§*/",
  "PW: ${DB_PASSWORD-§}",
  '["--password", "§"]',
])("in %j, the mask is the value and no more", (form) => {
  for (const value of [noise(20), "Winter2024"])
    expect(mask(form.replaceAll("§", value)).masked.replace(PLACEHOLDER, "§")).toBe(form);
});

test.each([
  "PW: ${DB_PASSWORD:?required}",
  "${API_TOKEN:+--auth}",
  "def connect(host, password=None):",
  "    password=None):",
  "    secret: str):",
  "    password=db_password)",
  "credential: X509Credential",
  "existingSecret: pg-credentials",
  "  secret: app-tls",
  '"password": "Passwort"',
  '"password": "Contraseña",',
  '"password": "パスワード",',
  '["DB_PASSWORD=", "DB_HOST=localhost"]',
  "  token: Uint8Array",
  "  credentials: OAuth2Client",
  "  secret: Ed25519Keypair,",
  "  password: sha256Digest,",
  "    password=None)->None:",
  "    password=pwd2)",
  "'password' => 'hashed',",
  "'password' => 'required|confirmed',",
  '"password": "Password:"',
  '"password": "Новый пароль"',
  '"confirmPassword": "Confirm"',
  "passwordSecret: pg-pass",
  "tokenSecret: gh-token-1",
  "`${token-1000}`",
  '["--password", "--verbose"]',
])("%j is code or a label, and stays", (text) => expect(mask(text).masked).toBe(text));

test.each([
  ['password: "§"', "Sömmerwind!"],
  ['{"password": "§"}', "МойСекретныйКод"],
  ["password: §", "contraseñasegura"],
  ["EXTERNAL_SECRET=§", "sunshine"],
  ["PULL_SECRET=§", "Winter2024!"],
  ["tls_secret: §", "Winter2024!"],
  ["DB_PASSWORD: §", "Admin123Token"],
  ["password: §", "Pa55Str"],
  ["password: §", "MyS3cretKey"],
  ['"password": "§"', "super-secret-auth"],
  ["password: §", "correcthorse]"],
  ['A=ab"cd\nDB_PASSWORD=§', 'Win"ter2024'],
])("in %j, %s only resembles code or a label", (form, value) =>
  expect(mask(form.replace("§", value)).masked.replace(PLACEHOLDER, "§")).toBe(form),
);

describe("generated files parse as they did, and restore to the same bytes", () => {
  const name = fc.constantFrom("DB_PASSWORD", "API_TOKEN", "password", "client_secret", "apiKey");
  const word = fc.nat().map((seed) => noise(12 + (seed % 12), String(seed)));
  /** The format's own marks stand in the middle of a value, where its quotes allow them. */
  const value = (marks: string) =>
    fc.tuple(word, fc.string({ unit: fc.constantFrom(...marks), maxLength: 2 }), word).map((parts) => parts.join(""));
  const plain = value("-_.+");
  const rich = value("!#%&()*,:;<>?@[]^{|}~");
  type Form = [form: string, values: fc.Arbitrary<string>];
  const textsOf = (forms: Form[], join: (lines: string[]) => string) => {
    const line = fc.oneof(
      ...forms.map(([form, values]) => fc.tuple(name, values).map(([key, secret]) => ({ form, key, secret }))),
    );
    return fc.array(line, { minLength: 1, maxLength: 4 }).map((lines) => ({
      text: join(lines.map(({ form, key, secret }) => form.replace("¶", key).replace("§", () => secret))),
      // A value inside a longer string ends at the first character that a shell would act on.
      secrets: lines.map(({ secret }) => secret.slice(0, 12)),
    }));
  };
  const shapeOf = (parsed: unknown) => JSON.stringify(parsed, (_, each) => (typeof each === "string" ? "text" : each));
  const items = (lines: string[]) => lines.map((line, at) => `item${at}:\n  ${line}\n`).join("");

  const FORMATS = {
    env: {
      texts: textsOf(
        [
          ["¶=§", plain],
          ['¶="§"', rich],
          ["export ¶='§' # ours", rich],
          ["URL=${¶:-§}", plain],
        ],
        (lines) => lines.join("\n"),
      ),
      parse: (text: string) => shapeOf(parseEnv(text)),
    },
    YAML: {
      texts: textsOf(
        [
          ["¶: §", plain],
          ['¶: "§" # ours', rich],
          ["- ¶=§", plain],
          ['- "¶=§"', rich],
          ["- '¶=§'", rich],
          ["a: {¶: §, b: 1}", plain],
          ["a: [¶=§,B=1]", plain],
          ["a: ${¶:-§}", plain],
        ],
        items,
      ),
      parse: (text: string) => shapeOf(parseYaml(text)),
    },
    JSON: {
      texts: textsOf(
        [
          ['{"¶": "§"}', rich],
          ['"¶=§"', rich],
          ['["¶=§","B=1"]', rich],
          ['"run --¶=§\\n"', plain],
          ['"a \\"¶=§\\""', plain],
        ],
        (lines) => `[\n  ${lines.join(",\n  ")}\n]`,
      ),
      parse: (text: string) => shapeOf(JSON.parse(text)),
    },
  };

  const holds = ({ text, secrets }) => {
    const { masked, restored } = mask(text);
    expect(restored).toBe(text);
    for (const secret of secrets) expect(masked).not.toContain(secret);
    return masked;
  };

  test.each(Object.entries(FORMATS))("%s", (_, { texts, parse }) =>
    fc.assert(
      fc.property(texts, (sample) => void expect(parse(holds(sample))).toBe(parse(sample.text))),
      { seed: 12, numRuns: 300 },
    ),
  );

  // These two are only parsed, all samples in one go. Angle brackets redirect in a shell, so a mask is read as a word.
  test.each<[string, string[], Form[]]>([
    [
      "shell",
      ["bash", "-n"],
      [
        ["¶=§", plain],
        ["export ¶='§'; ls", rich],
        ['run -e "¶=§"', rich],
        ["a=$(¶=§ run)", plain],
        ["(export ¶=§)", plain],
        ['a="${¶:-§}"', plain],
        ["a=(¶=§)", plain],
      ],
    ],
    [
      "Python",
      ["python3", "-c", "import ast, sys; ast.parse(sys.stdin.read())"],
      [
        ['¶ = "§"', rich],
        ["connect(¶='§')", rich],
        ['a = {"¶": "§"}', rich],
        ['a = [\n    "¶=§",\n]', rich],
        ["run(\n    '¶=§')", rich],
        ['def f(a,\n      secret=None): return {"¶": "§"}', plain],
      ],
    ],
  ])("%s", async (language, [parser, ...args], forms) => {
    const samples = await fc.sample(
      textsOf(forms, (lines) => lines.join("\n")),
      { seed: 12, numRuns: 300 },
    );
    const masked = samples.map(holds).join("\n");
    for (const input of [
      samples.map(({ text }) => text).join("\n"),
      language === "shell" ? masked.replace(PLACEHOLDER, "x") : masked,
    ])
      expect(spawnSync(parser, args, { input, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
  });
});
