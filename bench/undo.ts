// What a call waits for undo in a large repository, beside one `git status`, and what many calls store.

import { execFileSync } from "node:child_process";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { bashCall } from "../src/host/calls.ts";
import type { ToolCall } from "../src/host/host.ts";
import { Runtime } from "../src/modules/runtime.ts";
import { resolveConfig } from "../src/policy/presets.ts";
import { endCall, propose } from "../test/support/hooks.ts";
import { filesIn, makeSandbox } from "../test/support/sandbox.ts";
import { atMost, percentile, type Row, sum, timed } from "./measure.ts";

const TRACKED = 50_000;
const DIRTY = 50;
const ROUNDS = 15;
const CALLS = 1000;

const nameOf = (n: number): string => `src/${n % 500}/${n}.ts`;
const median = (samples: number[]): number => percentile(samples, 0.5);
const edit = (n: number): ToolCall => ({ toolCallId: `e${n}`, tool: "edit", input: { path: nameOf(n % DIRTY) } });

export async function run(): Promise<Row[]> {
  const sandbox = makeSandbox();
  const { cwd, home, agentDir, env } = sandbox;
  const host = { place: { cwd, root: cwd, home, agentDir }, env, session: { id: "bench" } };
  const runtime = new Runtime(host, resolveConfig({ preset: "guard", modules: { gate: { enabled: false } } }));
  const stored = (): number => sum(filesIn(runtime.folders.undo).map((file) => statSync(file).size));
  /** The waits before and after a call that adds a line to a file. */
  const waits = async (call: ToolCall, file: string): Promise<[number, number]> => {
    const before = await timed(() => propose(runtime, call));
    appendFileSync(join(cwd, file), "// changed\n");
    return [before, await timed(() => endCall(runtime, call.toolCallId))];
  };
  try {
    // Files of equal content share a blob, which makes the repository quick to build and no quicker to check.
    for (let n = 0; n < TRACKED; n++)
      sandbox.write({ [nameOf(n)]: `export const n = ${n % 500};\n`.repeat(n < DIRTY ? 400 : 1) });
    sandbox.git("add", "-A");
    sandbox.git("-c", "gc.auto=0", "commit", "-qm", "Start");
    for (let n = 0; n < DIRTY; n++) appendFileSync(join(cwd, nameOf(n)), "// dirty\n");

    const rounds: { status: number; script: number[]; edit: number[] }[] = [];
    for (let n = 0; n < ROUNDS; n++) {
      const status = await timed(() => execFileSync("git", ["status"], { cwd, env }));
      rounds.push({
        status,
        script: await waits(bashCall("node generate.js", `s${n}`), nameOf(n)),
        edit: await waits(edit(n), nameOf(n)),
      });
    }
    const status = median(rounds.map((round) => round.status));
    const share = (kind: "script" | "edit", at: number): number =>
      median(rounds.map((round) => round[kind][at])) / status;

    const start = stored();
    let changed = 0;
    for (let n = 0; n < CALLS; n++) {
      changed += statSync(join(cwd, nameOf(n % DIRTY))).size;
      await waits(edit(n), nameOf(n % DIRTY));
    }
    const unit = "× git status";
    return [
      { measure: `git status, ${TRACKED} files with ${DIRTY} dirty (median)`, value: status, unit: "ms" },
      atMost("wait before a call with unknown effects", share("script", 0), unit, 1.5),
      { measure: "wait after it", value: share("script", 1), unit },
      atMost("wait before an edit", share("edit", 0), unit, 0.1),
      { measure: "wait after it", value: share("edit", 1), unit },
      atMost(`stored by ${CALLS} edits`, (stored() - start) / changed, "× the files that changed", 1.25),
    ];
  } finally {
    await runtime.close();
    sandbox.remove();
  }
}
