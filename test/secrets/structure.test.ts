import { describe, expect, test } from "vitest";
import { PLACEHOLDER } from "../../src/workers/redact/placeholders.ts";
import { Redactor } from "../../src/workers/redact/redactor.ts";
import { noise } from "../support/secrets.ts";
import { SPEC } from "../support/shapes.ts";

const PASSWORD = ["Winter", "2024x"].join("");
const pretty = (value: unknown) => JSON.stringify(value, null, 2);

/** Fills each § in, and expects masks there and nowhere else, which restore to the same text. */
function expectMasked(form: string, value: string) {
  const text = form.replaceAll("§", () => value);
  const redactor = new Redactor(SPEC, ["credentials"]);
  const masked = redactor.text(text);
  expect(masked.replace(PLACEHOLDER, "§")).toBe(form);
  const values = new Map(redactor.issued.map(({ id, value }) => [id, value]));
  expect(masked.replace(PLACEHOLDER, (_, id) => values.get(id))).toBe(text);
}

const RECORDS = [
  { outputs: { db_password: { value: "§", type: "string" }, region: { value: "eu-west-1", type: "string" } } },
  { conn: { sensitive: true, type: "string", value: "§" }, zone: { sensitive: false, value: "eu-west-1a" } },
  { attributes: { length: 16, min_special: 0, result: "§" } },
  { Parameter: { Name: "/prod/db", Type: "SecureString", Value: "§", Version: 1 } },
  [
    { ParameterKey: "DBPassword", ParameterValue: "§" },
    { ParameterKey: "Size", ParameterValue: "db.t3.micro" },
  ],
  [{ creationTime: null, keyName: "key1", permissions: "FULL", value: "§" }],
  [
    { value: "§", name: "API_TOKEN" },
    { value: "eu-west-1", name: "REGION" },
  ],
  { Jwt: { Issuer: "app12345", Key: "§" }, Cache: { Key: "users12345" } },
  { apiVersion: "v1", data: { url: "§" }, kind: "Secret" },
  {
    items: [
      { kind: "Secret", data: { url: "§" } },
      { kind: "ConfigMap", data: { mode: "fast" } },
    ],
  },
];
const FILES = [
  ...RECORDS.map(pretty),
  "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: REGION\n    value: eu-west-1",
  "env:\n- value: eu-west-1\n  name: REGION\n- value: §\n  name: DB_PASSWORD",
  "jwt:\n  issuer: app12345\n  key: §",
  'variable "db_password" {\n  type    = string\n  default = "§"\n}',
  "password: |\n  §\nregion: eu-west-1",
  "apiVersion: v1\ndata:\n  url: §\n  user: §\nkind: Secret\nmetadata:\n  name: app1",
  'kind: Secret\nmetadata:\n  name: a\nstringData:\n  url: "§"\n---\nkind: ConfigMap\ndata:\n  mode: fast',
  "items:\n- data:\n    mode: fast\n  kind: ConfigMap\n- data:\n    url: §\n  kind: Secret",
  "Key         Value\n---         -----\npassword    §\nusername    admin123",
  " id | name  | password\n----+-------+---------\n  1 | ada12 | §\n  2 |       | §\n(2 rows)",
  "-[ RECORD 1 ]---\nname     | ada12345\npassword | §",
  "+------+---------+\n| user | api_key |\n+------+---------+\n| ada1 | § |\n+------+---------+",
  "| Name | Value |\n| --- | --- |\n| `DB_PASSWORD` | `§` |\n| REGION | eu-west-1 |",
  "| Service | User | Password |\n|---|---|---|\n| db | admin123 | § |",
  "KeyName  Permissions  Value\n-------  -----------  -----\nkey1     FULL         §",
  "| Env | DB password |\n|--|--|\n| prod | § |",
  "user\tpassword\trole\nada12345\t§\tadmin",
  "NAME          VALUE\nDB_PASSWORD   §",
  "<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>",
  "user,password,role\nada12345,§,admin",
];
const eachLine = (prefix: (line: number) => string) => (text: string) =>
  text
    .split("\n")
    .map((line, at) => prefix(at + 8) + line)
    .join("\n");

describe.each<[string, (text: string) => string]>([
  ["as it is", (text) => text],
  ["with CRLF", (text) => `${text}\n`.replaceAll("\n", "\r\n")],
  ["in a diff", (text) => `@@ -1,2 +1,9 @@\n${eachLine((line) => (line % 2 ? "+" : " "))(text)}`],
  ["in Pi's diff", eachLine((line) => `+${String(line).padStart(2)} `)],
  ["under cat -n", eachLine((line) => `${String(line).padStart(6)}\t`)],
  ["under grep -n", eachLine((line) => (line % 2 ? `${line}:` : `${line}-`))],
  ["under grep -rn", eachLine((line) => (line % 2 ? `k8s/my-app.yml:${line}:` : `k8s/my-app.yml-${line}-`))],
  ["in a JSON string", (text) => JSON.stringify({ body: text })],
  ["in JSON in JSON", (text) => JSON.stringify({ log: JSON.stringify({ body: text }) })],
])("a name apart from its value, %s", (_, dress) => {
  test.each(FILES)("%j", (form) => {
    for (const value of [PASSWORD, noise(24)]) expectMasked(dress(form), value);
  });
});

