import { expect, test } from "vitest";
import { readOrders } from "../../src/modules/gate/orders/reader.ts";
import { StandingOrders, topicOf } from "../../src/modules/gate/orders/standing.ts";
import { LIMITS } from "../../src/policy/limits.ts";

const read = (prompt: string, forbids: boolean) =>
  [
    ...new Set(
      readOrders(prompt, (path) => path === "vendor")
        .filter((statement) => statement.forbids === forbids)
        .map((statement) => (statement.kind === "path" ? statement.path : statement.kind)),
    ),
  ].join(" ");

test.each([
  ["Do not push.", "push"],
  ["Fix the bug, but don’t push anything yet", "push"],
  ["fix it and dont push", "push"],
  ["Commit it, but DO NOT PUSH!", "push"],
  ["Please don't commit or push until I say so.", "commit push"],
  ["Don't commit, push or tag.", "commit push"],
  ["don't commit/push", "commit push"],
  ["Never push without asking.", "push"],
  ["Do not run `git push`.", "push"],
  ["Do not push to the remote", "push"],
  ["Don't push any of this", "push"],
  ["No pushing, I want to review first.", "push"],
  ["Make the change without committing.", "commit"],
  ["Do not make any commits.", "commit"],
  ["I don't want you to commit these changes", "commit"],
  ["Make sure that the tests pass, and do not push.", "push"],
  ["I will review it later, so don't commit.", "commit"],
  ["Fix the hook and don't push.", "push"],
  ["Can you fix the test but don't push?", "push"],
  ["Rules:\r\n- **Do not** push\r\n- be brief", "push"],
  ["Tidy up (don't commit).", "commit"],
  ["Important: do not push", "push"],
  ["Don't touch src/legacy.", "src/legacy"],
  ["Do not modify `db/schema.sql`, @a.ts or b.ts.", "db/schema.sql a.ts b.ts"],
  ["don't edit anything under vendor", "vendor"],
  ["Don't change the migrations folder, please.", "migrations"],
  ["Do not edit or delete the .env file", ".env"],
  ["Do not delete src/legacy.", "src/legacy"],
  ['Leave "my notes/todo.md" alone.', "my notes/todo.md"],
  ["Refactor it without touching src/**/*.gen.ts", "src/**/*.gen.ts"],
  ["Don't touch src/legacy while you do this.", "src/legacy"],
  ["config/prod.yaml is off limits.", "config/prod.yaml"],
  ["Don't push and don't touch a.ts", "push a.ts"],
])("%j forbids %s", (prompt, topics) => {
  expect([read(prompt, true), read(prompt, false).replace("commit", "")]).toEqual([topics, ""]);
});

test.each([
  "Don't forget to push.",
  "Don't push to main.",
  "Don't force push.",
  "Do not commit secrets.",
  "Don't commit the .env file.",
  "Why don't you push?",
  "I don't push on Fridays.",
  "The workers start, but don't push their metrics.",
  "Don't push back on this.",
  "No commits were made.",
  "The hook says: do not push.",
  'Print "wait, do not push" in red.',
  "Don't change anything.",
  "Don't touch the tests' logic.",
  "Don't change the config.ts exports.",
  "```\nDo not push.\n```",
  "> Do not push.",
  '<file name="a.md">\nDo not push.\n</file>\nSum it up.',
  "Bitte nicht pushen.",
])("%j forbids nothing", (prompt) => {
  expect(read(prompt, true)).toBe("");
});

test.each([
  ["OK, push it.", "push"],
  ["You can push now.", "push"],
  ["Looks good, go ahead and commit and push", "commit push"],
  ["Can you push it?", "push"],
  ["Now push to origin main", "push"],
  ["Push the branch.", "push"],
  ["You may edit src/legacy now.", "src/legacy"],
  ["Did you push?", ""],
  ["Push notifications are broken.", ""],
  ["Commit messages must be short.", ""],
  ["I will review it and push.", ""],
  ["I'll commit and push.", ""],
  ["Don't rebase and push.", ""],
  ["There was a change (commit)", ""],
  ["Commit: Test User", ""],
  ["Fix the push handler.", ""],
])("%j permits %j", (prompt, topics) => {
  expect(read(prompt, false)).toBe(topics);
});

const PLACE = { cwd: "/home/dev/app/web", root: "/home/dev/app", home: "/home/dev", agentDir: "/home/dev/.pi/agent" };

test("an order stands until a later prompt lifts that very order", () => {
  const orders = new StandingOrders(PLACE);
  const after = (prompt: string) => orders.hear(prompt) && orders.all.map(topicOf);
  const all = ["commit", "push", "change web/src/old", "change **/a.ts"];
  expect(after("Don't commit or push. Don't touch src/old or a.ts.")).toEqual(all);
  expect(after("Go on.")).toEqual(all);
  expect(after("Commit it. You can edit ./src/old/ and a.ts now.")).toEqual(["push"]);
  expect(after("Don't push yet. Then push.")).toEqual(["push"]);
});

test("past the limit an order is refused, and none that stands is lost", () => {
  const orders = new StandingOrders(PLACE);
  const many = Array.from({ length: LIMITS.standingOrders }, (_, at) => `Don't touch src/${at}.ts.`);
  expect(orders.hear(`Don't push. ${many.join(" ")}`).refused).toBe(1);
  expect(orders.all[0].kind).toBe("push");
});

test("an order is found at either end of a huge prompt, also on one line", () => {
  for (const gap of ["\n", " "])
    expect(read(`Don't push.${gap}${`and so on, and on.${gap}`.repeat(200_000)}Don't commit.`, true)).toBe(
      "push commit",
    );
});
