import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { analyseCommand, NO_POLICY } from "../src/workspace/tasks/analyser.ts";
import { SETTLED_MS } from "../src/workspace/tasks/files.ts";
import { percentile, type Row } from "./measure.ts";

const ROUNDS = 2000;
const STEPS = ["tsc --noEmit", "eslint src --max-warnings 0", "vitest run"];
const FILES = {
  "package.json": JSON.stringify({ scripts: { check: STEPS.join(" && ") } }),
  Makefile: `check:\n\t${STEPS.join("\n\t")}\n`,
  justfile: `check:\n  ${STEPS.join("\n  ")}\n`,
  "mise.toml": `[tasks]\ncheck = ${JSON.stringify(STEPS)}\n`,
  "Taskfile.yml": `tasks:\n  check: ${JSON.stringify(STEPS)}\n`,
  "check.sh": STEPS.join("\n"),
};
const SCRIPTS = ["npm run check", "make check", "just check", "mise run check", "task check", "sh check.sh"];
const PLAIN = ["git status", "ls -la src", "cat README.md", "grep -rn TODO src", "npx tsc --noEmit"];

export async function run(): Promise<Row[]> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-jev-bench-")));
  const cwd = join(home, "app");
  const place = { cwd, root: cwd, home, agentDir: join(home, ".pi/agent") };
  try {
    mkdirSync(cwd);
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
    await sleep(SETTLED_MS + 100);
    for (const command of SCRIPTS)
      if (analyseCommand(command, place, NO_POLICY).scripts.length === 0)
        throw new Error(`\`${command}\` was not read.`);

    // Turn about, so that all meet the same load.
    const times = new Map([...PLAIN, ...SCRIPTS].map((command) => [command, [] as number[]]));
    for (let round = 0; round < ROUNDS; round++)
      for (const [command, taken] of times) {
        // A plain command is new each time, so that it is really analysed.
        const given = PLAIN.includes(command) ? `${command} # ${round}` : command;
        const start = performance.now();
        analyseCommand(given, place, NO_POLICY);
        taken.push((performance.now() - start) * 1000);
      }
    const median = (commands: string[]): number =>
      percentile(
        commands.flatMap((each) => times.get(each) ?? []),
        0.5,
      );
    const plain = median(PLAIN);
    return [
      { measure: "Local rules, a plain command, p50", value: plain, unit: "µs" },
      ...SCRIPTS.map((command): Row => {
        const value = median([command]) / plain;
        const measure = `Local rules, cached \`${command}\` against a plain command, p50`;
        return { measure, value, unit: "times", target: "at most 2", met: value <= 2 };
      }),
    ];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
