import { TypeSafeClient } from "@typesafe-ai/sdk";
import { expect, onTestFinished, test } from "vitest";
import { validateReply } from "../src/classifier/validate.ts";
import { QUESTIONS } from "../src/policy/questions.ts";
import { answerTo, startStandIn } from "./support/stand-in.ts";

async function connected(apiKey?: string) {
  const standIn = await startStandIn();
  onTestFinished(standIn.close);
  return { standIn, client: new TypeSafeClient({ apiKey: apiKey ?? standIn.key, baseURL: standIn.url }) };
}

test("the official SDK gets an answer to each of our questions, and our validator accepts them", async () => {
  const { standIn, client } = await connected();
  standIn.answers = { blast_radius: [0, 0.02, 0.98, 0], task_type: "refactor" };
  const reply = await client.systemOne({ state: { command: "ls" }, questions: QUESTIONS, model: "jev-latest" });
  expect(reply).toMatchObject({
    model: "jev-1.14.0",
    answers: { blast_radius: { score: 1.98 }, task_type: { choice: "refactor" } },
  });
  expect(Object.keys(validateReply(reply, QUESTIONS).answers)).toEqual(Object.keys(QUESTIONS));
  expect(JSON.stringify(await client.models.list())).toContain("jev-latest");
});

test("the SDK understands its errors", async () => {
  const { client } = await connected("wrong");
  await expect(client.systemOne({ state: "a", questions: { q: QUESTIONS.reversible } })).rejects.toMatchObject({
    status: 401,
  });
});

const noul = { q: { type: "noul", instructions: "Is it?" } };

test.each([
  [400, "an unknown field", { instructions: "x" }],
  [400, "an unknown model", { model: "jev" }],
  [400, "a lone surrogate", { state: "\ud83d" }],
  [400, "too many tokens", { state: "x".repeat(200_000) }],
  [400, "an empty noul", { questions: { q: { type: "noul" } } }],
  [400, "eleven levels", { questions: { q: { type: "score", criteria: Array(11).fill("x") } } }],
  [422, "levels as a map", { questions: { q: { type: "score", criteria: { 0: "x" } } } }],
  [422, "no questions", { questions: {} }],
  [422, "a null state", { state: null }],
  [200, "a sound request", {}],
])("it gives %i for %s", async (status, _, change) => {
  const { standIn } = await connected();
  const body = JSON.stringify({ model: "jev-latest", state: "a", questions: noul, ...change });
  const response = await fetch(`${standIn.url}/v1/systemone`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${standIn.key}` },
  });
  expect(response.status).toBe(status);
});

test.each([
  [[0, 0.5, 0.5], 1.5, 0.25],
  [[0.5, 0, 0.5], 1, 0],
  [[0.84, 0.16, 0], 0.16, 0.76],
])("%j has the published score and confidence", (levels, score, confidence) => {
  expect(answerTo(QUESTIONS.relevance, levels)).toMatchObject({ score, confidence });
});

test.each([
  ["a choice that was not offered", QUESTIONS.task_type, { choice: "poetry" }],
  ["a choice that is not the likeliest", QUESTIONS.task_type, { choice: "feature" }],
  ["a negative score", QUESTIONS.relevance, { score: -4 }],
  ["a score beyond its scale", QUESTIONS.relevance, { score: 3 }],
  ["a score against its distribution", QUESTIONS.relevance, { score: 2 }],
  ["a distribution that lacks a level", QUESTIONS.relevance, { probabilities: { 0: 1 } }],
  ["an answer of another type", QUESTIONS.relevance, { type: "noul", noul: 0.1 }],
])("our validator refuses %s", (_, question, change) => {
  const reply = { model: "m", answers: { q: { ...answerTo(question), ...change } } };
  expect(validateReply(reply, { q: question })).toMatchObject({ cause: "malformed" });
});
