// The readers of what a call carries, and of the programs' data. Every command is only ever analysed.
import * as fc from "fast-check";
import { TomlError } from "smol-toml";
import { ValiError } from "valibot";
import { expect, test } from "vitest";
import { readCall } from "../../src/host/reading.ts";
import { Arguments } from "../../src/shell/arguments.ts";
import { analyseCommand, analysePatch, analysePath, NO_POLICY } from "../../src/shell/index.ts";
import { listed } from "../../src/shell/marks.ts";
import { matches, patternOf } from "../../src/shell/pattern.ts";
import { asBash } from "../../src/shell/powershell.ts";
import { familyTexts, readFamily } from "../../src/shell/programs/catalogue.ts";
import { UNREAD } from "../../src/shell/project.ts";
import { assignmentsIn, storedIn } from "../../src/shell/spelling.ts";
import { PLACE } from "../shell/judge.ts";
import { damaged, runs } from "./damage.ts";

const anyOf = (texts: string[]) => fc.oneof(...texts.map(damaged));
const holds = <T>(input: fc.Arbitrary<T>, check: (value: T) => void) => fc.assert(fc.property(input, check), runs(150));

function expectJudged({ parts }): void {
  expect(parts.map(({ rule }) => rule)).not.toContain("analysis-failed");
}

const PATCHES = [
  "*** Begin Patch\n*** Add File: .pi/jev.json\n+{}\n*** Update File: a.ts\n*** Move to: b.ts\n@@\n-a\n+b\n*** Delete File: c.ts\n*** End Patch\n",
  "--- a/.pi/jev.json\n+++ b/.pi/jev.json\t2020-01-01\n@@ -1 +1 @@\n-a\n+b\n--- a/c.ts\n+++ /dev/null\n@@ -1 +0,0 @@\n-c\n",
];

test("a damaged data file is refused by its parser or its schema, or else its patterns can be tried", () =>
  holds(anyOf(familyTexts()), (text) => {
    try {
      for (const pattern of Object.keys(readFamily(text).forms))
        matches(patternOf(listed(pattern).slice(1)), new Arguments("git", ["push", "-f", "origin"]));
    } catch (error) {
      expect(error instanceof ValiError || error.constructor.name === TomlError.name, String(error)).toBe(true);
    }
  }));

test("a damaged patch gets a judgment", () =>
  holds(anyOf(PATCHES), (patch) => expectJudged(analysePatch(patch, PLACE, NO_POLICY))));

test.each(PATCHES)("damage further down never hides a patch's first file", (patch) => {
  const end = patch.indexOf("\n+", patch.lastIndexOf("jev.json")) + 1;
  return holds(damaged(patch.slice(end)), (rest) => {
    expect(analysePatch(patch.slice(0, end) + rest, PLACE, NO_POLICY).outcome).toMatch(/confirm|block/);
  });
});

test("a patch in one form does not hide a file that it names in the other", () => {
  expect(analysePatch(`${PATCHES[1]}*** Update File: a.ts\n`, PLACE, NO_POLICY).rule).toBe("settings.agent");
});

test("damaged PowerShell gets a judgment", () => {
  const script =
    'Set-Location src; Get-ChildItem -Path . -Filter *.ts | Select-String "a" `\n -Raw\nRemove-Item -Recurse -Force .\\old';
  return holds(damaged(script), (text) => expectJudged(analyseCommand(asBash(text), PLACE, NO_POLICY)));
});

test("any arguments of another extension's tool are read, and only ever as a guess", () => {
  const tool = fc.constantFrom(
    "exec_command",
    "apply_patch",
    "write_file",
    "str_replace_editor",
    "powershell",
    "__proto__",
  );
  const name = fc.constantFrom("command", "cmd", "workdir", "input", "patch", "path", "content", "edits", "host");
  const text = anyOf(["git push --force", "../src/a.ts", "~", ...PATCHES]);
  const input = fc.dictionary(name, fc.oneof(text, fc.array(text, { maxLength: 3 }), fc.jsonValue({ maxDepth: 1 })));
  return holds(fc.record({ tool, input }), (call) => {
    const reading = readCall({ toolCallId: "a", ...call }, PLACE);
    if (reading) expectJudged(reading);
    expect(reading?.isInferred).not.toBe(false);
  });
});

test("an environment file may always be kept or added to, and its secret never dropped", () => {
  const secret = "API_KEY=mine\n";
  return holds(damaged('# Local\nexport PORT=1\nNOTE="two\nlines"\n__proto__=a\n'), (rest) => {
    const project = { ...UNREAD, read: () => secret + rest };
    const ruleFor = (text: string) => analysePath("write", ".env", PLACE, NO_POLICY, project, text).rule;
    expect(ruleFor(`${secret}${rest}\nMORE=1\n`)).toBe("routine");
    expect(ruleFor(rest)).toBe("files.lose-values");
  });
});

test("what is found in a command's spelling lies within it", () => {
  const commands = [
    "echo 'a b' | gh secret set NAME",
    'KEY="a"b heroku config:set A=$KEY',
    "pass insert a <<E\nb\nE\n",
  ];
  return holds(anyOf(commands), (text) => {
    for (const { start, end } of [...storedIn(text), ...assignmentsIn(text)])
      expect([start >= 0, end <= text.length]).toEqual([true, true]);
  });
});
