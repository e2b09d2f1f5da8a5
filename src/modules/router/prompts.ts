// Takes prompts to the router.
import { basename } from "node:path";
import type { RouterVerdict } from "../../machines/router/events.ts";
import { isOutgrown, isUnfit } from "../../machines/router/table.ts";
import { SETTING } from "../../policy/questions.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers } from "../stream.ts";
import { router, type Situation } from "./module.ts";

const actionFor = (verdict: RouterVerdict | undefined): Action | undefined => verdict && { type: "route", verdict };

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
  const { engine, conversation } = services;
  /** The request, and the need, for which no model that fits was found. */
  let gaveUpOn: string | undefined;
  return {
    "route.due": async ({ prompt, look }, signal) => actionFor(await route(services, prompt, look, signal)),
    // It routes again in mid-run if a live watchdog has found a loop, or if the model cannot take the next request.
    async "turn.started"({ look }) {
      if (engine.memory.loopIn === conversation.requests)
        return actionFor(await route(services, "", () => ({ ...look(), stuck: true })));
      if (router.mode(engine.config) !== "live") return undefined;
      const now = look();
      if (!now.auto || !now.current || !isUnfit(now, now.current, now.home)) return undefined;
      const need = `${conversation.requests} ${isOutgrown(now, now.current, now.home) ? "room" : "images"}`;
      if (gaveUpOn === need) return undefined;
      const verdict = await route(services, "", () => ({ ...now, unfit: true }));
      if (!verdict?.model) gaveUpOn = need;
      return actionFor(verdict);
    },
  };
}
