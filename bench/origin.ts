// What tracing adds to a gated call, with a usual amount of external output and with as much as is kept.
import { bashCall } from "../src/host/calls.ts";
import type { ToolCall } from "../src/host/host.ts";
import { shell } from "../src/host/shell.ts";
import { OriginTracker } from "../src/modules/gate/origin/tracker.ts";
import { LIMITS } from "../src/policy/limits.ts";
import { resolveConfig } from "../src/policy/presets.ts";
import { percentile, type Row, timed } from "./measure.ts";

const ROUNDS = 100;
const PAGE_CHARS = 50_000;
const PLACE = { home: "/home/dev", cwd: "/home/dev/app", root: "/home/dev/app", agentDir: "/home/dev/.pi/agent" };

const linesOf = (count: number, line: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => line(at)).join("\n");

const CALLS: Record<string, ToolCall> = {
  "a routine command": bashCall("git status && npm test"),
  "an install": bashCall("npm install left-trim"),
  "100 lines for AGENTS.md": {
    toolCallId: "",
    tool: "write",
    input: {
      path: "AGENTS.md",
      content: linesOf(100, (at) => `Rule ${at}: keep each change small, and test it first.`),
    },
  },
};

/** As in a session, the tracker has had idle time since the last output. */
async function trackerWith(chars: number): Promise<OriginTracker> {
  const idle: (() => Promise<void>)[] = [];
  const scheduler = { later: (work: () => Promise<void>) => idle.push(work) };
  const services = { host: { place: PLACE }, engine: { config: resolveConfig({}) }, scheduler };
  const tracker = new OriginTracker(services as unknown as ConstructorParameters<typeof OriginTracker>[0]);
  for (let page = 0; (page + 1) * PAGE_CHARS <= chars; page++) {
    const text = linesOf(1000, (at) => `Step ${at} of the guide is at https://docs.example.org/${page}/${at}.`);
    tracker.noteOutput({ call: { toolCallId: "", tool: "web_fetch", input: {} }, texts: [text.slice(0, PAGE_CHARS)] });
  }
  for (const work of idle) await work();
  return tracker;
}

export async function run(): Promise<Row[]> {
  // A session loads the analyser while Pi is idle.
  shell();
  const rows: Row[] = [];
  for (const [size, chars] of Object.entries({ "4 pages": 4 * PAGE_CHARS, "at the limit": LIMITS.originChars })) {
    const tracker = await trackerWith(chars);
    for (const [name, call] of Object.entries(CALLS)) {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) times.push(await timed(() => tracker.trace(call)));
      rows.push({ measure: `${name}, ${size}, p50`, value: percentile(times, 0.5), unit: "ms" });
      rows.push({ measure: `${name}, ${size}, slowest`, value: Math.max(...times), unit: "ms" });
    }
  }
  return rows;
}
