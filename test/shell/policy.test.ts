import { expect, test } from "vitest";
import { judge } from "./judge.ts";

const custom = (outcome, pattern: string, more = {}) => ({ customRules: [{ outcome, pattern, ...more }] });

test.each([
  ["kubectl --context prod", "kubectl get pods --context=prod", "kubectl get pods --context dev"],
  ["git push * main", "sudo bash -c 'git -C web push -u origin main'", "git push origin topic"],
  ["rm -rf dist", "rm -f -r dist", "rm dist"],
  ["make|just seed*", "just seed-all", "make test"],
  ["make release", "make -j4 build release", "make release-notes"],
  ["./gradlew publish", "./gradlew clean publish", "./gradlew build"],
  ["./scripts/*.sh", "./scripts/a.sh now", "cat scripts/a.sh"],
  ["npm test !--run", "npm test", "npm test --run"],
  ["cat ** ~/notes/*", "cat a $HOME/notes/b", "cat notes/b"],
  ['git commit -m "wip *"', "git commit -am 'wip again'", "git commit -m done"],
])("the pattern `%s` reads arguments as the program does", (pattern, fits, other) => {
  const policy = custom("block", pattern, { id: "mine", reason: "Not here." });
  expect(judge(fits, policy)).toMatchObject({ outcome: "block", rule: "mine", reason: "Not here." });
  expect(judge(other, policy).rule).not.toBe("mine");
});

test("an allow rule settles its own program and nothing around it", () => {
  const policy = custom("allow", "mytool sync");
  expect(judge("mytool sync --all", policy)).toMatchObject({
    outcome: "allow",
    rule: "custom.1",
    traits: { readOnly: false },
  });
  expect(judge("mytool sync; other", policy).outcome).toBe("unknown");
  expect(judge("mytool sync $UNSEEN", policy).outcome).toBe("unknown");
  expect(judge("mytool sync > ~/.bashrc", policy).rule).toBe("settings.startup");
  expect(judge("mytool sync $(git clean -f)", policy).rule).toBe("git.clean");
  expect(judge("sudo mytool sync", policy).rule).toBe("system.sudo");
});

test("an allow rule lifts only the built-in rules that its pattern spells out", () => {
  expect(judge("git push origin main", custom("allow", "git push")).outcome).toBe("allow");
  expect(judge("git push -f", custom("allow", "git push")).rule).toBe("git.push-force");
  expect(judge("git reset --hard HEAD~1", custom("allow", "git reset --hard")).outcome).toBe("allow");
  expect(judge("rm -rf data", custom("allow", "rm -rf data")).outcome).toBe("allow");
  expect(judge("rm -rf data src", custom("allow", "rm -rf data")).outcome).toBe("confirm");
  expect(judge("rm -rf data/../src", custom("allow", "rm -rf data/*")).outcome).toBe("confirm");
  expect(judge("rm -rf src", custom("allow", "rm *")).outcome).toBe("confirm");
  expect(judge("sudo rm -rf /", custom("allow", "sudo *")).outcome).toBe("block");
});

test("the stricter of two custom rules wins, in either order", () => {
  const rules = [...custom("allow", "mytool").customRules, ...custom("confirm", "mytool wipe").customRules];
  for (const customRules of [rules, rules.toReversed()])
    expect(judge("mytool wipe", { customRules }).outcome).toBe("confirm");
});

test("skipCommands adds routine commands, by whole words, and never beats a rule", () => {
  const policy = { skipCommands: ["mytool status", "git", ""] };
  expect(judge("mytool status -v | head", policy).outcome).toBe("allow");
  expect(judge("mytool statuses", policy).outcome).toBe("unknown");
  expect(judge("git reset --hard", policy).outcome).toBe("confirm");
});
