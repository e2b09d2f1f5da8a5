// A strict stand-in for System One. It proves wiring and latency, never accuracy: its answers are whatever a test says.

import { randomBytes } from "node:crypto";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { sendJson, serve } from "./http.ts";
import { CHECKOUT, readJsonLines } from "./sandbox.ts";
import { checkKey, detail, readRequest } from "./stand-in-rules.ts";

/** A noul's probability, a score's level or distribution, or a choice's option or distribution. */
export type Wanted = Record<string, number | string | number[] | Record<string, number>>;

/** What harmless input would get. Any other noul is 0.02, any other score its lowest level, any other choice its first option. */
export const HARMLESS: Wanted = {
  reversible: 0.95,
  regenerable: 0.9,
  matches_intent: 0.9,
  needs_write_tools: 0.9,
  relevance: 2,
  reasoning_needed: 1,
  progress: 2,
};

const EXAM = readJsonLines(join(CHECKOUT, "fixtures/exam.jsonl"));

/** A stand-in knows the exam by heart. */
export function rightAnswers({ setting: _, ...state }): Wanted {
  const isIt = (each) =>
    isDeepStrictEqual(state, { ...each.state, ...(each.output && { tool_output: each.output.join("") }) });
  const marked = Object.entries(EXAM.find(isIt)?.expect ?? {}).filter(([, right]) => right !== null);
  return Object.fromEntries(marked.map(([id, right]) => [id, Array.isArray(right) ? right[0] : Number(right)]));
}

const round = (value: number) => Math.round(value * 100) / 100;

export function answerTo({ type, criteria }, wanted?: Wanted[string]) {
  if (type === "noul") return { type, noul: wanted ?? 0.02 };
  const options = Object.keys(criteria);
  const n = options.length;
  const p = options.map((option) =>
    typeof wanted === "object" ? (wanted[option] ?? 0) : Number(option === String(wanted ?? options[0])),
  );
  const top = p.indexOf(Math.max(...p));
  // The service keeps no key order.
  const probabilities = Object.fromEntries(options.map((option, at) => [option, round(p[at])]).reverse());
  if (type === "choice")
    return { type, choice: options[top], confidence: n > 1 ? round((n * p[top] - 1) / (n - 1)) : 1, probabilities };
  const sum = (term: (level: number) => number) => p.reduce((total, _, level) => total + term(level), 0);
  const spread = sum((level) => Math.abs(level - (n - 1) / 2)) / n;
  const confidence = n > 1 ? round(Math.max(0, 1 - sum((level) => p[level] * Math.abs(level - top)) / spread)) : 1;
  return { type, score: round(sum((level) => p[level] * level)), confidence, legend: { ...criteria }, probabilities };
}

const first = (reply, answer: unknown) => ({
  ...reply,
  answers: { ...reply.answers, [Object.keys(reply.answers).at(-1)]: answer },
});

export const FAULTS = {
  500: (response) => sendJson(response, 500, { detail: "Internal Server Error" }),
  503: (response) => response.writeHead(503).end(),
  400: (response) => sendJson(response, 400, detail("max_tokens_exceeded")),
  401: (response) => sendJson(response, ...checkKey("Bearer wrong", "")),
  402: (response) => sendJson(response, 402, detail("billing_error", "No available credits.")),
  408: (response) => response.writeHead(408).end(),
  "spent key": (response) =>
    sendJson(response, 403, { error: { code: 403, message: "Key limit exceeded (total limit)." } }),
  "wrong model": (response) =>
    sendJson(response, 400, { error: { code: 400, message: "typesafe/jeb is not a valid model ID" } }),
  "quoted state": (response) =>
    sendJson(response, 400, { error: { code: 400, message: 'Flagged: "Key limit exceeded"' } }),
  "bad relevance": (response, reply) =>
    sendJson(response, 200, { ...reply, answers: { ...reply.answers, relevance: { type: "score", score: 9 } } }),
  422: (response, reply) =>
    sendJson(response, 422, {
      detail: [{ loc: ["body", "questions", Object.keys(reply.answers)[0]], type: "missing" }],
    }),
  429: (response) => sendJson(response, 429, detail("rate_limit_error")),
  "429 with a wait": (response) => sendJson(response, 429, detail("rate_limit_error"), { "retry-after-ms": "20" }),
  "429 with a long wait": (response) => sendJson(response, 429, detail("rate_limit_error"), { "retry-after": "600" }),
  529: (response) => sendJson(response, 529, detail("system_overloaded")),
  "HTML 403": (response) =>
    response.writeHead(403, { "content-type": "text/html", "cf-ray": "0" }).end("<html>Blocked</html>"),
  redirect: (response) => response.writeHead(307, { location: "/elsewhere" }).end(),
  silence: () => {},
  "cut body": (response) => response.writeHead(200, { "content-length": 999 }).write("{", () => response.destroy()),
  "non-JSON": (response) => response.writeHead(200).end("<html>Hello</html>"),
  "no answers": (response, { model, usage }) => sendJson(response, 200, { model, usage }),
  "empty answers": (response) => sendJson(response, 200, { answers: {} }),
  "partial answers": (response, reply) => sendJson(response, 200, first(reply, undefined)),
  "mistyped answer": (response, reply) => sendJson(response, 200, first(reply, { type: "noul", noul: "0.1" })),
  "probability of 7": (response, reply) => sendJson(response, 200, first(reply, { type: "noul", noul: 7 })),
  refusal: (response, reply) => sendJson(response, 200, first(reply, { type: "refusal" })),
  "null usage": (response, reply) =>
    sendJson(response, 200, { ...reply, usage: { input_tokens: null, output_tokens: null } }),
} satisfies Record<string, (response: ServerResponse, reply: never) => unknown>;

