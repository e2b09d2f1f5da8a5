// What Pi puts into the system prompt from files, such as AGENTS.md.
import type { BeforeAgentStartEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { BROKEN_ASIDE } from "../../src/modules/asides.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { modeOf } from "../../src/policy/config.ts";
import { PLACEHOLDER } from "../../src/workers/redact/placeholders.ts";
import { sentSoFar } from "../binding.ts";
import type { Guard } from "../extension.ts";

type Options = BeforeAgentStartEvent["systemPromptOptions"];

/** A text of the system prompt, and how to put another in its place. */
interface Instruction {
  text: string;
  file?: string;
  set(text: string): void;
}

function instructionsIn(options: Options): Instruction[] {
  const ofFiles = options.contextFiles.map((each) => ({
    text: each.content,
    file: each.path,
    set: (content: string) => void Object.assign(each, { content }),
  }));
  const others = (["customPrompt", "appendSystemPrompt"] as const).map((key) => ({
    text: options[key] ?? "",
    set: (text: string) => void Object.assign(options, { [key]: text }),
  }));
  return [...ofFiles, ...others].filter(({ text }) => text !== "");
}

/** The stretch of an earlier prompt that is this text with masks in it. Masks never change the number of lines. */
function asSent(text: string, prompt: string): string | undefined {
  const [lines, sent] = [text.split("\n"), prompt.split("\n")];
  const agrees = (line: string, at: number): boolean => {
    const [start = "", ...rest] = sent[at]?.split(PLACEHOLDER) ?? ["\n"];
    return rest.length === 0 ? line === start : line.startsWith(start) && line.endsWith(rest.at(-1) ?? "");
  };
  const from = sent.findIndex((_, at) => lines.every((line, offset) => agrees(line, at + offset)));
  return from < 0 ? undefined : sent.slice(from, from + lines.length).join("\n");
}

async function maskInstructions(options: Options, { messages }: Runtime, ctx: ExtensionContext): Promise<undefined> {
  const texts = instructionsIn(options);
  if (texts.length === 0) return;
  const { isFixed, sections } = sentSoFar(ctx, "prompt");
  for (const { text, file, set } of texts) {
    // A model that has bound its reasoning to the prompt refuses one that reads differently.
    const sent = isFixed ? asSent(text, Object.values(sections).join("\n")) : undefined;
    if (sent !== undefined) set(sent);
    else if (messages.isLive) set(await messages.forSystemPrompt(text, file));
  }
}

export const instructions: Guard<BeforeAgentStartEvent, never> = {
  step: ({ systemPromptOptions }, { runtime }, ctx) => maskInstructions(systemPromptOptions, runtime, ctx),
  fallback(config, { systemPromptOptions }) {
    if (modeOf(config, "shield") !== "live") return;
    for (const { set } of instructionsIn(systemPromptOptions)) set(BROKEN_ASIDE);
  },
};
