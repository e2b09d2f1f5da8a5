// The commands here are only read, and never run.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { readCall } from "../../src/host/reading.ts";
import { targetsOf } from "../../src/modules/placeholders/targets.ts";
import { type Change, overwrite } from "../../src/workers/overwrite.ts";
import { SPEC } from "../support/shapes.ts";

const SECRET = ["Winter", "2024x"].join("");
const ENV = `PORT=1\nDB_PASSWORD=${SECRET}\n`;
const root = realpathSync(mkdtempSync(join(tmpdir(), "jev-overwrite-")));
afterAll(() => rmSync(root, { recursive: true }));

function project(files: Record<string, string>): string {
  const cwd = mkdtempSync(join(root, "project-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return cwd;
}

function damageOf(name: string, text: string, change: Change, restored: string[] = []) {
  return overwrite({ targets: [{ path: join(project({ [name]: text }), name), change }], restored, spec: SPEC });
}

describe("a write", () => {
  const STAND_INS = ["********", "…", "(hidden)", "(unchanged)", "__SECRET__", "KEEP_EXISTING", "CENSORED", "<same>"];
  test.each([
    "DB_PASSWORD=§",
    "define('DB_PASSWORD', '§');",
    "<password>§</password>",
    "'password' => '§',",
    "machine a login b password §",
    "- name: DB_PASSWORD\n  value: §",
    "postgres://app:§@db/x",
  ])("of %j may change the secret, and may not put a stand-in there", (form) => {
    const damageBy = (value: string) => damageOf("a", form.replace("§", SECRET), { content: form.replace("§", value) });
    for (const value of STAND_INS) expect(damageBy(value), value).toBe("mangled");
    for (const value of ["Summer2025x", "keepOut77", "$DB_PASSWORD", ""])
      expect(damageBy(value), value).toBeUndefined();
  });
});

test("an edit may strike a secret out, in lower case only", () => {
  const damageBy = (newText: string) => damageOf(".env", ENV, { edits: [{ oldText: SECRET, newText }] }, [SECRET]);
  expect(damageBy("[redacted]")).toBeUndefined();
  expect(damageBy("[REDACTED]")).toBe("mangled");
});

describe("a command", () => {
  const damageBy = (command: string) => {
    const cwd = project({
      ".env": ENV,
      ".env.new": "DB_PASSWORD=<REDACTED>\n",
      ".env.next": "DB_PASSWORD=Summer2025x\n",
      ".env.example": "DB_PASSWORD=changeme\n",
      "sub/app.env": ENV,
    });
    const place = { cwd, root: cwd, home: root, agentDir: join(root, "agent") };
    const targets = targetsOf(readCall(bashCall(command), place)?.runs ?? [], place);
    return overwrite({ targets, restored: [], spec: SPEC });
  };

  test.each([
    "printf 'PORT=2\\nDB_PASSWORD=<hidden>\\n' > .env",
    "cd sub && python3 - <<'E'\nname = 'app.env'\nopen(name, 'w').write('DB_PASSWORD=<REDACTED>')\nE",
    "sed -i 's/=W.*/=REDACTED/' sub/*.env",
    "for f in sub/*.env; do sed -i 's/=W.*/=REDACTED/' \"$f\"; done",
    "perl -pi -e 's/=W.*/=REDACTED/' .env",
    "mv .env.new .env",
    "node set.js .env 'DB_PASSWORD=[REDACTED]'",
    "git ls-files -o .env | xargs sed -i 's/=.*/=[REDACTED]/'",
    "sed -i 's/=.*/=[REDACTED]/' $(ls .env)",
    "sed 's/=.*/=[REDACTED]/' .env > t && cat t > .env",
    `T=$(sed 's/=.*/=[REDACTED]/' .env); echo "$T" > .env`,
    "rm .env; echo 'DB_PASSWORD=[REDACTED]' >> .env",
    "cat .env.new > .env",
    "sort .env.new > .env",
    "sed 's/=.*/=***/' .env > tmp && mv tmp .env",
    "sed -i '/DB_PASSWORD/d' .env && echo 'DB_PASSWORD=********' >> .env",
    "{ echo PORT=2; echo 'DB_PASSWORD=<hidden>'; } > .env",
    "cat <<'E' | tee .env\nDB_PASSWORD=<REDACTED>\nE",
    "mask='********'; echo \"DB_PASSWORD=$mask\" > .env",
    "bash -c 'echo DB_PASSWORD=REDACTED > .env'",
  ])("is stopped: %s", (command) => expect(damageBy(command)).toBe("mangled"));

  test.each([
    "echo 'STRIPE_KEY=xxxxxxxx' >> .env",
    "echo 'STRIPE_KEY=xxxxxxxx' | tee -a .env",
    "echo A=1 >> .env && sed 's/=.*/=***/' .env",
    "sed -i 's/PORT=1/PORT=2/' .env && sed 's/=.*/=<REDACTED>/' .env",
    "sed -i 's/PORT=1/PORT=2/' .env && sed 's/=.*/=<REDACTED>/' .env > .env.example",
    `python3 -c "for l in open('.env'): print(l.split('=')[0] + '=<redacted>')"`,
    "mv .env.next .env",
    "[ -f .env ] || cp .env.example .env",
  ])("runs: %s", (command) => expect(damageBy(command)).toBeUndefined());
});

test.each([
  ["a.js", "p@ssw0rd1$", "password = '§'", 'password = "§"', undefined],
  ["a.yml", "p@ssw0rd1", "password: §", 'password: "§"', undefined],
  [".env", "Winter2024!", "PASSWORD=§", "PASSWORD='§'", undefined],
  ["a.yml", "00123456", 'password: "§"', "password: §", "requoted"],
  ["a.yml", "@Winter2024", 'password: "§"', "password: §", "requoted"],
  ["a.php", "Winter$x24", "$password = '§';", '$password = "§";', "requoted"],
  [".env", "Winter$2024", "A_PASSWORD='§'\nB_PASSWORD=\"§\"", 'A_PASSWORD="§"\nB_PASSWORD="§"', "requoted"],
])("in %s, with %s, from %j to %j is %s", (name, value, before, after, damage) => {
  const filled = (form: string) => form.replaceAll("§", () => value);
  expect(damageOf(name, filled(before), { content: filled(after) }, [value])).toBe(damage);
});
