import { describe, expect, test } from "vitest";
import { PACKS, RULES } from "../../src/shell/rules/index.ts";
import { isFlagged, judge as judgeIn, PLACE } from "./judge.ts";

test("no two rules share an id", () => {
  expect(RULES.size).toBe(Object.values(PACKS).flatMap(Object.keys).length);
});

describe.each([...RULES])("%s", (id, { blocks, hits, misses, alternative, given }) => {
  const judge = (command: string, policy = {}) => judgeIn(command, policy, PLACE, given);

  test("fires on its examples", () => {
    expect(hits.length).toBeGreaterThan(0);
    for (const command of hits)
      expect(judge(command), command).toMatchObject({ rule: id, outcome: blocks ? "block" : "confirm" });
  });

  test("spares its look-alikes and its own advice", () => {
    expect(misses.length).toBeGreaterThan(0);
    expect([...misses, ...(alternative ? [alternative] : [])].filter((command) => isFlagged(judge(command)))).toEqual(
      [],
    );
  });

  test("once switched off, neither fires nor allows", () => {
    for (const command of hits) {
      const { rule, outcome } = judge(command, { disabledRules: [id] });
      expect(rule, command).not.toBe(id);
      expect(outcome, command).not.toBe("allow");
    }
  });
});

test.each([
  ['psql -c "DELETE FROM users"', "psql"],
  ['sqlite3 app.db "DELETE FROM users"', undefined],
  ['mysql -e "DROP TABLE users"', undefined],
  ["dropdb shop", "pg_dump"],
  ["rm -rf drafts", undefined],
  ["rm .env", "mv"],
  ["git reset --hard", "git"],
  ["hg revert --all", undefined],
  ["git branch -D topic", "git"],
  ["git checkout -B topic main", undefined],
  ["terraform destroy", "terraform"],
  ["terraform state rm a", undefined],
  ["pulumi destroy", undefined],
  ["aws s3 rm s3://a/b", "aws"],
  ["aws ec2 terminate-instances", undefined],
  ["docker compose down -v", "docker"],
  ["docker volume rm data", undefined],
  ["podman system prune", undefined],
  ["kubectl delete -f a.yml", "kubectl"],
  ["kubectl apply -f a.yml", "kubectl"],
  ["terraform apply", "terraform"],
  ["apt-get purge vim", "apt-get"],
  ["systemctl stop app", "systemctl"],
  ["git gc --prune=now", "git"],
  ["helm uninstall api", undefined],
  ["npm publish", "npm"],
  ["cargo publish", undefined],
  ["brew install jq", undefined],
  ["pacman -R vim", undefined],
  ["npx prisma migrate deploy", "npx"],
  ["alembic upgrade head", undefined],
  ["launchctl unload a.plist", undefined],
  ["consul kv delete a", undefined],
])("the advice for `%s` starts with %s", (command, program) => {
  const analysis = judgeIn(command);
  expect([isFlagged(analysis), analysis.alternative?.split(" ")[0]]).toEqual([true, program]);
});
