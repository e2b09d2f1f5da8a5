import { basename } from "node:path";
import type { RouterVerdict } from "../../machines/router/events.ts";
import { SETTING } from "../../policy/questions.ts";
import type { Services } from "../services.ts";
import type { Action, Handlers } from "../stream.ts";
import { router, type Situation } from "./module.ts";

const actionFor = (verdict: RouterVerdict | undefined): Action | undefined => verdict && { type: "route", verdict };

/** Takes prompts to the router. Each method gives undefined, and at once, unless it is live. */
export class RouterRunner {
  readonly #services: Services;

  readonly handlers: Handlers = {
    "route.due": async ({ prompt, look }, signal) => actionFor(await this.route(prompt, look, signal)),
    "turn.started": async ({ look }) => actionFor(await this.escalate(look)),
  };

  constructor(services: Services) {
    this.#services = services;
  }

  route(prompt: string, look: () => Situation, signal?: AbortSignal): Promise<RouterVerdict | undefined> {
    const { scheduler, conversation, host } = this.#services;
    const state = {
      setting: SETTING,
      prompt,
      previous_turn: conversation.lastReply,
      recent_files: conversation.files,
      cwd_basename: basename(host.place.cwd),
    };
    return scheduler.submit(router, { state, look }, { signal });
  }

  /** Routes again in mid-run, if a live watchdog has found a loop in the user's present request. */
  async escalate(look: () => Situation): Promise<RouterVerdict | undefined> {
    const { engine, conversation } = this.#services;
    if (engine.memory.loopIn !== conversation.requests) return undefined;
    return this.route("", () => ({ ...look(), stuck: true }));
  }
}
