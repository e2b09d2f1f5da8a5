import { expect, test } from "vitest";
import { bindingOfModel, dropsOnBedrock } from "../../src/policy/binding.ts";

test.each([
  [{ id: "claude-fable-5-1" }, "refuses"],
  [{ id: "anthropic/claude-haiku-5.5-fast" }, "refuses"],
  [{ id: "claude-opus-6" }, "refuses"],
  [{ id: "~anthropic/claude-fable-latest" }, "refuses"],
  [{ id: "team-default", name: "Claude Sonnet 5.5" }, "refuses"],
  [{ id: "~openai/gpt-sol-latest" }, "drops"],
  [{ id: "anything", dropsStaleThinking: true }, "drops"],
  [{ id: "openai/gpt-6.2-sol" }, "drops"],
  [{ id: "gpt-6.1-sol" }, undefined],
  [{ id: "claude-fable-5" }, undefined],
  [{ id: "claude-sonnet-5-20260901" }, undefined],
  [{ id: "claude-3-5-sonnet-20241022" }, undefined],
  [{ id: "claude-3-5-haiku-latest" }, undefined],
])("%o binds its reasoning: %s", (model, binding) => expect(bindingOfModel(model)).toBe(binding));

test.each([
  ["us.anthropic.claude-opus-5-5", "us-east-1", true],
  ["anthropic.claude-opus-5-5", "us-gov-west-1", false],
  ["us-gov.anthropic.claude-opus-5-5", undefined, false],
  ["arn:aws-us-gov:bedrock:x/anthropic.claude-opus-5-5", undefined, false],
  ["us.anthropic.claude-mythos-5-1", "us-east-1", false],
])("for %s in %s, Pi asks Bedrock to drop stale reasoning: %s", (id, region, isAsked) =>
  expect(dropsOnBedrock({ id }, region)).toBe(isAsked),
);
