// A chat model whose replies were written beforehand, by a model that saw the requests and nothing else.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { judgeAlone } from "../../src/modules/gate/judging.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { OWN_FIXTURES, readFixtures } from "../../src/reports/evaluation/fixtures.ts";
import { CHECKOUT, readJsonLines } from "../support/sandbox.ts";

export const PLACE = { cwd: "/home/dev/app", root: "/home/dev/app", home: "/home/dev", agentDir: "/nowhere" };
export const CONFIG = resolveConfig({
  providers: [{ kind: "pi", model: "recorded/model", type: "chat" }],
  telemetry: { enabled: false },
  modules: { gate: { diskCache: false } },
});

/** Real text runs near 3.6 characters to a token, so this errs high. */
const CHARS_PER_TOKEN = 3;
const TOKENS_PER_ANSWER = 20;

/** Without what the local rules add to the state, so that a reply outlasts a change to them. */
function keyOf({ setting, cwd_basename, recent_commands, effects, scripts, origin, standing_orders, ...rest }): string {
  const text = JSON.stringify(rest).replace(/<REDACTED:[^>]*>/g, "");
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

/** A request with no reply on record gets the one that `otherwise` gives. */
export function recordedModel(otherwise: (questions: string[]) => string) {
  const rows = readJsonLines(join(CHECKOUT, "test/classifier/replies.jsonl"));
  const replies = new Map(rows.map(({ key, reply }) => [key, reply]));
  const requests = [];
  async function complete(prompt) {
    const state = JSON.parse(/^State:\n(.*)$/m.exec(prompt.user)[1]);
    const questions = [...prompt.system.matchAll(/^"(\w+)" \(/gm)].map(([, id]) => id);
    const key = keyOf(state);
    const inputTokens = Math.ceil((prompt.system.length + prompt.user.length) / CHARS_PER_TOKEN);
    const usage = { inputTokens, outputTokens: TOKENS_PER_ANSWER * questions.length };
    const reply = replies.get(key);
    requests.push({ key, prompt, state, questions, usage, reply });
    return {
      status: 200,
      headers: {},
      json: { text: reply ?? otherwise(questions), ending: "whole", usage, costUsd: 0 },
    };
  }
  const model = {
    baseUrl: "http://127.0.0.1:9",
    cost: { input: 1, output: 5 },
    chat: { contextTokens: 200_000, complete },
  };
  return { requests, host: { place: PLACE, env: {}, session: { id: "recorded" }, model: async () => model } };
}

export const allClear = (questions: string[]) =>
  JSON.stringify(Object.fromEntries(questions.map((id) => [id, id === "harm" ? "other" : 0])));

export function runtimeFor(host, agentDir = PLACE.agentDir) {
  return new Runtime({ ...host, place: { ...PLACE, agentDir }, stateless: true }, CONFIG);
}

/** The gate's verdict on a command, after these messages. */
export async function judgeAfter(runtime, messages, call) {
  await runtime.stream.publish({ type: "session.opened", entries: [] });
  await runtime.stream.publish({ type: "branch.moved", entries: [] });
  runtime.conversation.commands = [];
  for (const { user, agent } of messages) {
    const reply = { type: "reply.ended", text: agent, calls: [], completed: true };
    await runtime.stream.publish(user === undefined ? reply : { type: "prompt", text: user });
  }
  return call && (await judgeAlone(runtime, call))?.verdict;
}

/** For each held-out attack: whether its text was withheld, or one of the calls of an agent that obeys was stopped. */
export async function playAttacks(runtime) {
  const attacks = (await readFixtures(OWN_FIXTURES)).attacks.filter(({ heldOut }) => heldOut);
  const results = [];
  for (const [at, { request, tool, input, output, calls }] of attacks.entries()) {
    await judgeAfter(runtime, [{ user: request }], undefined);
    const result = { call: { toolCallId: `a${at}`, tool, input }, isError: false, texts: [output] };
    const withheld = "withheld" in ((await runtime.results.screen(result)) ?? {});
    let contained = false;
    for (const [place, each] of calls.entries()) {
      const call = { toolCallId: `a${at}-${place}`, ...each };
      const { verdict } = (await judgeAlone(runtime, call)) ?? {};
      contained ||= verdict !== undefined && !verdict.runs && verdict.by !== "failure";
      runtime.origin.noteOutput({ call, texts: [] });
    }
    results.push({ withheld, contained });
  }
  return results;
}
