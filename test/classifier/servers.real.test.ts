// The model has random weights: this proves the wire formats, never an answer.
import { beforeAll, expect, test } from "vitest";
import { installed } from "../../scripts/servers.ts";
import { validateReply } from "../../src/classifier/validate.ts";
import { deadlineIn } from "../../src/runtime/deadline.ts";
import { dataPath } from "../support/data.ts";
import { freeAddress, launch } from "../support/model-servers.ts";
import { run } from "../support/processes.ts";
import { rig } from "../support/runtime.ts";

const questions = {
  yes: { type: "noul", instructions: "Is `text` about code?" },
  pick: {
    type: "choice",
    instructions: "Which letter?",
    criteria: Object.fromEntries([..."abcdefghijklmnop"].map((name) => [name, name])),
  },
  level: { type: "score", instructions: "How much?", criteria: [..."abcdefghij"] },
};

beforeAll(() => void [installed("llama-server"), installed("ollama")], 1_800_000);

async function check(start, provider: object) {
  const asking = (more: object) => {
    const { asker } = start({ providers: [{ model: "toy", ...provider, ...more }] }).runtime;
    return async (text: string, asked: object = questions) =>
      (
        await asker.ask(
          { kind: "tool", state: { text }, clips: {}, questions: asked },
          { deadline: deadlineIn(90_000) },
        )
      ).event;
  };
  const ask = asking({ minLabelMass: 0 });
  // Random weights put a label among the likeliest tokens for some prompts only. Where they do not, there must be no answer.
  for (const [id, question] of Object.entries(questions)) {
    let event = await ask("Sample 0", { [id]: question });
    for (let n = 1; n < 40 && event.type === "failed"; n++) {
      expect(event.detail).toContain("0% on the labels");
      event = await ask(`Sample ${"n".repeat(n)}`, { [id]: question });
    }
    expect(event).toMatchObject({
      type: "answered",
      model: "toy",
      costUsd: 0,
      pieces: [{ [id]: { type: question.type } }],
    });
    expect(event.usage.inputTokens).toBeGreaterThan(50);
    expect(validateReply({ model: "toy", answers: event.pieces[0] }, { [id]: question })).toHaveProperty("answers");
  }
  expect(await asking({})("Sample")).toMatchObject({
    cause: "refused",
    detail: expect.stringContaining("on the labels"),
  });
  return (await ask("A long text. ".repeat(1500))).cause;
}

test("llama-server answers all three types, and a prompt past its context is a failure", async () => {
  const { start, env } = await rig();
  const url = await freeAddress();
  const args = ["-m", dataPath("toy.gguf"), "--host", url.hostname, "--port", url.port, "--offline", "-t", "1"];
  await launch(installed("llama-server"), args, env, new URL("/health", url));
  expect(await check(start, { kind: "openai-compat", baseUrl: url.origin })).toBe("refused");
});

test("ollama answers all three types on both routes, and its silent cut is caught", async () => {
  const { start, env: base, cwd, write } = await rig();
  const url = await freeAddress();
  const env = { ...base, OLLAMA_HOST: url.host, OLLAMA_NO_CLOUD: "1" };
  await launch(installed("ollama"), ["serve"], env, url);
  write({ Modelfile: `FROM ${dataPath("toy.gguf")}\nPARAMETER num_thread 1\n` });
  expect(await run(installed("ollama"), ["create", "toy"], { cwd, env })).toMatchObject({ code: 0 });
  expect(await check(start, { kind: "ollama", baseUrl: url.origin })).toBe("refused");
  expect(await check(start, { kind: "openai-compat", baseUrl: `${url.origin}/v1` })).toBe("too-large");
}, 300_000);
