// A live watchdog in a small project, and the calls that it watches.
import { endTurn, settle } from "./hooks.ts";
import { rig } from "./runtime.ts";

export const work = (tool: string, input: object, output = "", isError = false) => ({
  call: { toolCallId: "1", tool, input },
  output,
  isError,
});
export const ran = (command: string, output = "") => work("bash", { command }, output);
export const broke = (command: string, output = "") =>
  work("bash", { command }, `${output}\n\nCommand exited with code 1`, true);
export const edit = (path: string, oldText = "a = 1", newText = "a = 2") =>
  work("edit", { path, edits: [{ oldText, newText }] });

export const FAILED = " FAIL  test/a.test.ts > adds\n      Tests  1 failed | 3 passed (4)";
export const PASSED = "      Tests  4 passed (4)";
export const [source, red, green] = [edit("src/a.ts"), broke("npm test", FAILED), ran("npm test", PASSED)];
export const [DONE, PASS] = ["Done.", "All tests pass."];

export async function session(files = {}) {
  const { start, write } = await rig();
  write({ "package.json": { scripts: { test: "vitest run", lint: "eslint ." } }, ...files });
  const { runtime, notices } = start({}, { env: {} });
  async function proceed(steps, reply: string): Promise<string> {
    const advice = [];
    for (const step of steps) advice.push(await endTurn(runtime, { reply: "", work: [step] }));
    advice.push(await endTurn(runtime, { reply, work: [] }), await settle(runtime));
    return advice.filter(Boolean).join("\n");
  }
  function ask(steps, reply: string, request = "Fix the bug."): Promise<string> {
    runtime.conversation.noteRequest(request);
    return proceed(steps, reply);
  }
  return { ask, proceed, notices, runtime };
}

export const adviceOn = async (steps, reply: string, request?: string) => (await session()).ask(steps, reply, request);
