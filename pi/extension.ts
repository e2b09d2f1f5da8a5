import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { actionOnFault } from "../src/modules/faults.ts";
import type { Action, SessionEvent } from "../src/modules/stream.ts";
import type { Config } from "../src/policy/config.ts";
import { notify } from "./display.ts";
import type { Session } from "./session.ts";
import type { TurnEnd } from "./turn-end.ts";
import { reportFailedGuard } from "./unattended.ts";

/** What the hooks and commands share: Pi, and the session while there is one. */
export class Extension {
  readonly pi: ExtensionAPI;
  readonly turnEnd: TurnEnd;
  session: Session | undefined;
  /** The config of a session that could not start. Its live guards then fail closed. */
  unstarted: Config | undefined;

  constructor(pi: ExtensionAPI, turnEnd: TurnEnd) {
    this.pi = pi;
    this.turnEnd = turnEnd;
  }

  /** Gives the actions to carry out. In a session that could not start, those are what keeps its live guards up. */
  async publish(event: SessionEvent, ctx: ExtensionContext): Promise<Action[]> {
    const config = this.session?.runtime.config ?? this.unstarted;
    if (!config) return [];
    const actions =
      (await this.session?.runtime.stream.publish(event, ctx.signal)) ??
      [actionOnFault(undefined, event, config) ?? []].flat();
    if (actions.some(({ isFault }) => isFault)) reportFailedGuard(ctx, config, event);
    return actions;
  }

  /** A handler that lets no error reach Pi. After one, `fallback` says what Pi is told. */
  guarded<E, R>(
    handler: (event: E, session: Session, ctx: ExtensionContext) => R | Promise<R>,
    fallback?: (config: Config, event: E) => R,
  ): (event: E, ctx: ExtensionContext) => Promise<R | undefined> {
    return async (event, ctx) => {
      const { session } = this;
      const failClosed = (config: Config): R | undefined => {
        const stop = fallback?.(config, event);
        if (stop !== undefined) reportFailedGuard(ctx, config);
        return stop;
      };
      if (!session) return this.unstarted && failClosed(this.unstarted);
      try {
        return await handler(event, session, ctx);
      } catch (error) {
        notify(ctx, { level: "error", text: `internal error: ${error}` });
        return failClosed(session.runtime.config);
      }
    };
  }
}