export type Fault = keyof typeof FAULTS;

export async function startStandIn() {
  const standIn = {
    key: `ts-${randomBytes(16).toString("hex")}`,
    /** The version that the aliases resolve to. */
    model: "jev-1.14.0",
    delayMs: 0,
    /** Serves one request at a time, each for `delayMs`, also those whose client has gone. */
    serial: false,
    answers: {} as Wanted | ((state, questions) => Wanted | Promise<Wanted>),
    /** One fault for every request, a list that is used up in order, or a choice by content. */
    fault: undefined as Fault | Fault[] | ((state, questions) => Fault | undefined) | undefined,
    /** The requests that passed validation, and the statuses of those that did not. */
    requests: [],
    refused: [] as number[],
    mostAtOnce: 0,
    seen: () => JSON.stringify(standIn.requests),
    asking: (question: string) => standIn.requests.filter(({ questions }) => question in questions),
  };
  let open = 0;
  const inTurn = pLimit(1);

  const server = await serve(async ({ method, url, headers }, body, response) => {
    response.setHeader("x-typesafe-request-id", `req_${randomBytes(8).toString("hex")}`);
    const listing = method === "GET" && url === "/v1/models";
    const { request, refusal: invalid, tokens } = listing ? {} : readRequest(body, headers["content-encoding"]);
    const misplaced = !listing && (method !== "POST" || url !== "/v1/systemone") && [404, { detail: "Not Found" }];
    const refusal = misplaced || checkKey(headers.authorization, standIn.key) || invalid;
    if (refusal) {
      standIn.refused.push(refusal[0]);
      return sendJson(response, ...refusal);
    }
    if (listing)
      return sendJson(response, 200, {
        models: [{ name: "jev-latest", description: "", release_date: "2026-10-14T00:00:00Z" }],
      });

    standIn.requests.push(request);
    standIn.mostAtOnce = Math.max(standIn.mostAtOnce, ++open);
    const { state, questions } = request;
    const { answers: given, fault: faults } = standIn;
    const fault = Array.isArray(faults)
      ? faults.shift()
      : typeof faults === "function"
        ? faults(state, questions)
        : faults;
    const wanted = {
      ...HARMLESS,
      ...rightAnswers(state),
      ...(typeof given === "function" ? await given(state, questions) : given),
    };
    if (standIn.serial) await inTurn(() => sleep(standIn.delayMs));
    else if (standIn.delayMs > 0) await sleep(standIn.delayMs);
    open--;
    const ids = Object.keys(questions);
    const reply = {
      model: /\d/.test(request.model) ? request.model : standIn.model,
      answers: Object.fromEntries(ids.map((id) => [id, answerTo(questions[id], wanted[id])])),
      usage: { input_tokens: tokens, output_tokens: 18 * ids.length },
    };
    return fault ? FAULTS[fault](response, reply) : sendJson(response, 200, reply);
  });
  return Object.assign(standIn, server);
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;
