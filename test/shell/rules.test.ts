import { describe, expect, test } from "vitest";
import { PACKS, RULES } from "../../src/shell/rules/index.ts";
import { isFlagged, judge as judgeIn, PLACE } from "./judge.ts";

test("no two rules share an id", () => {
  expect(RULES.size).toBe(PACKS.flatMap(({ rules }) => rules).length);
});

describe.each([...RULES.values()])("$id", ({ id, blocks, hits, misses, alternative, given }) => {
  const judge = (command: string, policy = {}) => judgeIn(command, policy, PLACE, given);

  test("fires on its examples", () => {
    expect(hits.length).toBeGreaterThan(0);
    for (const command of hits)
      expect(judge(command), command).toMatchObject({ rule: id, outcome: blocks ? "block" : "confirm" });
  });

  test("spares its look-alikes and its own advice", () => {
    expect(misses.length).toBeGreaterThan(0);
    expect([...misses, ...(alternative ? [alternative] : [])].filter((command) => isFlagged(judge(command)))).toEqual(
      [],
    );
  });

  test("once switched off, neither fires nor allows", () => {
    for (const command of hits) {
      const { rule, outcome } = judge(command, { disabledRules: [id] });
      expect(rule, command).not.toBe(id);
      expect(outcome, command).not.toBe("allow");
    }
  });
});
