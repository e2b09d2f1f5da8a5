import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Action } from "../src/modules/stream.ts";
import type { Config } from "../src/policy/config.ts";
import { notify } from "./display.ts";
import type { Session } from "./session.ts";
import { reportFailedGuard } from "./unattended.ts";

/** One part of what a hook does. */
export type Step<Event = unknown, Result = unknown> = (
  event: Event,
  session: Session,
  ctx: ExtensionContext,
) => Result | Promise<Result>;

/** A hook on whose answer a guard depends. */
export interface Guard<Event, Result> {
  publish: Step<Event, Action[]>;
  /** In place of the stream's answer, after a fault of our own. */
  lastResort(config: Config, event: Event): Action | undefined;
  /** Gives what Pi is told. */
  carryOut(actions: readonly Action[], event: Event, ctx: ExtensionContext): Result | undefined;
}

type Handler<Event, Result> = (event: Event, ctx: ExtensionContext) => Promise<Result | undefined>;

function tellOfFault(ctx: ExtensionContext, error: unknown): undefined {
  notify(ctx, { level: "error", text: `internal error: ${error}` });
}

/** What the hooks and commands share: Pi, and the session while there is one. */
export class Extension {
  readonly pi: ExtensionAPI;
  /** In place of the machine's managed policy. */
  readonly policyFile: string | undefined;
  session: Session | undefined;
  /** The config of a session that could not start. Its live guards then fail closed. */
  unstarted: Config | undefined;

  constructor(pi: ExtensionAPI, policyFile?: string) {
    this.pi = pi;
    this.policyFile = policyFile;
  }

  /** A handler that lets no error reach Pi. It gives nothing after a fault, or with no session. */
  safely<Event, Result>(step: Step<Event, Result>): Handler<Event, Result> {
    return async (event, ctx) => {
      try {
        return this.session && (await step(event, this.session, ctx));
      } catch (error) {
        return tellOfFault(ctx, error);
      }
    };
  }

  /** For a hook that tells Pi nothing. Each step runs, whatever became of those before it. */
  inOrder<Event>(...steps: Step<Event>[]): Handler<Event, void> {
    return async (event, ctx) => {
      for (const step of steps) await this.safely(step)(event, ctx);
    };
  }

  /** A handler that fails closed. */
  guarded<Event, Result>({ publish, lastResort, carryOut }: Guard<Event, Result>): Handler<Event, Result> {
    return async (event, ctx) => {
      const { session } = this;
      const config = session?.runtime.config ?? this.unstarted;
      if (!config) return undefined;
      const answer = (actions: readonly Action[]): Result | undefined => {
        if (actions.some(({ isFault }) => isFault)) reportFailedGuard(ctx, config, event);
        return carryOut(actions, event, ctx);
      };
      try {
        if (session) return answer(await publish(event, session, ctx));
      } catch (error) {
        tellOfFault(ctx, error);
      }
      const action = lastResort(config, event);
      if (!action) return undefined;
      session?.runtime.stream.log(action.type, "hook", (event as { toolCallId?: string }).toolCallId);
      return answer([action]);
    };
  }
}
