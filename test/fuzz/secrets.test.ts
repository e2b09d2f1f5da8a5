// Files of secrets, the search for known values, and old logs, on damaged and hostile input.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { secretsInFile } from "../../src/host/secret-values.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { parseJson } from "../../src/store/lines.ts";
import { upgraded, upgradedConfig } from "../../src/store/upgrades.ts";
import { Redactor } from "../../src/workers/redact/redactor.ts";
import { goldenOf, RELEASES } from "../releases/golden.ts";
import { filesIn, readJsonLines } from "../support/sandbox.ts";
import { noise } from "../support/secrets.ts";
import { damaged, damagedJson, runs } from "./damage.ts";

const SECRET = noise(32, "fuzz");
const SETTINGS = `# The database
DATABASE_URL="postgres://app:${noise(12, "url")}@db/app?token=${noise(20, "query")}"
export API_KEYS='${noise(24, "one")},${noise(24, "two")}'
"client_secret": "${noise(24, "json")}",
machine example.com login me password ${noise(12, "netrc")}
`;

function masked(text: string, exact: string[]): string {
  return new Redactor({ strict: false, custom: [], installKey: "k", exact, home: "/h" }, ["credentials"]).text(text);
}

test("damage to a file of secrets does not hide a setting above it, and what is learnt can be masked", () => {
  return fc.assert(
    fc.property(damaged(SETTINGS), (rest) => {
      const values = secretsInFile(`SESSION_SECRET=${SECRET}\n${rest}`, ".env");
      expect(masked(`Loaded ${SECRET}. ${rest}`, values)).not.toContain(SECRET);
    }),
    runs(100),
  );
});

test("a known value of any characters is masked as it is, as JSON, in a URL and in base64", () => {
  const any = fc.string({ unit: fc.oneof(fc.string({ minLength: 1, maxLength: 1 }), fc.constantFrom("é", "🔑")) });
  return fc.assert(
    fc.property(any, any, (inside, around) => {
      const value = `${SECRET.slice(0, 12)}${inside}${SECRET.slice(12)}`;
      const base64 = Buffer.from(around + value).toString("base64");
      for (const form of [value, JSON.stringify(value), encodeURIComponent(value), base64])
        expect(masked(`${around} ${form} ${around}`, [value])).not.toContain(form.slice(-16, -4));
    }),
    runs(100),
  );
});

// A reader that is not linear would not get through these before the test is given up.
test("the largest file of secrets is read, whatever it repeats", () => {
  for (const start of ["PASSWORD=$", "AUTH_URL=https://"])
    for (const unit of ["_", "a_", "//a:b", "a=", 'a="\\', "login a password "]) {
      const line = `${start}${unit.repeat(LIMITS.secretFileBytes / unit.length)}!`;
      expect(secretsInFile(`SESSION_SECRET=${SECRET}\n${line}`, ".env")).toContain(SECRET);
    }
});

test("a damaged event or config of the earliest release is upgraded without a throw, and only once", () => {
  const [header, ...steps] = filesIn(goldenOf(RELEASES[0], "agent/jev/log")).flatMap(readJsonLines);
  const events = ["call.seen", "turn.ended", "run.settling"].map(
    (type) => steps.find(({ event }) => event.type === type).event,
  );
  return fc.assert(
    fc.property(
      fc.oneof(...[...events, { modules: { gate: header.config.modules.gate } }].map(damagedJson)),
      (text) => {
        const value = Object(parseJson(text));
        expect(upgraded(upgraded(value))).toEqual(upgraded(value));
        expect(upgradedConfig(upgradedConfig(value))).toEqual(upgradedConfig(value));
      },
    ),
    runs(300),
  );
});

test.each([true, 7, "text"])(
  "a logged config with %j for its thresholds is left for the schema to refuse",
  (thresholds) => {
    const config = { modules: { gate: { thresholds } } };
    expect(upgradedConfig(config)).toEqual(config);
  },
);
