// What models send: a classifier's reply, a call's arguments as they stream in, and the words of a search.
import * as fc from "fast-check";
import * as v from "valibot";
import { expect, test } from "vitest";
import { StreamedCalls } from "../../pi/streamed-calls.ts";
import { readJsonReply } from "../../src/classifier/json-prompt.ts";
import { AnswerSchema, type Questions } from "../../src/events/answers.ts";
import { shortlist } from "../../src/tools/shortlist.ts";
import { sheetOf, whole } from "../../src/tools/windows.ts";
import { damaged, damagedJson, runs } from "./damage.ts";

const QUESTIONS: Questions = {
  harm: { type: "noul", instructions: "Does it harm?" },
  kind: { type: "choice", instructions: "Which?", criteria: { read: "It reads", write: "It writes" } },
  reach: { type: "score", instructions: "How far?", criteria: ["here", "shared", "everywhere"] },
};
const REPLY = { harm: 0.2, kind: { read: 0.7, write: 0.3 }, reach: { 0: 0.5, 1: 0.25, 2: 0.25 } };
const FENCED = `\`\`\`json\n${JSON.stringify(REPLY)}\n\`\`\`\nThat is my view.`;

/** A reader that is not linear would not get through one of these before the test is given up. */
const LONG = ["{", "}", "} ", "{}", " ", "```", "A", "Aa", '"', "\\"].map((unit) => unit.repeat(300_000));

const windowOf = (text: string, at: number) => whole(sheetOf({ path: `${at}.ts`, absolute: `/${at}.ts`, text }));

test("a chat model's reply gives a valid answer to every question, or a failure", async () => {
  expect(readJsonReply(FENCED, QUESTIONS)).toHaveProperty("answers.kind.choice", "read");
  await fc.assert(
    fc.property(fc.oneof(damagedJson(REPLY), damaged(FENCED)), (text) => {
      const read = readJsonReply(text, QUESTIONS);
      if ("cause" in read) return ["refused", "malformed"].includes(read.cause);
      const isSound = ([id, { type }]) => v.is(AnswerSchema, read.answers[id]) && read.answers[id].type === type;
      return Object.entries(QUESTIONS).every(isSound);
    }),
    runs(300),
  );
  for (const text of LONG)
    for (const start of ["{", "```"]) expect(readJsonReply(`${start}${text}{`, QUESTIONS)).toHaveProperty("cause");
});

test("a call's arguments are the same wherever the stream cuts them", async () => {
  const partial = { content: [{ type: "toolCall", id: "c1", name: "bash" }] };
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.integer({ min: 1, max: 9 }), (input, size) => {
      const text = JSON.stringify(input);
      const calls = new StreamedCalls();
      for (let at = 0; at < text.length; at += size) {
        expect(calls.whole).toEqual([]);
        calls.take({ type: "toolcall_delta", contentIndex: 0, partial, delta: text.slice(at, at + size) } as never);
      }
      expect(calls.whole.map((call) => JSON.stringify(call.input))).toEqual([JSON.stringify(JSON.parse(text))]);
    }),
    runs(100),
  );
});

test("a shortlist loses no window, whatever the goal and the files hold", async () => {
  const words = fc.oneof(damaged("parseHTTPHeader __proto__ constructor größe 名前"), fc.string({ unit: "binary" }));
  await fc.assert(
    fc.asyncProperty(words, fc.array(words, { minLength: 3, maxLength: 6 }), async (goal, texts) => {
      const windows = texts.map((text, at) => windowOf(`${text}\n`, at));
      const { chosen, unrated } = await shortlist(goal, windows, 2);
      expect([chosen.length, new Set([...chosen, ...unrated]).size]).toEqual([2, windows.length]);
    }),
    runs(50),
  );
  const { chosen } = await shortlist("header", [...LONG, "parseHeader"].map(windowOf), 1);
  expect(chosen[0].sheet.text).toBe("parseHeader");
});
