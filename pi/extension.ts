import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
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

  /** A handler that lets no error reach Pi. After one, `fallback` says what Pi is told. */
  guarded<E, R>(
    handler: (event: E, session: Session, ctx: ExtensionContext) => R | Promise<R>,
    fallback?: (config: Config, event: E) => R,
  ): (event: E, ctx: ExtensionContext) => Promise<R | undefined> {
    return async (event, ctx) => {
      const { session } = this;
      const failClosed = (config: Config): R | undefined => {
        const stop = fallback?.(config, event);
        if (stop !== undefined) reportFailedGuard(ctx, config, event);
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
