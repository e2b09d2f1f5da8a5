import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { rig } from "../support/runtime.ts";
import { filesIn } from "../support/sandbox.ts";
import { noise } from "../support/secrets.ts";

const V = noise(32, "known");
const MASK = /<REDACTED:[\w-]+:\w+>/g;

async function project(files: Record<string, unknown>, env: Record<string, string> = {}) {
  const r = await rig();
  r.write(files);
  const { runtime } = r.start({ preset: "guard", modules: { prune: { enabled: false } } }, { env });
  let calls = 0;
  /** An output as the model gets it, with each mask as `#`. */
  async function shown(text: string) {
    const result = { call: bashCall("frobnicate", `c${++calls}`), texts: [text], isError: false };
    const replaced = await runtime.results.screen(result);
    return (replaced && "parts" in replaced ? replaced.parts.texts.join("") : text).replace(MASK, "#");
  }
  return { ...r, runtime, shown };
}

test.each([
  [".env", `SESSION_SECRET=${V}\n`],
  [".env.local", `\ufeff# keys\r\n\r\nexport session_secret = "${V}" # rotated\r\n`],
  [".env", `# OLD_KEY=${V}\n`],
  [".env", `BW_SESSION=${V}\n`],
  [".env", `DATABASE_URL=postgres://app:${V}@db:5432/app\n`],
  [".env", `STORAGE="Account=app;AccountKey=${V};Suffix=core"\n`],
  ["apps/web/.env.production", `DB_PASSWORT='${V}'\n`],
  [".envrc", `export DEPLOY=${V}\n`],
  [".dev.vars", `KEY=${V}`],
  [".npmrc", `//registry.example.com/:_authToken=${V}\n`],
  ["config/secrets.yml", `production:\n  secret_key_base: ${V}\n`],
  ["secrets.json", `{ "app": { "apiKey": "${V}", }, }`],
  ["prod.tfvars", `db_password = "${V}"\n`],
  ["config/master.key", `${V}\n`],
])("a value in %s is masked before it was ever printed by name", async (name, content) => {
  const { shown } = await project({ [name]: content });
  expect(await shown(`started with ${V}, listening`)).toBe("started with #, listening");
});

test("values are learnt as files come and change, and old ones stay known", async () => {
  const { shown, write } = await project({ ".env": `KEY=${V}` });
  const [rotated, added] = [noise(32, "rotated"), noise(32, "added")];
  expect(await shown(`${V} ${rotated}`)).toBe(`# ${rotated}`);
  write({ ".env": `KEY=${rotated}`, "new/folder/.env": `KEY=${added}` });
  expect(await shown(`${V} ${rotated} ${added}`)).toBe("# # #");
});

test("a folder in the environment is no secret, though its name looks like base64", async () => {
  // The system's own temp folder may have marks in its name, which base64 has not.
  const top = mkdtempSync("/tmp/Bob");
  onTestFinished(() => rmSync(top, { recursive: true }));
  const folder = `${top}/Dev/My/App/k8s/v2`;
  mkdirSync(folder, { recursive: true });
  const { shown } = await project({}, { PWD: folder, GOPATH: folder, SIGNING_KEY: `/${V}` });
  expect(await shown(`${folder}/main.go, /${V}`)).toBe(`${folder}/main.go, #`);
});

test("the environment's secrets are known, and its ids and paths are not", async () => {
  const key = `0x${Buffer.from(V).toString("hex")}`;
  const phrase = "ripple canyon velvet oak marble tiger lunar fabric echo drift walnut spoon";
  const plain = {
    GITHUB_SHA: key.slice(2, 42),
    TERM_SESSION_ID: noise(24, "id"),
    PATH: "/usr/local/bin",
    PORT: "54321",
  };
  const { shown } = await project(
    {},
    { BW_SESSION: V, DEPLOYER_PK: key, WALLET: phrase, SMTP_PASS: "sunflower77", ...plain },
  );
  const rest = Object.values(plain).join(", ");
  expect(await shown(`${V}, ${key}, ${phrase}, sunflower77, ${rest}`)).toBe(`#, #, #, #, ${rest}`);
});