test.each([
  ...RECORDS.map((record) => JSON.stringify(record)),
  "@@ -1,2 +1,2 @@\n - name: DB_PASSWORD\n-  value: §\n+  value: §",
  'const secret = process.env.JWT_SECRET || "§";',
  "connect(process.env['DB_PASSWORD'] ?? '§')",
  'key = os.getenv("API_TOKEN") or "§"',
  "define( 'DB_PASSWORD',     '§' );",
  'os.getenv("DB_PASSWORD", default="§")',
  'ENV.fetch("JWT_SECRET") { "§" }',
  '<entry key="db.password">§</entry>',
  "| **Password** | `§` |",
  'INFO body="{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"§\\"}"',
  "htpasswd -bc users ada §",
  "keytool -list -storepass §",
  "smbclient //files/a -U ada%§",
  "db.internal:6543:app:ada:§",
  "*:*:*:postgres:§",
  "Driver={SQL Server};UID=sa;PWD=§;Database=x",
  "UID=sa;PWD={§}",
  "jdbc:oracle:thin:app/§@db:1521/x",
  "redis-cli -h cache -a § ping",
  "sqlcmd -S db -U sa \\\n  -P '§' -Q go",
  "mongosh -u ada -p § db",
  "echo § | docker login -u ada --password-stdin",
  "kubectl create secret generic db --from-literal=user=admin --from-literal=password=§ --from-literal=dsn='§'",
  'RUN echo "root:§" | chpasswd',
  "https://hooks.zapier.com/hooks/catch/123456/§/",
])("a password at each § of %j", (form) => {
  for (const value of [PASSWORD, noise(24)]) expectMasked(form, value);
});

test.each([
  "https://acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/§",
  "https://mainnet.infura.io/v3/§",
  "wss://eth-mainnet.g.alchemy.com/v2/§",
  "ETH_RPC_URL=https://node.acme.dev/v1/§",
  "https://acme.azurewebsites.net/api/run?code=§&name=a",
  '{"headers":{"cookie":"theme=dark; connect.sid=§; lang=en"}}',
  '{"set-cookie":["session=§; Path=/"]}',
])("a generated value at § of %j", (form) => expectMasked(form, noise(40)));

test("WordPress's salts", () =>
  expectMasked("define( 'NONCE_SALT',       '§' );", `${noise(20)} |<$(;&\`${noise(36, "b")}`));

test.each(["Tr0ub&dor", "ab;Cd12!x", "Xk9(mP2q", "a&b;c(D3"])("%s is masked whole amid other text", (value) => {
  for (const form of ["login with password=§ user=ada", "run --password § --verbose", "INFO db password: §, retrying"])
    expectMasked(form, value);
});

test.each([
  "| Option | Type | Default |\n|---|---|---|\n| password | string | none |\n| apiKey | Uint8Array | `undefined` |",
  "| Variable | Meaning |\n|---|---|\n| DB_PASSWORD | Mandatory |",
  "| Provider | API key |\n|---|---|\n| Acme | `ACME_API_KEY` |",
  " Column   | Type\n----------+-------------\n password | varchar(255)",
  "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-secret\n      key: password1",
  'fields = [{ name: "password", value: form.password }, { name: "user", value: "admin123" }]',
  "kind: Secret\ndata:\n  url: {{ .Values.url | b64enc }}",
  "volumes:\n  kind: Secret\n---\nkind: ConfigMap\ndata:\n  mode: fast",
  'const token = header.token || "anonymous";',
  "src/app.ts:1234:case:value:other",
  "fe80:1234:abcd:ef01:2345:6789:abcd:ef01",
  "type User struct {\n\tPassword  string\n\tToken     [32]byte\n\tSecret    uint64\n}",
  '<string name="hint_password">Passcode</string>',
  "cd /tmp; PWD=/tmp",
  'redis-cli -a "$REDIS_PASSWORD" ping',
  'echo "$TOKEN" | docker login --password-stdin',
  "kubectl create configmap a --from-literal=region=eu-west-1",
  "connect(user, password=decode64(raw), port=1)",
  "scope.authorization = approvedAuthorization;",
  "const ACCESS_TOKEN = /^[A-Za-z0-9._~+/-]+=*$/u;",
  'const GRANT_REFRESH_TOKEN = "refresh_token";',
  "let a=1,nextToken=tokens2[i+1];f(a)",
])("stays: %j", (text) => expectMasked(text, ""));

test.each([
  ["a diff that grep cut", '+  "Jwt": {\n+    "Key": "§"\n+  }'],
  ["a plain diff", "<   - name: DB_PASSWORD\n<     value: §\n"],
  ["a service's log", "web-1  |   - name: DB_PASSWORD\nweb-1  |     value: §\n"],
  ["CSV with semicolons", "user;password\nann;§\n"],
  ["a here-string", "docker login --password-stdin <<< '§'"],
])("a password in %s", (_, form) => expectMasked(form, PASSWORD));

test.each([
  ["login with password=§ failed", ["k9(Lm2)", "pQ7"]],
  ["DB_PASSWORD=§ npm start", ["k9(Lm2)", "pQ7"]],
  ["DB_PASSWORD=§", ["aB3|", "xyzzy"]],
  ["DB_PASSWORD=§", ["aB3>", "xY9--"]],
])("a mark inside a password does not end it: %s", (form, parts) => expectMasked(form, parts.join("")));
