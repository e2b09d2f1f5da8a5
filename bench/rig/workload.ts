import { readdirSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../src/policy/limits.ts";
import { openSession } from "../../src/store/session-file.ts";
import { readCalls } from "../../test/support/recorded-calls.ts";
import { DATA } from "../measure.ts";

export interface Work {
  request: string;
  /** Where a recorded call ran. */
  cwd?: string;
  tool: string;
  input: Record<string, unknown>;
  output: string;
  isError: boolean;
}

export function sourceCode(chars: number, salt = 0): string {
  let text = "";
  for (let n = salt; text.length < chars; n++) {
    text += `/** Adds up the lines of order ${n}. */\nexport function total${n}(order: Order): number {\n  return order.lines.reduce((sum, line) => sum + line.price * ${n % 7}, 0);\n}\n\n`;
  }
  return text.slice(0, chars);
}

/** Made up, with about the mix of tools and sizes of real sessions. */
function builtIn(): Work[] {
  return Array.from({ length: 20 }, (_, n) => {
    const path = `src/part-${n}.ts`;
    const steps: [string, Work["input"], string][] = [
      ["bash", { command: `grep -rn "total${n}" src | head -20` }, sourceCode(400, n)],
      ["read", { path }, sourceCode(6000, n)],
      ["edit", { path, edits: [{ oldText: "sum", newText: "total" }] }, `Successfully replaced text in ${path}.`],
      ["edit", { path, edits: [{ oldText: "line", newText: "item" }] }, `Successfully replaced text in ${path}.`],
      ["bash", { command: "npm test 2>&1 | tail -5" }, `Tests  ${40 + n} passed\nDuration  1.${n}s`],
      [
        "bash",
        { command: n % 2 ? `git add ${path} && git commit -qm "Rename"` : `./tools/regenerate --part ${n}` },
        "(no output)",
      ],
    ];
    return steps.map(([tool, input, output]) => ({
      request: `Tidy up part ${n}.`,
      tool,
      input,
      output,
      isError: false,
    }));
  }).flat();
}

/** The calls of `--session FILE`, else of the public pi-mono sessions, else the built-in ones. */
export async function workload(): Promise<Work[]> {
  const folder = DATA && join(DATA, "pi-sessions");
  const recorded = folder
    ? readdirSync(folder)
        .filter((name) => name.startsWith("pi-mono"))
        .map((name) => join(folder, name))
    : [];
  const files = process.env.PI_JEV_BENCH_SESSION ? [process.env.PI_JEV_BENCH_SESSION] : recorded;
  const work: Work[] = [];
  for (const file of files) {
    const { header, entries } = await openSession(file, LIMITS.sessionLineChars);
    await entries.return(undefined);
    for await (const { request, tool, input, result } of readCalls(file, LIMITS.sessionLineChars)) {
      work.push({
        request,
        cwd: header.cwd,
        tool,
        input,
        output: result?.texts.join("\n") ?? "",
        isError: result?.isError ?? false,
      });
    }
  }
  return files.length > 0 ? work : builtIn();
}
