import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Subjects, workersFor } from "../../src/inspector/subjects.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { noise } from "../support/secrets.ts";
import { bash, world } from "../support/world.ts";

/** A person's passwords, so that no page hides them for looking random. */
const words = Array.from({ length: 15 }, (_, at) => `lantern${at}x`);
const KEY = noise(24, "pages");
const COMMANDS = [
  `gh secret set DB_PASSWORD --body ${words[0]}`,
  `echo ${words[1]} | vercel env add SERVICE production`,
  `twine upload -p ${words[2]} dist/*`,
  `KEY=${words[3]}; curl -H "Authorization: Bearer $KEY" http://127.0.0.1:9`,
  `K='${KEY}'; gh secret set OTHER -b "$K"`,
  `npx wrangler secret put NAME <<< "${words[4]}"`,
  `heroku config:set NODE_ENV=production STRIPE_KEY=${words[5]}`,
  `aws ssm put-parameter --name /app/db/password --type SecureString --value '${words[6]}'`,
  `dotnet user-secrets set Movies:Login ${words[7]}`,
  `printf %s "${words[8]}" | docker secret create login -`,
  `fly secrets set ANYTHING=${words[9]}`,
  `gh secret set NOTE <<EOF\n${words[10]}\nEOF`,
  `export DB_PASSWORD="a\\$b${words[11]}" && ./deploy --creds "$DB_PASSWORD" --to the-production-cluster`,
  `export DB_PASSWORD='${words[12]}'"'"'${words[13]}' && ./deploy --creds "$DB_PASSWORD" --to the-production-cluster`,
  `./probe ${words[14]}`,
];
/** The last is a provider's key, in a variable whose name does not say so. */
const env = { OFFICE: words[14] };
const providers = [{ kind: "systemone", baseUrl: "http://127.0.0.1:9", apiKeyEnv: "OFFICE" }];
const ANY = new RegExp(`lantern|${KEY}`);

test("no page shows a value that a command stores or passes on, and the audit counts each", async () => {
  // The rule stops every one of them, so none runs.
  const customRules = [{ outcome: "block", pattern: "*" }];
  const w = await world({
    config: { preset: "strict", modules: { gate: { customRules } } },
    env: { ...env, PATH: "/nonexistent" },
  });
  await w.print("go", COMMANDS.map(bash), "ok");
  expect(w.model.results().filter((text) => text.includes("did not run"))).toHaveLength(COMMANDS.length);
  w.configure({ preset: "guard", providers });

  const [page, stats] = ["audit.html", "stats.html"].map((name) => join(w.root, name));
  const audit = JSON.parse((await w.cli(["audit", "--json", "--html", page])).stdout);
  expect(audit.shield.secrets).toBeGreaterThanOrEqual(COMMANDS.length);
  const csv = (await w.cli(["stats", "--csv"])).stdout;
  expect(csv).toContain("gh secret set DB_PASSWORD --body <REDACTED");
  expect(csv).toContain("NODE_ENV=production");
  await w.cli(["stats", "--html", stats]);
  for (const text of [JSON.stringify(audit), csv, readFileSync(page, "utf8"), readFileSync(stats, "utf8")])
    expect(text).not.toMatch(ANY);

  const place = { cwd: w.cwd, root: w.cwd, home: w.home, agentDir: w.agentDir };
  const host = { place, env, session: { id: "viewer" } };
  const workers = await workersFor({ host, config: resolveConfig({ providers } as never) }, join(w.agentDir, "jev"));
  const decisions = COMMANDS.map((_, id) => ({
    id,
    opening: { toolCallId: `call_${id + 1}` },
    steps: [],
    verdict: { row: "packages.shipping-script" },
  }));
  const shown = await new Subjects(w.sessionFiles()[0], workers).of(decisions as never);
  await workers.close();
  expect(shown[12]).toMatchObject({ part: expect.stringMatching(/^\.\/deploy --creds .?<REDACTED/) });
  expect(JSON.stringify(shown)).not.toMatch(ANY);
});
