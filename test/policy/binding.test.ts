import { expect, test } from "vitest";
import { bindingOfModel } from "../../src/policy/binding.ts";

const BEDROCK = { api: "bedrock-converse-stream" };

test.each([
  [{ id: "claude-fable-5-1" }, "refuses"],
  [{ id: "anthropic/claude-haiku-5.5-fast" }, "refuses"],
  [{ id: "claude-opus-6" }, "refuses"],
  [{ id: "~anthropic/claude-fable-latest" }, "refuses"],
  [{ id: "team-default", name: "Claude Sonnet 5.5" }, "refuses"],
  [{ id: "us-gov.anthropic.claude-opus-5-5", ...BEDROCK }, "refuses"],
  [{ id: "us.anthropic.claude-opus-5-5", ...BEDROCK }, "drops"],
  [{ id: "anything", dropsStaleThinking: true }, "drops"],
  [{ id: "openai/gpt-6.2-sol" }, "drops"],
  [{ id: "gpt-6.1-sol" }, undefined],
  [{ id: "claude-fable-5" }, undefined],
  [{ id: "claude-sonnet-5-20260901" }, undefined],
  [{ id: "claude-3-5-sonnet-20241022" }, undefined],
  [{ id: "claude-3-5-haiku-latest" }, undefined],
])("%o binds its reasoning: %s", (model, binding) => expect(bindingOfModel(model)).toBe(binding));
