import { expect, onTestFinished, test, vi } from "vitest";
import { Extension } from "../../pi/extension.ts";
import { hooksOf } from "../../pi/hooks/index.ts";
import { resolveConfig } from "../../src/policy/presets.ts";

const config = resolveConfig({ unattended: { exitCode: 3 } });
const broken = (): object => {
  throw new Error("a bug");
};

test.each([
  ["tool_call", { session: { runtime: { config } } }, {}, ["pi-jev: stopped a bash call: internal error"]],
  ["tool_result", { unstarted: config }, {}, ["pi-jev: withheld the output of a bash call: internal error"]],
  ["tool_call", { unstarted: config }, undefined, []],
])("a guard that fails closed with no UI says so, and fails the job (%s, %#)", async (type, state, stop, lines) => {
  const stderr = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => {
    stderr.mockRestore();
    process.exitCode = undefined;
  });
  const extension = Object.assign(new Extension(undefined), state);
  await extension.guarded({ step: broken, fallback: () => stop })({ type, toolName: "bash" }, {
    hasUI: false,
  } as never);
  expect(stderr.mock.calls.flat().filter((line) => !line.includes("a bug"))).toEqual(lines);
  expect(process.exitCode).toBe(stop && 3);
});

test("a request with nothing to withhold is no stop, even when the shield is broken", async () => {
  const unstarted = resolveConfig({ preset: "guard", unattended: { exitCode: 3 } });
  const hooks = hooksOf(Object.assign(new Extension(undefined), { unstarted }));
  const event = { type: "context", messages: [{ role: "user", content: "hello" }] };
  expect(await hooks.context(event, { hasUI: false })).toBeUndefined();
  expect(process.exitCode).toBeUndefined();
});

test("a result that has no content is withheld by a live shield, and not passed on", async () => {
  const hooks = hooksOf(Object.assign(new Extension(undefined), { session: { runtime: { config } } }));
  const patch = await hooks.tool_result({ input: {}, content: [null] }, { hasUI: true, ui: { notify() {} } });
  expect(patch.content[0].text).toContain("withheld");
});
