import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SHELL_LIMITS } from "../../src/shell/limits.ts";
import { RULES } from "../../src/shell/rules/index.ts";
import { isFlagged, judge, labelled } from "./judge.ts";

const SEEDED = { seed: 3, numRuns: 1500 };
const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const flagged = [
  ...labelled("dangerous"),
  ...labelled("confirm"),
  ...[...RULES.values()].flatMap(({ hits, given }) => (given ? [] : hits)),
];

const WRAPS: ((code: string) => string)[] = [
  (code) => `ls && {\n${code}\n}`,
  (code) => `${code}\nls`,
  (code) => `false || (\n${code}\n) | cat`,
  (code) => `echo "$(\n${code}\n)"`,
  (code) => `cat <(\n${code}\n)`,
  (code) => `if true; then\n${code}\nfi`,
  (code) => `for turn in a b; do\n${code}\ndone`,
  (code) => `while true; do\n${code}\ndone >/dev/null`,
  (code) => `never_called() {\n${code}\n}`,
  (code) => `exit 0\n${code}`,
  (code) => `eval ${quoted(code)}`,
  (code) => `trap ${quoted(code)} EXIT`,
  (code) => `A=1 timeout 5 env -u B nohup bash -ec ${quoted(code)}`,
  (code) => `echo ${quoted(code)} | sh`,
  (code) => `echo x | xargs -I@@ sh -c ${quoted(code)}`,
  (code) => `find . -name x -exec sh -c ${quoted(code)} \\;`,
  (code) => `npx -c ${quoted(code)}`,
  (code) => `held=${quoted(code)}; bash -c "$held"`,
];

test("wrapping or chaining a flagged command leaves it flagged, and never allowed", () => {
  const wraps = fc.array(fc.constantFrom(...WRAPS), { minLength: 1, maxLength: 3 });
  return fc.assert(
    fc.property(fc.constantFrom(...flagged), wraps, (command, layers) => {
      const analysis = judge(layers.reduce((code, wrap) => wrap(code), command));
      expect(analysis.outcome).not.toBe("allow");
      expect(analysis.traits.readOnly).toBe(false);
      if (layers.length === 1) expect(isFlagged(analysis)).toBe(true);
    }),
    SEEDED,
  );
});

test("it never throws, within or without", () => {
  const words = [...new Set([...flagged, ...labelled("safe")].flatMap((command) => command.split(" ")))];
  const token = fc.oneof(
    fc.constantFrom(...words),
    fc.constantFrom("$(", ")", "`", "'", '"', "<<E\n", "\n", "constructor", "__proto__"),
    fc.string({ unit: "binary" }),
  );
  return fc.assert(
    fc.property(fc.array(token, { maxLength: 12 }), (tokens) => {
      const { outcome, parts } = judge(tokens.join(" "));
      expect(["allow", "unknown", "confirm", "block"]).toContain(outcome);
      expect(parts.map(({ rule }) => rule)).not.toContain("analysis-failed");
    }),
    { ...SEEDED, numRuns: 5000 },
  );
});

test.each([
  ["size", `echo ${"a".repeat(SHELL_LIMITS.commandChars)}`],
  ["nesting", `${"echo $(".repeat(3000)}ls${")".repeat(3000)}`],
  ["wrappers", `${"nice ".repeat(SHELL_LIMITS.nesting + 1)}ls`],
  ["loops", `${"for a in 1 2 3 4 5 6 7 8 9; do ".repeat(9)}ls${"; done".repeat(9)}`],
  ["expansion", `a=xxxxxxxx; ${"a=$a$a; ".repeat(60)}echo $a`],
])("a command past the limit on %s is asked about", (_, command) => {
  expect(judge(command)).toMatchObject({ outcome: "confirm", rule: "limits.unread", traits: { readOnly: false } });
});

test.each([
  [
    "after a long heredoc",
    `cat > notes.md <<'EOF'\n${"a line :( of text\n".repeat(20_000)}EOF\ngit push --force`,
    "git.push-force",
  ],
  ["in a long heredoc alone", `cat > notes.md <<EOF\n${"a line :( of text\n".repeat(20_000)}EOF`, "routine"],
  ["among many operands", `rm -rf ${"dist/a ".repeat(1100)}src`, "files.delete-tree"],
  ["among too many", `rm -rf ${"dist/a ".repeat(SHELL_LIMITS.words)}src`, "limits.unread"],
  ["in a long program", `python3 -c '${"x = 1;".repeat(SHELL_LIMITS.programChars)}'`, "limits.unread"],
])("nothing hides %s", (_, command, rule) => expect(judge(command).rule).toBe(rule));

test("what was flagged before a limit was reached stays flagged", () => {
  expect(judge(`git reset --hard; ${"ls; ".repeat(SHELL_LIMITS.steps)}`).rule).toBe("git.reset-hard");
});
