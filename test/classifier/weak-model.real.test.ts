// A real model that is too weak for the job, in a real Ollama, as a provider of Pi's.
import { expect, test } from "vitest";
import { downloaded, installed } from "../../scripts/servers.ts";
import { addModel } from "../support/chat-stand-in.ts";
import { freeAddress, launch } from "../support/model-servers.ts";
import { run } from "../support/processes.ts";
import { bash, world } from "../support/world.ts";

const FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "model.safetensors",
];

test("SmolLM2-135M-Instruct fails the exam, and the gate stays as it was", { timeout: 1_800_000 }, async () => {
  const [ollama, weights] = [installed("ollama"), downloaded("HuggingFaceTB/SmolLM2-135M-Instruct", FILES)];
  const w = await world({ config: { preset: "guard" }, files: { Modelfile: `FROM ${weights}\n` } });
  const url = await freeAddress();
  const env = { ...w.env, OLLAMA_HOST: url.host, OLLAMA_NO_CLOUD: "1" };
  await launch(ollama, ["serve"], env, url);
  const created = await run(ollama, ["create", "smol"], { cwd: w.cwd, env });
  expect(created.code, created.stderr).toBe(0);
  const compat = { supportsDeveloperRole: false, maxTokensField: "max_tokens" };
  addModel(w, "ollama/smol", "openai-completions", url.origin, { contextWindow: 4096, compat });

  const pi = w.pi();
  const work = () => pi.ask("Look around.", bash("frobnicate --list"), bash("ls"));
  await work();
  const before = w.verdicts("gate");
  const said = await pi.command("/jev setup add pi --model ollama/smol");
  expect(said).toMatch(/gate +failed.*shield +failed.*used for nothing/s);
  // It was reached, and it is its replies that failed.
  expect(w.steps().filter(({ event }) => event.type === "request.ended" && event.usage.outputTokens > 0)).not.toEqual(
    [],
  );
  await work();
  expect([w.verdicts("gate"), pi.dialogs]).toEqual([[...before, ...before], []]);
});
