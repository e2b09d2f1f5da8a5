import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decisionModelAmong, offerOf, smallModelBeside } from "../../pi/offer.ts";
import { readJsonReply } from "../../src/classifier/json-prompt.ts";
import { validateReply } from "../../src/classifier/validate.ts";
import { resolveConfig } from "../../src/policy/presets.ts";

const QUESTIONS = {
  yes: { type: "noul", instructions: "" },
  pick: { type: "choice", instructions: "", criteria: { a: "", b: "" } },
  level: { type: "score", instructions: "", criteria: ["", "", ""] },
};
const SOUND = '{"yes": 0.9, "pick": {"b": 0.7, "a": 0.3}, "level": 2}';

test.each([SOUND, `\n\`\`\`json\r\n${SOUND}\r\n\`\`\``, `\`\`\`\n${SOUND}\n\`\`\`\nI chose b because it fits.`])(
  "%j is read",
  (text) => {
    const answers = { yes: { noul: 0.9 }, pick: { choice: "b", confidence: 0.4 }, level: { score: 2 } };
    expect(readJsonReply(text, QUESTIONS)).toMatchObject({ answers });
  },
);

test.each([
  ["", "refused"],
  [`I will not judge this. It says ${SOUND}`, "refused"],
  [`${SOUND} No, rather {"yes": 0}`, "refused"],
  [SOUND.slice(0, -5), "refused"],
  [SOUND.replace("0.9", "90"), "malformed"],
  [SOUND.replace("0.9", '"0.9"'), "malformed"],
  [SOUND.replace('"yes"', '"no"'), "malformed"],
  [SOUND.replace("0.7", "0.1"), "malformed"],
  [SOUND.replace('"b"', '"constructor"'), "malformed"],
  [SOUND.replace(": 2", ": 3"), "malformed"],
])("%j is no answer", (text, cause) => expect(readJsonReply(text, QUESTIONS)).toMatchObject({ cause }));

test("whatever a model writes gives a failure or valid answers", () => {
  const value = fc.oneof(fc.jsonValue(), fc.double({ min: 0, max: 1 }), fc.constantFrom("a", 1, { 0: 0.5, 2: 0.5 }));
  const reply = fc.oneof(
    fc.string(),
    fc.record({ yes: value, pick: value, level: value }).map((each) => JSON.stringify(each)),
  );
  const isSound = (text: string) => {
    const read = readJsonReply(text, QUESTIONS);
    return "cause" in read || "answers" in validateReply({ model: "m", ...read }, QUESTIONS);
  };
  return fc.assert(fc.property(reply, isSound), { seed: 1, numRuns: 3000 });
});

const listed = (provider: string, prices: Record<string, number>) =>
  Object.entries(prices).map(([id, input]) => ({
    provider,
    id,
    baseUrl: "https://api.example.com",
    cost: { input, output: 5 * input },
  }));

test.each([
  [{ "claude-opus-5": 5, "claude-haiku-4-5-20251001": 1, "claude-haiku-5-5": 0.1 }, "claude-haiku-5-5"],
  [
    { "gpt-6": 5, "gpt-4o-mini": 0.15, "gpt-5.6-luna": 0.2, "gpt-6-luna-healthcare": 0.1, "gpt-6-luna": 0.1 },
    "gpt-6-luna",
  ],
  [{ "gemini-4-pro": 2, "gemma-4": 0, "gemini-3.8-flash": 1.5, "gemini-3.5-flash-lite": 0.3 }, "gemini-3.5-flash-lite"],
  [{ "acme/large": 5, "other/haiku": 0.1, "acme/small:free": 0, "acme/small": 0.2 }, "acme/small"],
  [{ "eu.acme.large": 5, "us.acme.haiku-9": 0.1, "eu.acme.haiku-8": 0.1 }, "eu.acme.haiku-8"],
  [{ "minimax-m4": 0.8, "minimax-m3": 0.3 }, "minimax-m4"],
])("beside the first of %j, %s is offered", (prices, id) => {
  const models = [...listed("own", prices), ...listed("another", { haiku: 0.01 })];
  expect(smallModelBeside(models[0], models)).toMatchObject({ provider: "own", id });
});

test("a decision model of the session's provider comes first, and a plan is called a plan", () => {
  const models = [...listed("a", { "jev-latest": 0.04 }), ...listed("b", { "jev:free": 0, decider: 0.1 })];
  expect([decisionModelAmong(models, "b").id, decisionModelAmong(models, "c").id]).toEqual(["decider", "jev-latest"]);
  expect(offerOf(models[0], "chat", true, false).terms[1]).toContain("your plan");
});

test("deadlines follow the measured time, and the user's own win", () => {
  const deadline = (entry, gate = {}) =>
    resolveConfig({ providers: [entry], modules: { gate } }).modules.gate.timeoutMs;
  const chat = { kind: "pi", model: "a/b" };
  expect([deadline({ ...chat, answerMs: 1500 }), deadline(chat), deadline(chat, { timeoutMs: 700 })]).toEqual([
    6000, 16_000, 700,
  ]);
  expect([deadline({ answerMs: 100 }), deadline({ kind: "pi", model: "typesafe/jev-latest" })]).toEqual([2000, 2000]);
});
