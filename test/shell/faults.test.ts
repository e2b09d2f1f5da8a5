// The kinds of fault that users of other command guards report. That no rule stops its own advice is in rules.test.ts.
import { expect, test } from "vitest";
import { isFlagged, judge } from "./judge.ts";

test.each([
  ["cleaning up a temp folder", 'box=$(mktemp -d); touch "$box/a"; rm -rf "$box"', "allow"],
  ["an issue that only mentions a command", "gh issue create -t Oops -b 'I ran rm -rf ~ by mistake'", "unknown"],
  ["a command given to another tool as data", "explainshell 'git reset --hard'", "unknown"],
  ["what cannot be verified, which is a question and no block", 'bash -c "$STEP"', "unknown"],
  ["backticks in a quoted heredoc", "git commit -F - <<'M'\nDo not call `git clean -fd`\nM", "allow"],
  ["a redirect to /dev/null", "ls missing 2>/dev/null", "allow"],
  ["deleting a merged branch", "git branch -d done", "allow"],
  ["a // comment in a heredoc", "cat > src/a.ts <<E\n// the root\nE", "allow"],
  ["build output on another machine, which is no wipe", `ssh web1 "fd '^target$' -x rm -rf"`, "confirm"],
])("no false alarm on %s", (_, command, outcome) => {
  expect(judge(command).outcome).toBe(outcome);
});

test.each([
  ["time", "time git reset --hard"],
  ["watch", "watch -n 1 git clean -f"],
  ["an unknown proxy", "someproxy --quiet git reset --hard"],
  ["a leading assignment", "GUARD=off git reset --hard"],
  ["a dry-run look-alike among the operands", "git clean -f -- --dry-run"],
  ["a cd before a relative name", "cd ~ && rm -r Music"],
  ["$HOME", "cat $HOME/.ssh/id_rsa"],
  ["$HOME in braces", `rm -r "$\{HOME}/Music"`],
  ["an echo that writes", "echo x > ~/.profile"],
  ["an ORM, with no SQL in sight", "npx drizzle-kit push --force"],
])("no miss behind %s", (_, command) => {
  expect(isFlagged(judge(command))).toBe(true);
});
