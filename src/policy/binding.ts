// New models bind their reasoning to the system prompt, the tools and all earlier messages.

/** What a provider does with a request in which any of those has changed: it refuses it, or drops the later reasoning. */
export type Binding = "refuses" | "drops";

/** What Pi knows of a model. Only `id` is known of one in a recorded session. */
export interface ModelFacts {
  id: string;
  name?: string;
  /** Pi asks the provider to drop reasoning that no longer fits. */
  dropsStaleThinking?: boolean;
}

/** The type of the session entry after which no earlier reasoning is sent. */
export const MENDED: string = "jev-mended";

/** Each family, with the first version that binds. A date, which has more digits, is no minor version. */
const FAMILIES: readonly { pattern: RegExp; from: number; binding: Binding }[] = [
  { pattern: /(?:fable|mythos)[-. ](?:(\d+)(?:[-.](\d)(?!\d))?|latest)/, from: 5.1, binding: "refuses" },
  { pattern: /(?:opus|sonnet|haiku)[-. ](?:(\d\d?)(?!\d)(?:[-.](\d)(?!\d))?|latest)/, from: 5.5, binding: "refuses" },
  { pattern: /gpt[- ](?:(\d+)(?:\.(\d))?|[a-z]+[- ]latest)/, from: 6.2, binding: "drops" },
];

function familyBinding(name: string): Binding | undefined {
  return FAMILIES.find(({ pattern, from }) => {
    const [found, major, minor = "0"] = pattern.exec(name.toLowerCase()) ?? [];
    // An alias with no version stands for the newest, except in the old form `claude-3-5-haiku-latest`.
    return found && (major ? Number(`${major}.${minor}`) >= from : !/claude-\d/.test(name));
  })?.binding;
}

/** Undefined for a model whose history may be edited freely. */
export function bindingOfModel({ id, name = "", dropsStaleThinking }: ModelFacts): Binding | undefined {
  return dropsStaleThinking ? "drops" : (familyBinding(id) ?? familyBinding(name));
}

/** Whether Pi asks Bedrock to drop stale reasoning, given that the model thinks. It does so for the models that it lists. */
export function dropsOnBedrock({ id, name = "" }: ModelFacts, region = ""): boolean {
  const isGovCloud = /^us-gov-/i.test(region) || /^(us-gov\.|arn:aws-us-gov:)/i.test(id);
  const isListed = /(opus|sonnet|haiku|fable)[-\s_.:]+5/i.test(`${id} ${name}`);
  return !isGovCloud && isListed && bindingOfModel({ id, name }) !== undefined;
}

/**
 * Whether a model's reasoning in the context stands in the way of a change. Pi sends reasoning only to the model that
 * wrote it, so under another one there is none to drop. A refusal would meet the user on the way back.
 */
export function isAtStake(binding: Binding, model: string, upcoming: string | undefined): boolean {
  return binding === "refuses" || model === (upcoming ?? model);
}
