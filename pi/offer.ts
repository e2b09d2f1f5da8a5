// The classifier that the user's own logins reach, and what asking it would mean.

import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { AUTO } from "../src/events/modules.ts";
import { dollars } from "../src/events/text.ts";
import type { ModelType } from "../src/host/host.ts";
import type { Policy } from "../src/policy/managed.ts";
import { chainOf, isJev, isLoopback } from "../src/policy/providers.ts";
import { maySendFrom } from "../src/policy/residency.ts";
import { homeOf } from "./auto-model.ts";
import { isPlan, reachesDecisions } from "./classifier.ts";
import type { Session } from "./session.ts";

type Listed = Pick<Model<Api>, "provider" | "id" | "baseUrl" | "cost">;

export interface Offer {
  entry: { name: string; kind: "pi"; model: string; type: ModelType };
  /** Who gets what, and what it costs. */
  terms: string[];
}

/** The names of small general models, the likeliest to pass first. Price alone also finds old and special ones. */
const SMALL = [/haiku/, /luna/, /flash/, /(?<![a-z])mini(?![a-z])/, /small/];
const SPECIAL = /health|guard|vox|audio|image|vision|-vl|embed|realtime|search|preview|exp|free|spot|fast|code/;
/** Dollars for a million input tokens, above which a model is not small. */
const SMALL_PRICE = 1;
/** Copilot counts a chat request of ours as one that the user started, and may charge for it. */
export const NO_CHAT: readonly string[] = ["github-copilot", AUTO.provider];
/** What a hundred tool calls send under the default preset, from the sessions in docs/measurements.md. */
const TOKENS_PER_HUNDRED_CALLS = { chat: { input: 20_000, output: 500 }, decision: { input: 250_000, output: 0 } };

/** In `us.anthropic.claude-opus` or `anthropic/claude-opus`, what comes before the model's own name. */
const makerOf = ({ id }: Listed): string => /^.*\/|^(?:[a-z-]+\.)+/.exec(id)?.[0] ?? "";
const versionOf = ({ id }: Listed): number => Number(/\d+(?:[.-]\d\b)?/.exec(id)?.[0].replace("-", ".") ?? 0);
const newestFirst = (a: Listed, b: Listed): number => versionOf(b) - versionOf(a) || a.id.length - b.id.length;

/** A small model of the same provider and maker as the session's, or else that very model. */
export function smallModelBeside<M extends Listed>(current: M, available: readonly M[]): M {
  const mostPrice = Math.min(SMALL_PRICE, current.cost.input);
  const candidates = available
    .filter((model) => model.provider === current.provider && makerOf(model) === makerOf(current))
    .filter(({ id, cost }) => !SPECIAL.test(id.toLowerCase()) && cost.input <= mostPrice)
    // A price of 0 means a plan's model where the session's has it too, and else a trial.
    .filter(({ cost }) => cost.input > 0 || current.cost.input === 0)
    .sort(newestFirst);
  const newestNamed = (name: RegExp) => candidates.find(({ id }) => name.test(id.toLowerCase()));
  return SMALL.map(newestNamed).find(Boolean) ?? current;
}

/** One of the session's own provider if there is any, and Jev before others. Free tiers may train on what they get. */
export function decisionModelAmong<M extends Listed>(available: readonly M[], provider?: string): M | undefined {
  const rank = (model: M): number =>
    4 * Number(model.provider === provider) + 2 * Number(isJev(model.id)) + Number(model.id.includes("latest"));
  const paid = available.filter(({ id }) => !/\bfree\b/.test(id));
  return paid.sort(newestFirst).sort((a, b) => rank(b) - rank(a))[0];
}

function costOf({ baseUrl, cost }: Listed, type: ModelType, isOnPlan: boolean): string {
  if (isOnPlan) return "Its requests count against your plan.";
  if (cost.input === 0) return isLoopback(baseUrl) ? "It runs on this machine." : "Pi lists no price for it.";
  const { input, output } = TOKENS_PER_HUNDRED_CALLS[type];
  return `It costs about ${dollars((input * cost.input + output * cost.output) / 1e6)} for 100 tool calls.`;
}

export function offerOf(model: Listed, type: ModelType, isOnPlan: boolean, isSessions: boolean): Offer {
  const host = URL.parse(model.baseUrl)?.host || model.provider;
  const who = isSessions ? `${host}, which already sees this session,` : host;
  const what =
    type === "chat"
      ? "your recent prompts, commands that the rules leave open, outside text and some of the agent's replies"
      : "your prompts, the agent's replies and commands, and all tool output";
  const entry = {
    name: model.provider.replace(/[^\w.-]/g, "-").slice(0, 40),
    kind: "pi" as const,
    model: `${model.provider}/${model.id}`,
    type,
  };
  const gets = `${who} gets ${what}, and files that the agent asks about. Secrets are masked.`;
  return { entry, terms: [gets, costOf(model, type, isOnPlan)] };
}

/** A decision model first. `current` is the model that the session uses. */
async function offersIn({ modelRegistry: registry }: ExtensionContext, current?: Model<Api>): Promise<Offer[]> {
  const offer = (model: Listed, type: ModelType): Offer =>
    offerOf(model, type, isPlan(registry, model.provider), model.provider === current?.provider);
  const listed = await registry.getAvailableOfType("classifier");
  const reached = listed.filter(({ provider }) => reachesDecisions(registry, provider));
  const decision = decisionModelAmong(reached, current?.provider);
  const mayChat = current && !NO_CHAT.includes(current.provider) && registry.hasConfiguredAuth(current);
  return [
    ...(decision ? [offer(decision, "decision")] : []),
    ...(mayChat ? [offer(smallModelBeside(current, registry.getAvailable()), "chat")] : []),
  ];
}

export function setsProviders({ floor }: Policy): boolean {
  return floor.bounds.some(({ path }) => path[0] === "providers");
}

/** None where there is a provider already, or where nothing may be sent or added. */
export async function offersFor(session: Session, ctx: ExtensionContext): Promise<Offer[]> {
  const { runtime, settings } = session;
  const { policy } = settings.loaded;
  const isBarred = (policy && setsProviders(policy)) || !maySendFrom(runtime.config, runtime.host.place);
  if (isBarred || (await runtime.asker.providers()).length > 0) return [];
  const listed = runtime.config.providers ? chainOf(runtime.config) : [];
  const isNew = ({ entry }: Offer) => !listed.some(({ name, model }) => name === entry.name || model === entry.model);
  return (await offersIn(ctx, homeOf(session))).filter(isNew);
}
