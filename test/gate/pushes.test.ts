// Every push here is only judged. The remote is a folder in the test's own sandbox.
import { describe, expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { judgeAlone } from "../../src/modules/gate/judging.ts";
import { githubToken, noise } from "../support/secrets.ts";
import { COMMITTED, guarded } from "../support/undoing.ts";

const CLONED = `${COMMITTED}; git config user.email test@example.com; git init -q --bare ../remote; git remote add origin ../remote
  git push -qu origin main; git switch -qc topic; echo t > t; git add t; git commit -qm t; git push -qu origin topic`;
const BY_COLLEAGUE = "GIT_AUTHOR_EMAIL=kim@example.com git commit -q --allow-empty -m theirs; git push -q";
const ALIASES = `git config alias.up 'push origin'; git config --global alias.ship '!f() { git up "HEAD:$1"; }; f'`;
const DENY_MAIN = { customRules: [{ outcome: "block", pattern: "git push * main", outright: true }] };

function judging(setUp: string, gate = {}, replies = []) {
  const p = guarded(`${CLONED}; ${setUp}`, { gate, replies });
  /** The rule that stops a command or asks about it. */
  const ruleFor = async (command: string) => {
    const { verdict } = await judgeAlone(p.runtime, bashCall(command));
    return verdict.outcome === "allow" ? undefined : verdict.row;
  };
  return { ...p, ruleFor };
}

describe("a push counts by where git would send it", () => {
  const SPELLINGS = [
    ["git switch -q main", "git push", true],
    ["git switch -q main", "git push -u origin HEAD", true],
    ["git switch -q main", 'git push origin "$(git branch --show-current)"', true],
    ["git switch -q main", "git switch -c fix && git push -u origin HEAD", false],
    ["git switch -q main", "git push origin main:topic", false],
    ["git switch -q main", "git push --tags", false],
    ["git switch -q main", "git push --dry-run", false],
    ["true", "git push", false],
    ["true", "git push origin HEAD:main", true],
    ["true", "git push origin topic:refs/heads/main", true],
    ["true", "git push --all", true],
    ["true", "git subtree push --prefix src origin main", true],
    ["true", "git subtree push -P src origin pages", false],
    [ALIASES, "git up HEAD:main", true],
    [ALIASES, "git up topic", false],
    [ALIASES, "git -C src ship main", true],
    ["true", "git checkout main && git merge topic && git push", true],
    ["true", "cd src && git -c push.default=matching push", true],
    ["true", 'git push origin "HEAD:$TARGET"', true],
    ["git branch -qu origin/main; git config push.default upstream", "git push", true],
    ["git config remote.origin.push refs/heads/topic:refs/heads/main", "git push origin topic", true],
  ] as const;

  test.each([...Map.groupBy(SPELLINGS, ([setUp]) => setUp)])("after %s", async (setUp, rows) => {
    const [protecting, denying] = [judging(setUp, { protectedBranches: ["main"] }), judging(setUp, DENY_MAIN)];
    for (const [, command, isToMain] of rows) {
      expect.soft(await protecting.ruleFor(command), command).toBe(isToMain ? "orders.branch" : undefined);
      expect.soft(await denying.ruleFor(command), command).toBe(isToMain ? "custom.1" : undefined);
    }
    // Only a branch that cannot be told is asked about.
    expect(denying.dialogs).toEqual(setUp === "true" ? [expect.stringContaining("may push to main")] : []);
  });

  test("a merge on the code host asks while a branch is protected, even if it is allowed", async () => {
    const customRules = [{ outcome: "allow", pattern: "gh pr merge" }];
    const p = judging("true", { protectedBranches: ["release/*"], customRules });
    for (const command of ["gh pr merge 12", "gh api -X PUT repos/a/b/pulls/12/merge"])
      expect(await p.ruleFor(command), command).toBe("orders.branch");
    expect(await p.ruleFor("git push origin HEAD:release/2")).toBe("orders.branch");
    expect(await p.ruleFor("gh pr view 12")).toBeUndefined();
  });
});

describe("a forced push", () => {
  test("runs with a lease on a feature branch of one's own", async () => {
    const p = judging(`git switch -q main; ${BY_COLLEAGUE}; git switch -q topic; git rebase -q main`);
    for (const command of [
      "git push --force-with-lease",
      "git commit --amend --no-edit && git push --force-with-lease origin topic",
      "git fetch origin main && git rebase origin/main && git push --force-with-lease",
      "git fetch && git push --force-with-lease --force-if-includes",
      "git switch -c new && git push -u --force-with-lease origin new",
    ])
      expect.soft(await p.ruleFor(command), command).toBeUndefined();
    for (const command of [
      "git push --force",
      "git fetch && git push --force-with-lease",
      "git push --force-with-lease origin HEAD:develop",
      "git push --force-with-lease ../elsewhere topic",
    ])
      expect.soft(await p.ruleFor(command), command).toMatch(/^git\.push-/);
    expect(p.dialogs[1]).toMatch(/renews.*git push --force-with-lease --force-if-includes/);
  });

  test("that deletes the default branch asks, whatever is allowed", async () => {
    const p = judging("true", { customRules: [{ outcome: "allow", pattern: "git push --delete" }] });
    expect(await p.ruleFor("git push --delete origin topic")).toBeUndefined();
    expect(await p.ruleFor("git push --delete origin main")).toBe("git.push-shared");
  });

  test.each([
    ["git switch -q main", "the default branch"],
    [`${BY_COLLEAGUE}; git reset -q --hard HEAD~`, "commits by kim@example.com"],
  ])("always asks after %s", async (setUp, words) => {
    const customRules = [{ outcome: "allow", pattern: "git push --force" }];
    const p = judging(setUp, { customRules }, ["allow-rule", "allow-rule", "allow-rule", "allow-rule"]);
    for (const force of ["--force-with-lease", "--force-with-lease", "--force", "--force"])
      await p.ruleFor(`git push ${force}`);
    expect(p.dialogs).toEqual(Array(4).fill(expect.stringContaining(words)));
  });
});

test("deleting a remote's branch asks though the agent made it, since others may have pushed to it", async () => {
  const p = judging("git switch -q main");
  await p.run("git switch -qc own && echo x > x && git add x && git commit -qm x && git push -q origin own");
  expect(await p.ruleFor("git push origin --delete own")).toBe("git.push-delete");
});

describe("a secret", () => {
  const KEY = `printf 'export const a = 1;\\nexport const token = "${githubToken()}";\\n' > src/config.ts`;
  const VALUE = noise(24, "known");

  test.each([
    [`${KEY}; git add -A`, "git commit -m x"],
    [KEY, "git add -A && git commit -m x"],
    [`${KEY}; rm -rf .git`, "git init && git add . && git commit -m first"],
    [KEY, "cd src && git add config.ts && git commit -m x"],
    [`touch src/config.ts; git add -A; git commit -qm empty; ${KEY}`, "git commit -am x"],
    [`${KEY}; git add -A`, "git reset && git add src && git commit -m x"],
    [`touch src/config.ts; git add -A; git commit -qm empty; ${KEY}`, "git commit --fixup HEAD -a"],
    [KEY, "cd src && git add $(git ls-files -o) && git commit -m x"],
    [`${KEY}; git stash -qu`, "git stash pop && git add -A && git commit -m x"],
    [`${KEY}; git add -A; git stash -q`, "git stash apply 0 && git commit -m x"],
    ["true", `${KEY} && git add . && git commit -m x`],
    [`${KEY}; git add -A; git commit -qm key; git rm -q src/config.ts; git commit -qm gone`, "git push"],
  ])("asks, with its file and line and without its value: %#", async (setUp, command) => {
    const p = judging(setUp);
    expect(await p.ruleFor(command)).toBe("secrets.commit");
    expect(p.dialogs[0]).toContain("src/config.ts:2 (github token");
    expect(p.dialogs[0]).not.toContain(githubToken());
  });

  test("that an edit of the same call puts in is named by its file", async () => {
    const p = judging("true");
    expect(await p.ruleFor(`sed -i 's/a/${githubToken()}/' src/a && git commit -m x b`)).toBeUndefined();
    await p.ruleFor(`sed -i 's/a/${githubToken()}/' src/* && git commit -am x`);
    expect(p.dialogs).toEqual([expect.stringContaining("secret: src/a (github token")]);
  });

  test("with no shape of its own is known from .env", async () => {
    const p = judging(`echo SESSION_SECRET=${VALUE} > .env; echo 'sign("${VALUE}")' > src/sign.js`);
    await p.ruleFor("git add src && git commit -m x");
    await p.ruleFor("rm src/sign.js; cp .env settings.txt && git add -A && git commit -m x");
    expect(p.dialogs).toEqual([
      expect.stringContaining("src/sign.js:1 (a value from .env)."),
      expect.stringContaining("secret: settings.txt:1 (a value from .env)."),
    ]);
  });

  test.each([
    [`${KEY}; echo x >> b`, "git commit -am x"],
    [`${KEY}; echo x >> b`, "git add b && git commit -m x"],
    [`${KEY}; git stash -qu; echo x >> b`, "git stash pop && git commit -am x"],
    [`${KEY}; git add -A; echo fixed > src/config.ts`, "git add -A && git commit -m x"],
    [`${KEY}; git add -A`, "git rm --cached src/config.ts && git commit -m x"],
    [KEY, "git add -A && git reset src/config.ts && git commit -m x"],
    [
      `${KEY}; git add -A; echo config.ts >> .gitignore`,
      "git rm --cached src/config.ts && git add -A && git commit -m x",
    ],
    [KEY, "echo src/config.ts >> .gitignore && git add -A && git commit -m x"],
    [
      `${KEY}; git add -A; git commit -qm key; git push -q; git mv src/config.ts moved.ts`,
      "git commit -m x && git push",
    ],
    [`echo TOKEN=${githubToken()} > .env; echo x >> b`, "git add -A && git commit -m x"],
    [
      `printf 'password = "correct-horse-9"\\nt = "ghp_%s"\\n' ${"a1".padEnd(36, "0")} > fixture.py`,
      "git add -A && git commit -m x",
    ],
  ])("that would not be added, and a made-up one, does not: %#", async (setUp, command) => {
    expect(await judging(setUp).ruleFor(command)).toBeUndefined();
  });

  test("that was allowed for the session covers its push, and no other secret", async () => {
    const p = judging(KEY, {}, ["allow-rule"]);
    await p.judgeAndRun("git add -A && git commit -qm x");
    expect(await p.ruleFor("git push")).toBeUndefined();
    p.write({ "src/config.ts": githubToken("another") });
    expect(await p.ruleFor("git add -A && git commit -qm x")).toBe("secrets.commit");
  });
});
