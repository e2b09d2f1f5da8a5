import { expect, test } from "vitest";
import { followLoadout } from "../../src/modules/router/loadout.ts";

const ALL = ["read", "edit", "bash", "write"];
const PROMPT = { kind: "user" };
const record = (more = {}) => ({
  kind: "custom",
  customType: "jev-loadout",
  data: { order: ALL, removed: ["edit", "write"], ...more },
});

function narrowed() {
  const state = { areFixed: false, warnings: [] as string[] };
  const tools = { active: () => ["read", "bash", "other"], areFixed: () => state.areFixed };
  const handlers = followLoadout({ host: { tools }, bus: { warn: (text) => state.warnings.push(text) } });
  return { state, handlers, moveTo: (...entries) => handlers["branch.moved"]({ entries }) };
}

test("what a branch's last prompt put away comes back once, in its old order", () => {
  const { handlers, moveTo } = narrowed();
  expect(moveTo(PROMPT, record(), PROMPT)).toEqual({ type: "restore-tools", tools: [...ALL, "other"] });
  expect(handlers["input.received"]()).toBeUndefined();
});

test("the record of an earlier prompt, of a later release, or of another tool brings nothing back", () => {
  const { moveTo } = narrowed();
  expect(moveTo(record(), PROMPT, PROMPT)).toBeUndefined();
  expect(moveTo(record({ format: 2 }), PROMPT)).toBeUndefined();
  expect(moveTo(record({ removed: ["powershell"] }), PROMPT)).toBeUndefined();
});

test("while thinking is bound to the tools they stay away, and they come back when it no longer is", () => {
  const { state, handlers, moveTo } = narrowed();
  state.areFixed = true;
  expect(moveTo(record(), PROMPT)).toBeUndefined();
  expect(state.warnings).toEqual([expect.stringContaining("/jev mend")]);
  state.areFixed = false;
  expect(handlers["input.received"]()).toMatchObject({ type: "restore-tools" });
});
