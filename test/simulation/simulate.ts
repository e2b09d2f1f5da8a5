import assert from "node:assert/strict";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { replay } from "../../src/runtime/replay.ts";
import { checkAgreement } from "./agreement.ts";
import { inSimulatedTime } from "./clock.ts";
import { checkForks } from "./forks.ts";
import { runProject } from "./project.ts";
import { runSession } from "./session.ts";
import { checkSettings } from "./settings.ts";

/** Files cost several times what a session in memory does, and git a hundred times. */
const SEEDS_PER_FOLDER = 10;
const SEEDS_PER_REPOSITORY = 500;
const SEEDS_PER_TREE = 10;

function assertSound(broken: string[]): void {
  assert.ok(broken.length === 0, broken.join("\n"));
}

async function divergences({ config, lines }: { config: unknown; lines: string[] }): Promise<string[]> {
  const recording = { config: JSON.parse(JSON.stringify(config)), steps: lines.map((line) => JSON.parse(line)) };
  const found: string[] = [];
  for await (const { step, diverged } of replay(recording)) if (diverged) found.push(`7: seq ${step.seq} diverges`);
  return found;
}

async function inMemory(seed: number): Promise<string[]> {
  const run = await inSimulatedTime(() => runSession(seed, false));
  assertSound([...run.broken, ...(await divergences(run))]);
  if (seed % SEEDS_PER_TREE === 2) assertSound(await inSimulatedTime(() => checkAgreement(seed)));
  if (seed % SEEDS_PER_TREE === 1) assertSound(await inSimulatedTime(() => checkForks(seed)));
  // A module that is promoted goes on from what it saw in shadow, so only a session with one config is compared.
  if (run.reconfigures) return run.lines;
  const alone = await inSimulatedTime(() => runSession(seed, true));
  assertSound(alone.broken);
  assert.deepEqual(run.liveVerdicts, alone.liveVerdicts, "3: shadow changes a live verdict");
  return run.lines;
}

async function onDisk(seed: number): Promise<string[]> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-jev-")));
  try {
    assertSound(checkSettings(seed, home));
    const { runs, broken } = await runProject(seed, home, seed % SEEDS_PER_REPOSITORY === 0);
    assertSound([...broken, ...(await Promise.all(runs.map(divergences))).flat()]);
    return runs.flatMap(({ lines }) => lines);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** Throws if an invariant breaks, and gives the steps. */
export async function simulate(seed: number): Promise<string[]> {
  const lines = await inMemory(seed);
  return seed % SEEDS_PER_FOLDER === 0 ? [...lines, ...(await onDisk(seed))] : lines;
}
