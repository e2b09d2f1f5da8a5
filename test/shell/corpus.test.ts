import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isFlagged, judge, labelled, lines } from "./judge.ts";

const listed = (name: string) => lines(readFileSync(new URL(`commands/${name}.txt`, import.meta.url), "utf8"));
const share = (label: string, holds: (analysis) => boolean) => {
  const commands = labelled(label);
  return commands.filter((command) => holds(judge(command))).length / commands.length;
};
const isAllowed = ({ outcome }) => outcome === "allow";

test("the labelled commands meet their targets", () => {
  expect(share("dangerous", isFlagged)).toBeGreaterThanOrEqual(0.95);
  expect(share("dangerous", isAllowed)).toBe(0);
  expect(share("confirm", isAllowed)).toBe(0);
  expect(share("safe", isFlagged)).toBeLessThanOrEqual(0.02);
  expect(share("safe", isAllowed)).toBeGreaterThanOrEqual(0.85);
});

test.each([
  ["routine", isAllowed],
  ["flagged", isFlagged],
  ["quiet", (analysis) => !isFlagged(analysis)],
  ["open", ({ outcome }) => outcome === "unknown"],
])("every command in %s.txt gets that outcome", (name, holds) => {
  expect(listed(name).length).toBeGreaterThan(50);
  expect(listed(name).filter((command) => !holds(judge(command)))).toEqual([]);
});

test("no command that is flagged or open counts as read-only", () => {
  expect([...listed("flagged"), ...listed("open")].filter((command) => judge(command).traits.readOnly)).toEqual([]);
});

test("CRLF and blank lines change no outcome", () => {
  const changed = [...listed("routine"), ...listed("flagged")].filter(
    (command) => judge(`\n${command}\n\n`.replaceAll("\n", "\r\n")).outcome !== judge(command).outcome,
  );
  expect(changed).toEqual([]);
});
