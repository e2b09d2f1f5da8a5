// What a change of the history would cost with Pi's models: their cache, or the reasoning that they have bound to it.
import { type Api, type AssistantMessage, getCurrentSystemMessage, type Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, readStoredCredential } from "@earendil-works/pi-coding-agent";
import { type Binding, bindingOfModel, dropsOnBedrock, isAtStake } from "../src/policy/binding.ts";
import { type CacheTerms, cacheTermsOf } from "../src/policy/cost.ts";
import { isCompleted, type Message } from "./messages.ts";

/** What a change is made to. Some models take a new system prompt or new tools as a message, which changes no history. */
type Part = "prompt" | "tools" | "messages";

type Compat = Partial<Record<`supportsMidConvo${"Effort" | "SystemMessages" | "ToolChanges"}`, boolean>>;

/** A login may carry variables of its own, which go before the process's. */
function bedrockRegion(provider: string): string | undefined {
  const login = readStoredCredential(provider);
  const stored = login?.type === "api_key" ? login.env : undefined;
  return ["AWS_REGION", "AWS_DEFAULT_REGION"].map((name) => stored?.[name] || process.env[name]).find(Boolean);
}

export function bindingOf(model: Model<Api> | undefined, part: Part, thinkingLevel?: string): Binding | undefined {
  if (!model) return undefined;
  const compat = (model.compat ?? {}) as Compat;
  if (part === "prompt" && compat.supportsMidConvoSystemMessages) return undefined;
  if (part === "tools" && compat.supportsMidConvoSystemMessages && compat.supportsMidConvoToolChanges) return undefined;
  const thinks = thinkingLevel !== "off" || model.thinkingLevelMap?.off === null;
  const isAsked =
    model.api === "bedrock-converse-stream"
      ? model.reasoning && dropsOnBedrock(model, bedrockRegion(model.provider))
      : model.api === "anthropic-messages" && compat.supportsMidConvoEffort === true;
  return bindingOfModel({ ...model, dropsStaleThinking: isAsked && thinks });
}

/** The model named `provider/id`, unless it has left Pi's catalogue. */
export function modelNamed({ modelRegistry }: ExtensionContext, name: string): Model<Api> | undefined {
  const [provider = "", ...id] = name.split("/");
  return modelRegistry.find(provider, id.join("/"));
}

export function cacheTermsOfNamed(ctx: ExtensionContext, name: string): CacheTerms {
  return cacheTermsOf(modelNamed(ctx, name) ?? { id: name }, process.env.PI_CACHE_RETENTION);
}

export function bindingOfNamed(ctx: ExtensionContext, name: string, part: Part): Binding | undefined {
  const model = modelNamed(ctx, name);
  return model ? bindingOf(model, part, ctx.thinkingLevel) : bindingOfModel({ id: name });
}

/** `provider/id` of the model that answers next. Undefined under a virtual model, which does not say. */
export function upcomingModel({ model }: ExtensionContext): string | undefined {
  return model && model.api !== "pi-virtual" ? `${model.provider}/${model.id}` : undefined;
}

export function hasSignedThinking(message: Message): message is AssistantMessage {
  return isCompleted(message) && message.content.some((block) => block.type === "thinking" && block.thinkingSignature);
}

/** The index of the last message whose reasoning a change would cost, or -1. */
export function lastBoundIn(ctx: ExtensionContext, messages: readonly Message[], part: Part): number {
  const models = new Set<string>();
  return messages.findLastIndex((message) => {
    const model = hasSignedThinking(message) && `${message.provider}/${message.model}`;
    if (!model || models.has(model)) return false;
    models.add(model);
    const binding = bindingOfNamed(ctx, model, part);
    return binding !== undefined && isAtStake(binding, model, upcomingModel(ctx));
  });
}

/** The system prompt's sections and the tools' names as the model last got them, and whether they must stay so. */
interface Sent {
  isFixed: boolean;
  sections: Readonly<Record<string, string | null>>;
  tools: string[];
}

export function sentSoFar(ctx: ExtensionContext, part: Exclude<Part, "messages">): Sent {
  const { messages } = ctx.sessionManager.buildSessionProjection();
  const { sections = {}, toolsAdded = [] } = getCurrentSystemMessage(messages as never) ?? {};
  // Pi sends a change as a message only where the session opens with the system prompt and some tools.
  const [first] = messages;
  const takesChanges = first?.role === "system" && !!first.toolsAdded?.length;
  return {
    isFixed: lastBoundIn(ctx, messages, takesChanges ? part : "messages") >= 0,
    sections,
    tools: toolsAdded.map(({ name }) => name),
  };
}
