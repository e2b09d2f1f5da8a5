import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkCommand } from "cc-safety-net/api";
import type { Place } from "../src/shell/analysis.ts";
import { analyseCommand, NO_POLICY } from "../src/shell/index.ts";
import { SHELL_LIMITS } from "../src/shell/limits.ts";
import { atLeast, DATA, percentile, type Row } from "./measure.ts";

const ROUNDS = 3;

const linesOf = (file: string | URL) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const placeAt = (cwd: string, home: string): Place => ({ cwd, root: cwd, home, agentDir: join(home, ".pi/agent") });

/** The bash commands of the two public sessions, each with the place where it ran. */
export function recordedCommands(data: string): { command: string; place: Place }[] {
  return ["refactor", "themes"].flatMap((name) => {
    const [{ cwd }, ...entries] = linesOf(join(data, `pi-sessions/pi-mono-${name}.jsonl`));
    return entries
      .flatMap(({ message }) => message?.content ?? [])
      .filter((block) => block.type === "toolCall" && block.name === "bash")
      .map((block) => ({ command: block.arguments.command, place: placeAt(cwd, "/Users/dev") }));
  });
}

function microseconds(work: () => unknown): number {
  const start = performance.now();
  work();
  return (performance.now() - start) * 1000;
}

function compare(title: string, commands: readonly string[], place: Place): Row[] {
  const [ours, theirs]: [number[], number[]] = [[], []];
  // Turn about, so that both meet the same load. The first round warms both up.
  for (let round = 0; round <= ROUNDS; round++) {
    const times = commands.map((command) => microseconds(() => analyseCommand(command, place, NO_POLICY)));
    const peers = commands.map((command) => microseconds(() => checkCommand({ command, cwd: place.cwd })));
    if (round > 0) ours.push(...times);
    if (round > 0) theirs.push(...peers);
  }
  const ratio = percentile(theirs, 0.5) / percentile(ours, 0.5);
  return [
    { measure: `Local rules, ${title}, p50`, value: percentile(ours, 0.5), unit: "µs" },
    { measure: `Local rules, ${title}, p95`, value: percentile(ours, 0.95), unit: "µs" },
    { measure: `cc-safety-net, ${title}, p50`, value: percentile(theirs, 0.5), unit: "µs" },
    atLeast(`Local rules, ${title}, p50 below cc-safety-net's`, ratio, "×", 10),
  ];
}

/** The longest that a command of the largest size takes, over shapes that are hard on parsers and patterns. */
function worstCase(place: Place): Row {
  const fill = (unit: string): string => unit.repeat(Math.floor((SHELL_LIMITS.commandChars - 40) / unit.length));
  const commands = [
    `cat > a.txt <<E\n${fill("some $text\n")}E`,
    `rm ${fill("a/b ")}`,
    `rm ${fill("a/")}`,
    fill("a=1 && "),
    `sed '${fill("s/a")}' a`,
    `awk '${fill('"/(')}'`,
    `psql -c "${fill("'/* ")}"`,
    `python3 -c '${fill('open("a" ')}'`,
    `gcloud ${fill("--a b ")}`,
  ];
  const value = Math.max(...commands.map((command) => microseconds(() => analyseCommand(command, place, NO_POLICY))));
  return { measure: "Local rules, slowest command at the size limit", value: value / 1000, unit: "ms" };
}

export async function run(): Promise<Row[]> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-jev-bench-")));
  const place = placeAt(join(home, "app"), home);
  mkdirSync(place.cwd);
  try {
    // In a folder that it cannot use, the peer denies everything without looking.
    if (checkCommand({ command: "git status", cwd: place.cwd }).kind !== "allow")
      throw new Error("cc-safety-net denies `git status`.");
    const labelled = linesOf(new URL("../fixtures/commands.jsonl", import.meta.url)).map(({ command }) => command);
    const recorded = DATA
      ? recordedCommands(DATA).map(({ command, place: { cwd } }) => command.replaceAll(cwd, place.cwd))
      : [];
    return [
      ...compare("labelled commands", labelled, place),
      ...(DATA ? compare("recorded commands", recorded, place) : []),
      worstCase(place),
    ];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
