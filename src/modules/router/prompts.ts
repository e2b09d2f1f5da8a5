// Takes prompts to the router.
import { basename } from "node:path";
import type { RouterVerdict } from "../../machines/router/events.ts";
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
  return {
    "route.due": async ({ prompt, look }, signal) => actionFor(await route(services, prompt, look, signal)),
    // It routes again in mid-run, if a live watchdog has found a loop in the user's present request.
    async "turn.started"({ look }) {
      if (services.engine.memory.loopIn !== services.conversation.requests) return undefined;
      return actionFor(await route(services, "", () => ({ ...look(), stuck: true })));
    },
  };
}