test("a known value is masked in its usual encodings", async () => {
  const value = `${V.slice(0, 9)}&/+" $<${V.slice(9)}`;
  const content = `${"# a comment\n".repeat(3)}PASSWORD='${value}'\n`;
  const { shown, cwd } = await project({ ".env": content });
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  const forms = [
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
    new URLSearchParams({ v: value }).toString().slice(2),
    value.replaceAll("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;"),
    value.replace(/["$]/g, "\\$&"),
    Buffer.from(value).toString("hex"),
    Buffer.from(value).toString("base64url"),
    ...["", "a:", "app:", "u:x"].map((user) => base64(user + value)),
  ];
  for (const form of forms) expect(await shown(`got ${form} back`), form).toBe("got # back");

  const wrapped = await shown(execFileSync("base64", [".env"], { cwd, encoding: "utf8" }));
  expect(wrapped).toMatch(/#\n#/);
  const legible = wrapped
    .split("#")
    .flatMap((part) => [0, 1, 2, 3].map((at) => Buffer.from(part.slice(at), "base64").toString()));
  expect(legible.join()).not.toMatch(new RegExp(`${V.slice(0, 5)}|${V.slice(-5)}`));
});

test("a password that was masked by name is masked elsewhere too, but not inside a word", async () => {
  const { shown } = await project({});
  expect(await shown("SMTP_PASS=sunflower77")).toBe("SMTP_PASS=#");
  expect(await shown("pass=sunflower77 sunflower778 mysql -psunflower77")).toBe("pass=# sunflower778 mysql -p#");
});

test("ports, words and committed dummies spread no masks", async () => {
  const settings = `PORT=54321\nSECRET_PORT=18443\nDB_PASSWORD=postgres\nJWT_SECRET=changeme\nADMIN_PASSWORD=password123
SESSION_SECRET=secret\nAPI_TOKEN=development\nCACHE_PASSWORD=whale42\nMAIL_PASSWORD=otter42\nMODEL=claude-opus-4-5-20251101
NEXT_PUBLIC_KEY=${V}\nREGION=eu-central-1\nREAL_PASSWORD=sunflower77\n`;
  const { shown, git } = await project({
    ".env": settings,
    ".env.example": "CACHE_PASSWORD=whale42\nOTHER_KEY=heron42x\n",
    "test/login.test.js": "login('otter42')",
    "AGENTS.md": "Log in with sunflower77.",
    ".gitignore": ".env\n",
  });
  git("add", "-A");
  git("commit", "-qm", "Start");
  const text = `54321 18443 postgres changeme password123 secret development whale42 otter42 heron42x claude-opus-4-5-20251101 ${V} eu-central-1`;
  expect(await shown(`${text} sunflower77`)).toBe(`${text} #`);
});

test("no learnt value is written anywhere", async () => {
  const { shown, close, agentDir } = await project({ ".env": `KEY=${V}` });
  await shown(V);
  await close();
  expect(filesIn(agentDir).filter((file) => readFileSync(file, "utf8").includes(V))).toEqual([]);
});

const HEX = Buffer.from(V).toString("hex");

test.each([
  [`BW_SESSION=${V}`, "BW_SESSION=#"],
  [`export DB_PASSWORT="${V}"`, 'export DB_PASSWORT="#"'],
  [`      "DEPLOYER_PK=0x${HEX}",`, '      "DEPLOYER_PK=#",'],
  ['WALLET="ripple canyon velvet oak marble tiger lunar fabric echo drift walnut spoon"', 'WALLET="#"'],
  ["ripple canyon velvet oak marble tiger lunar fabric echo drift walnut spoon", "#"],
  ["  SetEnv DB_PASSWORD sunflower77", "  SetEnv DB_PASSWORD #"],
  [`token: ${V}`, "token: #"],
  ["postgres://app:sunflower77@db/app", "postgres://app:#@db/app"],
])("with no file to learn from, %s is masked", async (text, masked) => {
  expect(await (await project({})).shown(text)).toBe(masked);
});

test("cursors, addresses, references and dummies are left as they are", async () => {
  const { shown } = await project({});
  for (const text of [
    `{ "nextForwardToken": "f/${V}", "nextBackwardToken": "b/${V}" }`,
    `resume_token: ${V}`,
    `{ "token": "0x${HEX.slice(0, 40)}" }`,
    `DB_SECRET=arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-${V.slice(0, 6)}`,
    "API_KEY=op://dev/stripe/key\nDB_PASSWORD=vault:secret/data/db#password",
    "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app\nPOSTGRES_PASSWORD: postgres",
    'const user = { password: "testpass123" };\nmysql://app:testpass123@db/app',
    `COMMIT=${HEX.slice(0, 40)}\nBUILD_ID=${V}`,
    "the quick brown fox jumps over the lazy dog and runs away",
  ])
    expect.soft(await shown(text)).toBe(text);
});

const W = noise(32, "second");

test.each([
  ...["CURSOR_TOKEN", "AZURE_STORAGE_KEY", "GPG_KEY", "TELEGRAM_API_HASH", "VAULT_SECRET_ID"].map((name) => [
    ".env",
    `${name}=${V}`,
  ]),
  ...[
    `API_TOKEN="Bearer ${V}"`,
    `APP_KEYS=${W},${V}`,
    `API_KEYS=["${W}","${V}"]`,
    `DB_PASSWORD=\${DB_PASSWORD:-${V}}`,
    `DB_DSN=app:${V}@tcp(db:3306)/app`,
    `DATABASE="host=db user=app password=${V} dbname=app"`,
    `TELEGRAM_BOT=123456789:${V}`,
    `GIT_REMOTE=https://${V}@example.com/a.git`,
    `NODE_URL=https://eth.example.com/v2/${V}`,
    `OTEL_EXPORTER_OTLP_HEADERS=api-key=${V}`,
    `CREDS='{"client_secret":"${V}"}'`,
    `APP_KEY=base64:${V}`,
    `#API_KEY=${V} (the old one)`,
    `A=1 API_KEY=${V}`,
    `export DB_PASSWORD=$'${V}'`,
  ].map((line) => [".env", line]),
  [".envs/.local/.django", `KEY=${V}`],
  [".mcp.json", `{ "env": { "API_TOKEN": "${V}" } }`],
  [".netrc", `machine a\n  login b\n  password ${V}\n`],
  [".pgpass", `db:5432:app:app:${V}\n`],
  ["secrets/db_password.txt", `${V}\n`],
])("a secret inside a value is known: %s with %j", async (name, content) => {
  const { shown } = await project({ [name]: content });
  expect(await shown(`started with ${V}.`)).toBe("started with #.");
});

test("a made-up password is known under any name for one, whatever words it has", async () => {
  const settings =
    "PASS=sunflower71\nPASSWORD_DB=sunflower72\nNEO4J_AUTH=neo4j/sunflower73\nDB_PASSWORD=DevAdmin123!\nPW=Test@2024!x";
  const { shown } = await project({ ".env": settings, "secrets/db_password.txt": "sunflower74\n" });
  expect(await shown("sunflower71 sunflower72 sunflower73 DevAdmin123! Test@2024!x sunflower74")).toBe("# # # # # #");
});

test("comments, names of files, hosts and ids spread no masks", async () => {
  const harmless = {
    "# secret: ": "base64",
    "# JWT secret: ": "HMAC-SHA256",
    "GOOGLE_APPLICATION_CREDENTIALS=": "service-account.json",
    "JWT_PRIVATE_KEY=": "keys/private.pem",
    "SSH_PRIVATE_KEY=": "id_ed25519",
    "DB_SECRET=": "prod/myapp/database",
    "TLS_SECRET=": "myapp-tls-certificate",
    "SESSION_KEY=": "_myapp_session",
    "EOS_TOKEN=": "<|endoftext|>",
    "DATABASE_URL=postgres://web2app:web2app@localhost/": "web2app",
    "LLM_MODEL=": "Qwen3-Coder-30B-A3B-Instruct-2507-FP8",
    "RELEASE=": HEX.slice(0, 40),
    "PRO=": `price_${W}`,
    "CDN=": `${W.toLowerCase()}.cloudfront.net`,
    "BASE=": `ami-${HEX.slice(0, 17)}`,
  };
  const settings = Object.entries(harmless).map((pair) => pair.join(""));
  const { shown } = await project({ ".env": settings.join("\n") }, { POD: "checkout-service-7d9f8b6c5d-x2k4q" });
  const text = [...Object.values(harmless), "checkout-service-7d9f8b6c5d-x2k4q"].join(", ");
  expect(await shown(text)).toBe(text);
});

test.each([
  "git curl wget vim tmux htop unzip make gcc cmake rsync tree",
  "jan feb mar apr may jun jul aug sep oct nov dec",
  'CHARS="abcdefghijklmnopqrstuvwxyz0123456789"',
])("%s is no secret", async (text) => expect(await (await project({})).shown(text)).toBe(text));
