// Takes prompts to the router.
import { basename } from "node:path";
import type { RouterVerdict } from "../../machines/router/events.ts";
import { isOutgrown, isUnfit } from "../../machines/router/table.ts";
import { SETTING } from "../../policy/questions.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers } from "../stream.ts";
import { router, type Situation } from "./module.ts";

/** The route, and what the agent is told with the prompt. */
function actionsFor(verdict: RouterVerdict | undefined): Action[] {
  if (!verdict) return [];
  const { clarify, skill, domain } = verdict;
  const hints = [
    clarify &&
      "This request seems to leave out something essential. If the project does not settle it, ask the user before you start.",
    skill && `The skill "${skill}" seems to fit this request.`,
    !skill && domain && `This request is about ${domain}. Load a skill for that, if you have one.`,
  ].filter(Boolean);
  const actions: Action[] = [{ type: "route", verdict }];
  const note = { customType: "jev-router", content: `[pi-jev: ${hints.join(" ")}]`, display: true };
  if (hints.length > 0) actions.push({ type: "add-note", note });
  return actions;
}

/** Undefined, and at once, unless the router is live. */
export function route(
  { scheduler, conversation, host }: Services,
  prompt: string,
  look: () => Situation,
  signal?: AbortSignal,
): Promise<RouterVerdict | undefined> {
  const state = {
    setting: SETTING,
    prompt,
    previous_turn: conversation.lastReply,
    recent_files: conversation.files,
    cwd_basename: basename(host.place.cwd),
  };
  return scheduler.submit(router, { state, look }, { signal });
}

export function followPrompts(services: Services): Handlers {
  const { engine, conversation, auto } = services;
  /** The request, and the need, for which no model that fits was found. */
  let gaveUpOn: string | undefined;

  /** In mid-run: if a live watchdog has found a loop, or if the model cannot take the next request. */
  async function routeAgain(look: () => Situation): Promise<RouterVerdict | undefined> {
    if (engine.memory.loopIn === conversation.requests) return route(services, "", () => ({ ...look(), stuck: true }));
    if (router.mode(engine.config) !== "live") return undefined;
    const now = look();
    if (!now.auto || !now.current || !isUnfit(now, now.current, now.home)) return undefined;
    const need = `${conversation.requests} ${isOutgrown(now, now.current, now.home) ? "room" : "images"}`;
    if (gaveUpOn === need) return undefined;
    const verdict = await route(services, "", () => ({ ...now, unfit: true }));
    if (!verdict?.model) gaveUpOn = need;
    return verdict;
  }

  return {
    async "route.due"({ prompt, look }, signal) {
      auto.verdict = await route(services, prompt, look, signal);
      return actionsFor(auto.verdict);
    },
    async "turn.started"({ look }) {
      const verdict = await routeAgain(look);
      if (verdict?.model) auto.verdict = verdict;
      return actionsFor(verdict);
    },
  };
}
