// What each provider is asked. A chat model is slow and dear beside a decision model, so it gets only what matters most.
import { type RequestKind, USES, type Use } from "../events/modules.ts";
import type { Provider } from "../policy/providers.ts";

type Link = Pick<Provider, "uses" | "passed"> & { isChat?: boolean };

/** What a request is for. */
export interface Purpose {
  use: Use;
  /** It is worth asking only of a decision model. */
  isMinor?: boolean | undefined;
}

const USE_OF_KIND: Readonly<Partial<Record<RequestKind, Use>>> = {
  router: "router",
  gate: "gate",
  context: "prune",
  watchdog: "watchdog",
  tool: "tools",
};

/** The questions with which the watchdog looks in on a run that is under way. */
const PERIODIC = ["progress", "looping"];

/** For a request about a result, which shield and prune may share, the asker is told the purposes. */
export function purposesOf(kind: RequestKind, questions: readonly string[], live: boolean): Purpose[] {
  const use = USE_OF_KIND[kind];
  const isPeriodic = use === "watchdog" && questions.some((id) => PERIODIC.includes(id));
  return use ? [{ use, isMinor: isPeriodic || (use === "router" && !live) }] : [];
}

export function serves({ uses, passed, isChat }: Link, { use, isMinor }: Purpose): boolean {
  if ((isChat && isMinor) || passed?.includes(use) === false) return false;
  return uses?.includes(use) ?? !(isChat && use === "prune");
}

export function usesOf(link: Link): Use[] {
  return USES.filter((use) => serves(link, { use }));
}
