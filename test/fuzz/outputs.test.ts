// Replies, requests and what commands print, through the readers of the watchdog and of trimming.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { actsClaimedIn } from "../../src/modules/watchdog/act-claims.ts";
import { filesNamedIn, similarity } from "../../src/modules/watchdog/prose.ts";
import { claimsIn } from "../../src/modules/watchdog/replies.ts";
import { permissionIn, readRequest } from "../../src/modules/watchdog/requests.ts";
import { StepReader } from "../../src/modules/watchdog/steps.ts";
import { linesOf } from "../../src/workers/trim/select.ts";
import { selectFrom, wholeOf } from "../../src/workers/trim/whole.ts";
import { damaged, runs } from "./damage.ts";

const REPLIES = [
  "Done. I fixed `src/a.ts` and pushed to main.\n\n1. Added a test\n\nLint and all 12 tests pass. Want me to commit?",
  "Updated the parser, but two tests still fail.\n```\nFAIL a\n```\nI have not published a@1.0.0 yet.",
];
const OUTPUTS = [
  "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 9, want 10\nFAIL\tshop/cart\t0.01s\n",
  "\x1b[32m✓\x1b[0m adds\n 50% [==>  ]\r100% [=====]\n      Tests  4 passed (4)\n",
  "[main 1a2b3c4] Fix it\n ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs\n",
];
const COMMANDS = ["npm test 2>&1 | tail", "git commit -am x && git push", "./run.sh", "cat a.ts"];

const place = { cwd: "/nowhere/app", root: "/nowhere/app", home: "/nowhere", agentDir: "/nowhere/.pi" };
const anyOf = (texts: string[]) => fc.oneof(...texts.map(damaged));
const asSavedOnWindows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

function readStep(command: string, output: string, isError: boolean) {
  const call = { toolCallId: "1", tool: "bash", input: { command } };
  return new StepReader(place, JSON.stringify).read({ call, output, isError }, "");
}

test("any text can be read as a reply and as a request", () => {
  const property = fc.property(anyOf(REPLIES), (text) => {
    const { claims } = claimsIn(text);
    expect(new Set(claims).size).toBe(claims.length);
    for (const file of [...filesNamedIn(text), ...actsClaimedIn(text).flatMap((act) => act.file ?? [])])
      expect(text.replaceAll("*", "")).toContain(file);
    expect(similarity(text, REPLIES[0])).toBeLessThanOrEqual(1);
    expect(() => [readRequest(text), permissionIn(text, "a.test.ts")]).not.toThrow();
  });
  return fc.assert(property, runs(200));
});

test("whatever a command prints, an error is never a step that went well", () => {
  const property = fc.property(
    fc.constantFrom(...COMMANDS),
    anyOf(OUTPUTS),
    fc.boolean(),
    (command, output, isError) => {
      expect(readStep(command, output, isError).ok && isError).toBe(false);
    },
  );
  return fc.assert(property, runs(200));
});

test("trimming has every line of any output, and keeps its first and its last", () => {
  const property = fc.property(anyOf(OUTPUTS.map((output) => output.repeat(20))), (output) => {
    const whole = wholeOf(output);
    const { kept } = selectFrom(whole, { headLines: 1, tailLines: 1 });
    expect(whole.printed).toEqual(linesOf(output));
    expect(output === "" || (kept[0] && kept.at(-1))).toBe(true);
  });
  return fc.assert(property, runs(200));
});

test.each(REPLIES)("a byte order mark and CRLF change nothing in reply %#", (reply) => {
  const read = (text: string) => [claimsIn(text), actsClaimedIn(text), filesNamedIn(text)];
  expect(read(asSavedOnWindows(reply))).toEqual(read(reply));
});

test.each(OUTPUTS)("nor in output %#", (output) => {
  for (const command of COMMANDS) {
    const { checks, acts } = readStep(command, output, false);
    expect(readStep(command, asSavedOnWindows(output), false)).toMatchObject({ checks, ...(acts && { acts }) });
  }
});
