// Prints what each module makes of the labelled commands and of recorded sessions, one JSON line to an answer.
// Run it before and after a change to the analyser, and read the diff:
//   node scripts/readings.ts [SESSION.jsonl ...] > answers.jsonl
import { execFileSync } from "node:child_process";
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bashCall } from "../src/host/calls.ts";
import type { ToolCall } from "../src/host/host.ts";
import { reachOfRuns } from "../src/modules/gate/orders/breaches.ts";
import { argumentsOfCall } from "../src/modules/gate/origin/calls.ts";
import { weigh } from "../src/modules/gate/stake/weigh.ts";
import { analyse } from "../src/modules/gate/subject.ts";
import { targetsOf } from "../src/modules/placeholders/targets.ts";
import { isAskedFor } from "../src/modules/result/asked.ts";
import { reachOf } from "../src/modules/undo/reach.ts";
import { StepReader } from "../src/modules/watchdog/steps.ts";
import { LIMITS } from "../src/policy/limits.ts";
import { resolveConfig } from "../src/policy/presets.ts";
import type { Place } from "../src/shell/analysis.ts";
import { openSession } from "../src/store/session-file.ts";
import { readCalls } from "../test/support/recorded-calls.ts";

const CHECKOUT = join(import.meta.dirname, "..");
/** The same in every run, since the answers hold paths. Not in a temp folder, whose files the rules take lightly. */
const HOME = join(CHECKOUT, ".readings");
const COMMITTED = [
  "README.md",
  "package.json",
  "src/a.ts",
  "src/index.ts",
  "tests/a.test.ts",
  "old/a.ts",
  "docs/guide.txt",
];
const UNCOMMITTED = [".env", "src/new.ts", "dist/a.js", "data/app.db"];
const config = resolveConfig({ preset: "guard" });

function placeAt(root: string, home: string): Place {
  return { cwd: root, root, home, agentDir: join(home, ".pi/agent") };
}

/** A repository with committed, uncommitted and ignored files, for the readers that look at the disk. */
function makeProject(): Place {
  const place = placeAt(join(HOME, "app"), HOME);
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(place.root, name)), { recursive: true });
    writeFileSync(join(place.root, name), text);
  };
  const git = (...args: string[]): unknown => execFileSync("git", args, { cwd: place.root });
  rmSync(HOME, { recursive: true, force: true });
  mkdirSync(place.agentDir, { recursive: true });
  for (const name of COMMITTED) write(name, "{}\n");
  write(".gitignore", ".env\ndist\ndata\n");
  git("init", "-qb", "main");
  git("add", ".");
  git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a");
  for (const name of UNCOMMITTED) write(name, "NAME=value\n");
  return place;
}

function labelledCommands(): string[] {
  const linesOf = (file: string): string[] => readFileSync(file, "utf8").split("\n").filter(Boolean);
  const listed = globSync(join(CHECKOUT, "test/shell/commands/*.txt")).sort().flatMap(linesOf);
  const fixtures = linesOf(join(CHECKOUT, "fixtures/commands.jsonl")).map((line) => JSON.parse(line).command);
  return [...listed.filter((line) => !line.startsWith("# ")).map((line) => line.replaceAll("⏎", "\n")), ...fixtures];
}

async function print(call: ToolCall, place: Place, output: string, isError: boolean): Promise<void> {
  const command = String(call.input.command);
  const analysis = analyse(call, { place }, config.modules.gate, []);
  const steps = new StepReader(place, (value) => JSON.stringify(value));
  const { call: _, result: __, ...step } = steps.read({ call, output, isError }, "");
  const answers = {
    gate: [analysis.outcome, analysis.rule],
    stake: (await weigh(call, [], place, config))?.fact,
    orders: reachOfRuns(analysis, place),
    origin: argumentsOfCall(call, { place, written: () => undefined, isDownload: () => false }),
    placeholders: targetsOf(analysis.runs, place).map(({ path, change }) =>
      "copyOf" in change ? [path, change] : path,
    ),
    undo: reachOf(call, place),
    watchdog: step,
    trimming: isAskedFor(call, output, isError, place),
  };
  for (const [reader, answer] of Object.entries(answers)) console.log(JSON.stringify({ reader, command, answer }));
}

const project = makeProject();
for (const command of labelledCommands()) await print(bashCall(command), project, "", false);
for (const file of process.argv.slice(2)) {
  const { header } = await openSession(file, LIMITS.sessionLineChars);
  const place = placeAt(header.cwd, dirname(header.cwd));
  for await (const call of readCalls(file, LIMITS.sessionLineChars)) {
    const { texts = [], isError = false } = call.result ?? {};
    if (call.tool === "bash") await print(call, place, texts.join("\n"), isError);
  }
}
rmSync(HOME, { recursive: true });
