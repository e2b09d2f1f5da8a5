// The programs' data files. Every command is a string for the analyser.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { reachOf } from "../../src/modules/undo/reach.ts";
import { StepReader } from "../../src/modules/watchdog/steps.ts";
import { familyTexts, learn, readFamily } from "../../src/shell/programs/catalogue.ts";
import { RULES } from "../../src/shell/rules/index.ts";
import { CHECKOUT } from "../support/sandbox.ts";
import { judge, PLACE } from "./judge.ts";

/** As an example spells it: the outcome, and then each effect. */
function summaryOf(command: string): string {
  const { outcome, runs } = judge(command);
  const effects = runs
    .flatMap((run) => run.effects)
    .filter(({ kind, tool }) => kind !== "unknown" && (kind !== "check" || tool));
  const words = effects.map(({ kind, path, name, of, what, address }) => [
    kind,
    path ? relative(PLACE.root, path) : (name ?? of ?? what ?? address),
  ]);
  return [outcome, ...words.map((each) => each.filter(Boolean).join(" "))].join(", ");
}

const families = familyTexts().map(readFamily);

test.each(families.flatMap(({ examples }) => Object.entries(examples)))("%s: %s", (command, expected) => {
  expect(summaryOf(command)).toBe(expected);
});

test("a program is in one file, since no other is read once it is known", () => {
  const firstWord = (text: string) => text.split(" ")[0];
  const namesIn = ({ programs, valued, rules, forms, scope }) =>
    new Set([
      ...Object.entries(programs).flatMap(([name, { aliases }]) => [firstWord(name), ...(aliases?.split(" ") ?? [])]),
      ...Object.keys(valued).flatMap((keys) => keys.split("|").map(firstWord)),
      ...Object.keys({ ...rules, ...forms }).flatMap((pattern) => firstWord(pattern).split("|")),
      ...Object.keys(scope),
    ]);
  const names = families.flatMap((family) => [...namesIn(family)]);
  expect(names.filter((name, at) => names.indexOf(name) !== at)).toEqual([]);
});

test("each pattern fires a rule that exists", () => {
  const ids = families.flatMap(({ rules }) => Object.values(rules));
  expect(ids.length).toBeGreaterThan(300);
  expect(ids.filter((id) => !RULES.has(id))).toEqual([]);
});

test("a key that the schema does not know is refused", () => {
  expect(() => readFamily('[forms]\na = { edit = "operands" }\n[examples]')).toThrow("edit");
});

test("the gate, undo and the watchdog all learn from the sample in the docs", () => {
  const page = readFileSync(join(CHECKOUT, "docs/contributing.md"), "utf8");
  const sample = readFamily(/```toml\n([^`]+)/.exec(page)[1]);
  expect(judge("codemod apply src/b.ts").outcome).toBe("unknown");
  learn(sample);
  // The modules load the analyser by `require`, which under Vitest is another copy.
  createRequire(import.meta.url)("../../src/shell/programs/catalogue.ts").learn(sample);
  for (const [command, expected] of Object.entries(sample.examples)) expect(summaryOf(command)).toBe(expected);

  const stepOf = (command: string) =>
    new StepReader(PLACE, String).read({ call: bashCall(command), output: "", isError: false }, "");
  expect(judge("codemod apply ~/.bashrc").rule).toBe("settings.startup");
  expect(reachOf(bashCall("codemod apply ../other/a.ts"), PLACE).paths).toEqual([join(PLACE.home, "other/a.ts")]);
  expect(stepOf("codemod apply src/a.ts").wrote).toEqual([join(PLACE.root, "src/a.ts")]);
  expect(stepOf("codemod verify").checks).toMatchObject([{ kind: "lint", outcome: "passed" }]);
});

test.each([
  "dotnet add src/App.csproj package left-pad",
  "dotnet package add left-pad",
  "dotnet new install left-pad",
  "npm --loglevel silent install left-pad",
  "pnpm --dir web add left-pad",
  "yarn workspace web add left-pad",
  "python3 -m pip --timeout 60 install left-pad",
  "uv --project api pip install left-pad",
  "poetry self add left-pad",
  "cargo +nightly install left-pad",
  "composer --working-dir api require left-pad",
  "apt-get -o Acquire::Retries=3 install left-pad",
  "dnf group install left-pad",
  "gh ext install left-pad",
])("what stands before the package is no package, and does not hide it: %s", (command) => {
  const effects = judge(command).runs.flatMap((run) => run.effects);
  expect(effects.filter(({ kind }) => kind === "install")).toEqual([{ kind: "install", name: "left-pad" }]);
});

test.each(["npm run add left-pad", "cargo run -- install left-pad", "npm cache add left-pad"])(
  "%s installs nothing",
  (command) => expect(summaryOf(command)).not.toContain("install"),
);
