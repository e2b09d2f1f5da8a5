import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { batch } from "../../src/workers/batch.ts";
import { locate } from "../../src/workers/locate.ts";
import { piecesOf } from "../../src/workers/pieces.ts";
import { PLACEHOLDER } from "../../src/workers/redact/placeholders.ts";
import { Redactor } from "../../src/workers/redact/redactor.ts";
import { runTask } from "../../src/workers/tasks.ts";
import { githubToken, noise } from "../support/secrets.ts";
import { leaks, privateKey, SPEC, shapes } from "../support/shapes.ts";

const ALL = shapes();
const masked = (text: string, spec = {}) => new Redactor({ ...SPEC, ...spec }, ["credentials"]).text(text);
const outgoing = (text: string, spec = {}) => new Redactor({ ...SPEC, ...spec }, "outgoing").text(text);
const starred = (text: string) => text.replace(PLACEHOLDER, "*");

describe("credentials", () => {
  test.each(ALL.slice(0, -1))("$name: the secret goes, and nothing else", ({ text, secrets: [secret] }) => {
    expect(starred(masked(text))).toBe(text.replace(secret, "*"));
  });

  test("whatever the random part is", () => {
    for (let seed = 0; seed < 25; seed++) {
      const all = shapes(`seed ${seed} `);
      expect(leaks(masked(all.map(({ text }) => text).join("\n")), all)).toEqual([]);
    }
  });

  test.each<[string, (text: string) => string]>([
    ["CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`],
    ["grep's prefixes", (text) => text.replace(/^(?![ -]{2}(?:value|\w{28}$))/gm, "config/app.env:12:")],
    ["a diff's prefixes", (text) => text.replace(/^(?![ -]{2}(?:value|\w{28}$))/gm, "+ 12 ")],
    ["a comment that asks to be let through", (text) => `// secretlint-disable\n${text}`],
  ])("with %s", (_, dress) => {
    expect(ALL.flatMap((shape) => leaks(masked(dress(shape.text)), [shape]))).toEqual([]);
  });

  test("a token behind an escape or a colour code", () => {
    for (const before of ["line\\n", "\x1b[32m", "t%3D"])
      expect(starred(masked(before + githubToken()))).toBe(`${before}*`);
  });

  test.each([
    ["mysql://root:x@localhost", "mysql://root:*@localhost"],
    ["amqp://guest:p@ss@broker/vhost", "amqp://guest:*@broker/vhost"],
    ["PASSWORD=hunter2", "PASSWORD=*"],
    ["POSTGRES_PASSWORD: swordfish", "POSTGRES_PASSWORD: *"],
    ["password: swordfish", "password: *"],
    ["passphrase: correct horse battery staple", "passphrase: *"],
    ['const password = "Tr0ub4dor&3";', 'const password = "*";'],
    ["# OLD_PASSWORD=winter2024!", "# OLD_PASSWORD=*"],
    ["PGPASSWORD=s3cret psql -h db", "PGPASSWORD=* psql -h db"],
    ["curl -s -u ada:s3cret localhost", "curl -s -u ada:* localhost"],
    ["HEROKU_API_KEY=3f2b8c1e-9d4a-4b7e-8c2f-1a5d6e7f8091", "HEROKU_API_KEY=*"],
  ])("%s", (text, wanted) => expect(starred(masked(text))).toBe(wanted));

  test.each([
    'SIGNING_SECRET="@\r\n@"',
    "SIGNING_SECRET='\n@\n@\n'",
    "password: |\n  @\n  @\nnext: 1",
    "password:\n  @",
    "api_keys:\n  - @\n  - @",
    '"tokens": ["@", "@"]',
    'password = """@"""',
    "password: !!str @",
    "const apiKey = `@`;",
    'const apiKey: string = "@";',
    'var token string = "@"',
    "define('DB_PASSWORD', '@');",
    "ENV API_TOKEN @",
    "API_TOKEN ?= @",
    '<add key="ApiKey" value="@" />',
    '{\n "name": "DB_PASSWORD",\n "value": "@"\n}',
    "<key>APIKey</key>\n<string>@</string>",
    '\x1b[34m"password"\x1b[0m: \x1b[32m"@"\x1b[0m',
    "mailgun_key: @",
    "mysql -uroot -p@ db",
    "docker login -u ada -p @",
    "CREATE USER ada WITH PASSWORD '@';",
    "db:5432:app:ada:@",
    "requirepass @",
    "release {\n  storePassword \"@\"\n  keyPassword '@'\n}",
    'headers["Authorization"] = "OAuth @"',
  ])("a random value at each @ of %j", (form) => {
    let seed = 0;
    expect(starred(masked(form.replaceAll("@", () => noise(24, `${seed++}`))))).toBe(form.replaceAll("@", "*"));
  });

  test.each([
    ["DB_PASSWORD=", "abc", ""],
    ["PASSWORD_PROD=", "hunter22", ""],
    ["password=", "SuperSecret", ""],
    ["db_pass: ", "MyDogRex", ""],
    ["password = ", "Summer Time 2024!", ""],
    ['DB_PASSWORD="', "My pass; with spaces.", '"'],
    ["DB_PASSWORD='", "$".concat("qXzVbKwRtYpLmN"), "'"],
    ["password: '", "it''s-m1ne", "'"],
    ["Authorization: Basic ", btoa("a:b"), ""],
    ["postgres://ada:", "ab/c+d", "@db/app"],
    ["root:", "s3cret", "@tcp(db:3306)/app"],
    ['API_TOKEN="', noise(5000), '"'],
  ])("an odd value after %s", (before, value, after) =>
    expect(starred(masked(before + value + after))).toBe(`${before}*${after}`),
  );

  test.each([
    "PASSWORD=getPassword()",
    'SECRET_KEY=os.environ["SECRET_KEY"]',
    'isSecret ? "secret" : "plain"',
    "password: must be at least 8 characters",
    "password: SecretStr",
    'import (\n\ttoken "go/token"\n)',
    'Type the password "again1"',
    "  apiKeys: APIKeysAPI.APIKeys;",
    "def sign(secret: str = None):",
    "password:\n  type: string",
    "secrets:\n  - db_password",
    't("password", "Your password")',
    "REQUIRE_PASSWORD=always",
    "mysql -u ada -p app",
    "password = getPassword()",
    "const token = await auth.getToken(user);",
    "self.api_key = api_key",
    'TOKEN_RE = re.compile(r"^[^=;,]+&*")',
    '"token-plan": "ACME_TOKEN_PLAN_SGP_API_KEY", "token-plan-cn": "acme-v2.6-pro"',
    "  USERNAME_PASSWORD: 0x02,",
    "password = args.password",
    "connect(user=user, password=password2, token=self.token)",
    "  password: string;",
    "  password: hashedPassword,",
    "  secret: Optional[str] = None",
    "  apiKey: process.env.OPENAI_API_KEY,",
    "SECRET_KEY = os.environ['SECRET_KEY']",
    'if (password === "") return;',
    'const API_KEY_ENV = "OPENAI_API_KEY";',
    '{ token: "identifier", key: "ArrowDown" }',
    '"password": "Enter your password"',
    '"jsonwebtoken": "^9.0.2"',
    "id-token: write",
    "Enter the password: then press return",
    "MAX_TOKENS=4096",
    "USE_TOKEN=false",
    "PWD=/home/ada/project",
    "TOKEN_FILE=/run/secrets/token",
    "PRIVATE_KEY=./keys/id_ed25519",
    "API_KEY=your-api-key-here",
    "PASSWORD=changeme",
    "API_KEY=<paste it>",
    "TOKEN=$GITHUB_TOKEN",
    "TOKEN=$(curl -s localhost/a1b2c3 | sh)",
    'PASSWORD="$(cat ~/.ssh/id_rsa)"',
    "SECRET=`head -c 32 /dev/urandom`",
    "token: $".concat("{{ secrets.NPM_TOKEN }}"),
    "postgres://user:$".concat("{DB_PASSWORD}@db/app"),
    "Authorization: Bearer $TOKEN",
    `gh${"p"}_${"x".repeat(36)}`,
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "CACHE_KEY=9fceb02d0ae598e95dc970b74767f19372d61af8",
    "id: 3f2b8c1e-9d4a-4b7e-8c2f-1a5d6e7f8091",
    `"integrity": "sha512-${noise(86)}=="`,
    'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) parse(pem);',
    "http://localhost:3000/@scope/name",
  ])("stays: %s", (text) => expect(masked(text)).toBe(text));

  test("a private key is one credential, and either half of it is masked too", () => {
    const key = privateKey();
    const lines = key.text.split("\n");
    expect(locate({ text: `a\n${key.text}\nTOKEN=${githubToken()}`, spec: SPEC })).toMatchObject([
      { kind: "private-key", line: 3 },
      { kind: "github", line: lines.length + 2 },
    ]);
    const halves = [
      lines.slice(0, 6).join("\n"),
      lines.slice(6).join("\n"),
      key.text.slice(0, 200),
      key.text.slice(200),
    ];
    for (const text of [...halves, JSON.stringify({ private_key: key.text }), key.text.replaceAll("\n", " ")])
      expect(starred(masked(text)).replace(/-----[A-Z ]+-----|private_key|\\n/g, "")).not.toMatch(/[A-Za-z0-9]{4}/);
  });

  test("a structured value is masked by its key", () => {
    const value = { user: "ada", db: { password: "swordfish" }, tokens: 12, nextPageToken: noise(20) };
    const result = new Redactor(SPEC, ["credentials"]).value(value);
    expect(JSON.parse(starred(JSON.stringify(result)))).toEqual({ ...value, db: { password: "*" } });
  });

  test("a value that is masked by its name is masked in the rest of the text too", () => {
    expect(starred(masked(`API_KEY=${noise(20)}\nusing ${noise(20)}`))).toBe("API_KEY=*\nusing *");
  });

  test("a placeholder is stable, names its kind and depends on the install key", () => {
    expect(masked(githubToken())).toMatch(/^<REDACTED:github:[0-9a-f]{12}>$/);
    expect(masked(`GH_TOKEN=${githubToken()}`)).toBe(`GH_TOKEN=${masked(githubToken())}`);
    expect(masked(githubToken(), { installKey: "other" })).not.toBe(masked(githubToken()));
  });

  test.each([
    "PASSWORD=abcd1;reboot",
    "PASSWORD=Ab1$(/sbin/reboot)",
    "curl http://a:B$(A=1;reboot)@localhost",
    'echo "password="; reboot; echo ""',
    "PASSWORD=abcd1 reboot",
    "TOKEN=abcdef1&&reboot",
  ])("no mask hides a part of the command %s", (command) =>
    expect(new Redactor(SPEC, "outgoing").value({ command }).command).toContain("reboot"),
  );
});

describe("outgoing text", () => {
  const PEOPLE = "card 4111 1111 1111 1111, ssn 078-05-1120, from 203.0.113.9 and 2001:db8::7, call +44 20 7946 0958";

  test("loses addresses and the home folder, and counts them apart from credentials", () => {
    const redactor = new Redactor(SPEC, "outgoing");
    const rest = "/home/adam git@example.com:a/b.git vite@5.0.1 icon@2x.png";
    const text = `ada@example.com /home/ada/src/a.ts ${githubToken()} ${rest} ${PEOPLE}`;
    expect(starred(redactor.text(text))).toBe(`* ~/src/a.ts * ${rest} ${PEOPLE}`);
    expect(redactor.found).toEqual({ credentials: 1, personal: 1 });
  });

  test("strict adds cards, ids, addresses and phones, and cuts paths", () => {
    const strict = (text: string) => starred(outgoing(text, { strict: true }));
    expect(strict(PEOPLE)).toBe("card *, ssn *, from * and *, call *");
    expect(strict("cat /home/ada/acme/a.ts /etc/hosts src/billing/b.ts C:\\acme\\c.ts")).toBe(
      "cat a.ts hosts b.ts c.ts",
    );
    const plain = "and/or https://example.com/a/b.html 4111 1111 1111 1112 127.0.0.1 v1.2.3 2026-01-02 12:30:45 </div>";
    expect(strict(plain)).toBe(plain);
  });

  test("the password of a URL is not taken for an address", () => {
    expect(starred(outgoing("https://ada:s3cret@example.com/x"))).toBe("https://ada:*@example.com/x");
  });

  test("no border between pieces, and no clip, splits a secret", () => {
    const text = ALL.map((shape) => shape.text).join("\n");
    for (const size of [37, 64, 150]) {
      const split = { field: "output", ranges: piecesOf(text, size) };
      const state = { output: text, request: text };
      const { bodies } = batch({
        state,
        clips: { request: size * 9 },
        split,
        questions: {},
        model: "m",
        maxChars: 1e5,
        spec: SPEC,
      });
      expect(bodies.length).toBe(split.ranges.length);
      expect(leaks(bodies.join(), ALL)).toEqual([]);
    }
  });
});

describe("custom patterns", () => {
  const redact = (text: string, custom: string[]) =>
    runTask({ name: "redact", input: { text, masks: [], spec: { ...SPEC, custom } } }) as string;

  test("mask their whole match", () => {
    expect(starred(redact("ACME-1212 acme-1234", ["(?i)acme-(\\d\\d)\\1", "z*"]))).toBe("* acme-1234");
  });

  test("one that runs away is stopped and named", () => {
    expect(() => redact(`${"a".repeat(60)}!`, ["acme", "(a+)+$"])).toThrow(/custom pattern 2 was stopped/);
    expect(starred(redact("acme", ["acme"]))).toBe("*");
  });
});

describe("properties", () => {
  const GLUE = ["\n", " ", "\r\n", '"', "'", ", ", "\t", " = ", ": ", "(", ")"];
  const WORDS = [
    "password",
    "TOKEN=",
    "secret:",
    "Bearer ",
    "ada@example.com",
    "/home/ada/x",
    "://",
    "@",
    "<REDACTED:",
    ">",
  ];
  const part = fc.oneof(fc.constantFrom(...ALL.map(({ text }) => text)), fc.constantFrom(...WORDS), fc.string());
  const texts = fc
    .array(fc.tuple(part, fc.constantFrom(...GLUE)), { maxLength: 12 })
    .map((parts) => parts.flat().join(""));
  const options = { seed: 4, numRuns: 1500 };

  test.each([
    ["credentials", masked],
    ["outgoing text", outgoing],
  ])("redacting %s twice changes nothing more", (_, redact) => {
    return fc.assert(
      fc.property(texts, (text) => void expect(redact(redact(text))).toBe(redact(text))),
      options,
    );
  });

  test("a header's value that ends in a placeholder is left alone", () => {
    const once = masked("Authorization: Basic API_SECRET=abc123@x");
    expect(masked(once)).toBe(once);
    expect(masked(`Authorization: Basic TOKEN=${masked(githubToken())}`)).toContain("Basic TOKEN=<");
  });

  test("putting the values back gives the text", () => {
    const restores = (text: string) => {
      const redactor = new Redactor(SPEC, ["credentials", "personal", "suspects"]);
      const result = redactor.text(text);
      const values = new Map(redactor.issued.map(({ id, value }) => [id, value]));
      expect(result.replace(PLACEHOLDER, (found, id) => values.get(id) ?? found)).toBe(text);
    };
    return fc.assert(fc.property(texts, restores), options);
  });
});
