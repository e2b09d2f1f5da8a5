// The models of Pi's registry, as classifiers. Only types come from Pi here, so the `pi-jev` command can use it too.
import { randomUUID } from "node:crypto";
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { AUTO } from "../src/events/modules.ts";
import type { ChatResult, HostChat, HostModel, HostResponse, ModelType } from "../src/host/host.ts";
import { LIMITS } from "../src/policy/limits.ts";
import { parseJson } from "../src/store/lines.ts";

export type Registry = ExtensionContext["modelRegistry"];

function resultOf({ content, stopReason, usage }: AssistantMessage): ChatResult {
  const inputTokens = usage.input + usage.cacheRead + usage.cacheWrite;
  const endings: Partial<Record<string, ChatResult["ending"]>> = { stop: "whole", length: "cut" };
  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    ending: endings[stopReason] ?? "declined",
    usage: { inputTokens, outputTokens: usage.output },
    costUsd: usage.cost.total,
  };
}

/** Not every API of Pi's reports the status of a failure, but its message begins with it. */
function failureOf(message: string, seen: Omit<HostResponse, "json"> | undefined): HostResponse {
  const stated = Number(/^\D{0,40}\b([45]\d\d)\b/.exec(message)?.[1]);
  const status = seen && seen.status !== 200 ? seen.status : stated;
  if (!status) throw new Error("no reply");
  const json = parseJson(message.slice(message.indexOf("{"))) ?? { message: message.replace(/^\d+\W*/, "") };
  return { status, headers: seen?.headers ?? {}, json };
}

function chatWith(registry: Registry, model: Model<Api>): HostChat {
  const alwaysThinks = model.reasoning && model.thinkingLevelMap?.off === null;
  return {
    contextTokens: model.contextWindow,
    async complete({ system, user }, { signal, replyTokens }) {
      let seen: Omit<HostResponse, "json"> | undefined;
      const context = {
        systemPrompt: system,
        messages: [{ role: "user" as const, content: user, timestamp: Date.now() }],
      };
      const stream = registry.streamSimple(model, context, {
        signal,
        maxTokens: Math.min(model.maxTokens, replyTokens + (alwaysThinks ? LIMITS.chatThinkingTokens : 0)),
        ...(alwaysThinks && { reasoning: "minimal" }),
        // Each of Pi's own retries would get a fresh timeout.
        maxRetries: 0,
        // These keep the call out of the conversation's cache and of its state on the server.
        sessionId: randomUUID(),
        disableContinuation: true,
        cacheRetention: "none",
        transport: "sse",
        onResponse(response) {
          seen = response;
        },
      });
      const reply = await stream.result();
      // A refusal is an error to Pi, but one for which the provider has given a reason to stop.
      const hasFailed = reply.stopReason === "error" && !reply.rawStopReason;
      // A reply that we broke off has to be paid for, if it had begun.
      const neverBegan = reply.stopReason === "aborted" && reply.usage.input === 0;
      return hasFailed || neverBegan
        ? failureOf(reply.errorMessage ?? "", seen)
        : { status: 200, headers: {}, json: resultOf(reply) };
    },
  };
}

/** Whether the login is to a subscription. Some sign-ins, such as OpenRouter's, are paid by use. */
export function isPlan(registry: Registry, provider: string): boolean {
  const isSignedIn = registry.getAll().some((model) => model.provider === provider && registry.isUsingOAuth(model));
  return isSignedIn && registry.getProvider(provider)?.auth.oauth?.isSubscription === true;
}

/** A ChatGPT sign-in does not reach OpenAI's decision model. */
export function reachesDecisions(registry: Registry, provider: string): boolean {
  return provider !== "openai" || !isPlan(registry, provider);
}

/** The model `provider/id`, if Pi knows it and has a login for it. Without `type`, a decision model comes first. */
export async function modelIn(registry: Registry, name: string, type?: ModelType): Promise<HostModel | undefined> {
  const [provider = "", ...path] = name.split("/");
  if (provider === AUTO.provider || !registry.getProviderAuthStatus(provider).configured) return undefined;
  const chat = type === "decision" ? undefined : registry.find(provider, path.join("/"));
  const mayDecide = type !== "chat" && reachesDecisions(registry, provider);
  const decision = mayDecide ? registry.findOfType("classifier", provider, path.join("/")) : undefined;
  const model = decision ?? chat;
  if (!model) return undefined;
  const about = { baseUrl: model.baseUrl, key: await registry.getApiKeyForProvider(provider), cost: model.cost };
  if (!decision) return { ...about, chat: chatWith(registry, chat as Model<Api>) };
  return {
    ...about,
    classifier: {
      classify: (context, options) =>
        registry.classify(decision, context as Parameters<Registry["classify"]>[1], { ...options, maxRetries: 0 }),
    },
  };
}
