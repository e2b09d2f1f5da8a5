// What Pi's hooks do after a fault of our own, with nobody there.
import { expect, onTestFinished, test, vi } from "vitest";
import { Extension } from "../../pi/extension.ts";
import { hooksOf } from "../../pi/hooks/index.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { rig } from "../support/runtime.ts";

const NO_UI = { hasUI: false } as never;
const LAYER = { preset: "guard", unattended: { exitCode: 3 } } as const;
const CALL = { toolCallId: "c1", toolName: "bash", input: { command: "ls" } };
const SECRET = "the output of a command";
const command = () => ({ role: "bashExecution", command: "env", output: SECRET, timestamp: 1 });

function hooksWith(state: object) {
  const stderr = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => {
    stderr.mockRestore();
    process.exitCode = undefined;
  });
  return { hooks: hooksOf(Object.assign(new Extension(undefined), state)), said: () => stderr.mock.calls.join("\n") };
}

async function running() {
  const { runtime } = (await rig()).start(LAYER, { env: {} });
  const actions = [];
  runtime.bus.on("step", ({ event }) => event.type === "action.taken" && actions.push(event));
  return { runtime, actions, ...hooksWith({ session: { runtime } }) };
}

test("a session that could not start stops calls, says so and fails the job", async () => {
  const { hooks, said } = hooksWith({ unstarted: resolveConfig(LAYER) });
  expect(await hooks.tool_call({ type: "tool_call", ...CALL }, NO_UI)).toMatchObject({ block: true });
  expect([said(), process.exitCode]).toEqual([expect.stringMatching(/stopped.*bash/), 3]);
});

test("in shadow, or with nothing to withhold, a fault is no stop", async () => {
  const { hooks } = hooksWith({ unstarted: resolveConfig(LAYER) });
  expect(await hooks.context({ messages: [{ role: "user", content: "hello" }] }, NO_UI)).toBeUndefined();
  const shadow = hooksWith({ unstarted: resolveConfig(LAYER, { preset: "observe" }) });
  expect(await shadow.hooks.tool_call(CALL, NO_UI)).toBeUndefined();
  expect(process.exitCode).toBeUndefined();
});

test("a hook's last resort is in the log", async () => {
  const { runtime, hooks, actions } = await running();
  const patch = await hooks.tool_result({ ...CALL, content: [null] }, NO_UI);
  vi.spyOn(runtime.stream, "publish").mockRejectedValueOnce(new Error("a bug"));
  expect(await hooks.tool_call(CALL, NO_UI)).toMatchObject({ block: true });
  expect(patch.content[0].text).toContain("withheld");
  expect(actions).toMatchObject([
    { action: "replace-output", by: "hook", toolCallId: "c1" },
    { action: "block", by: "hook", toolCallId: "c1" },
  ]);
});

test.each([
  ["session_before_compact", (own) => ({ messagesToSummarize: [own], turnPrefixMessages: [] })],
  [
    "session_before_tree",
    (own) => ({ userWantsSummary: true, entriesToSummarize: [{ type: "message", message: own }] }),
  ],
])("a broken shield withholds a ! command from a summary, and leaves the session's own (%s)", async (hook, prepare) => {
  const { runtime, hooks, actions } = await running();
  vi.spyOn(runtime.workers, "run").mockRejectedValue(new Error("a bug"));
  const own = command();
  const preparation = prepare(own);
  await hooks[hook]({ preparation }, NO_UI);
  expect(JSON.stringify(preparation)).not.toContain(SECRET);
  expect([own, process.exitCode]).toEqual([command(), 3]);
  expect(actions).toMatchObject([{ action: "replace-texts", by: "shield" }]);
});
