// What each provider is asked. A chat model is slow and dear beside a decision model, so it gets only what matters most.
import { type RequestKind, USES, type Use } from "../events/modules.ts";
import type { Provider } from "../policy/providers.ts";

export type Served = Partial<Pick<Provider, "uses" | "passed">> & { isChat?: boolean };

/** What a request is for. */
export interface Purpose {
  use: Use;
  /** Whether somebody waits for the answer. */
  live?: boolean;
  questions?: readonly string[];
  /** The tool whose call or result it is about. */
  tool?: string | undefined;
  /** It is about output from this machine, which the user has not asked to have sent. */
  isLocalOutput?: boolean;
}

/** A request of the shield's says so itself. */
export const USE_OF_KIND: Readonly<Record<Exclude<RequestKind, "probe">, Use>> = {
  router: "router",
  gate: "gate",
  result: "prune",
  context: "prune",
  watchdog: "watchdog",
  tool: "tools",
};

/** The questions with which the watchdog looks in on a run that is under way. */
const PERIODIC = ["progress", "looping"];
/** The names, without separators, of tools that keep the agent's own notes, load a skill or ask the user. */
const BOOKKEEPING =
  /^(?:(?:update|write|read)?(?:todos?|plan)(?:write|read)?|task(?:create|update|stop)|(?:enter|exit)planmode|skill|askuser(?:questions?)?|question)$/;

function mattersMost({ use, live, questions = [], tool = "", isLocalOutput }: Purpose): boolean {
  if (use === "router") return live !== false;
  if (use === "watchdog") return !questions.some((id) => PERIODIC.includes(id));
  return !isLocalOutput && !BOOKKEEPING.test(tool.toLowerCase().replace(/[_-]/g, ""));
}

export function serves({ uses, passed, isChat }: Served, purpose: Purpose): boolean {
  const { use } = purpose;
  if (passed?.includes(use) === false || (isChat && !mattersMost(purpose))) return false;
  return uses?.includes(use) ?? !(isChat && use === "prune");
}

export function usesOf(provider: Served): Use[] {
  return USES.filter((use) => serves(provider, { use }));
}
