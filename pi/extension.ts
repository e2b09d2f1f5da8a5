import type { BeforeAgentStartEventResult, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Config } from "../src/policy/config.ts";
import { notify } from "./display.ts";
import { Loadout } from "./loadout.ts";
import type { Session } from "./session.ts";
import { ToolOffer } from "./tools/index.ts";
import { reportFailedGuard } from "./unattended.ts";

/** One part of what a hook does. */
export type Step<Event = unknown, Result = unknown> = (
  event: Event,
  session: Session,
  ctx: ExtensionContext,
) => Result | Promise<Result>;

/** A step whose result goes to Pi. */
export interface Guard<Event, Result> {
  step: Step<Event, Result | undefined>;
  /** What Pi is told after a fault of our own. */
  fallback?(config: Config, event: Event): Result | undefined;
}

/** A message of ours that goes to the model with a prompt. */
export type Note = NonNullable<BeforeAgentStartEventResult["message"]>;

type Handler<Event, Result> = (event: Event, ctx: ExtensionContext) => Promise<Result>;

/** What the hooks and commands share: Pi, and the session while there is one. */
export class Extension {
  readonly pi: ExtensionAPI;
  /** In place of the machine's managed policy. */
  readonly policyFile: string | undefined;
  readonly loadout: Loadout;
  readonly tools: ToolOffer = new ToolOffer(this);
  session: Session | undefined;
  /** The config of a session that could not start. Its live guards then fail closed. */
  unstarted: Config | undefined;

  constructor(pi: ExtensionAPI, policyFile?: string) {
    this.pi = pi;
    this.policyFile = policyFile;
    this.loadout = new Loadout(pi);
  }

  /** A handler that lets no error reach Pi. */
  guarded<Event, Result>({ step, fallback }: Guard<Event, Result>): Handler<Event, Result | undefined> {
    return async (event, ctx) => {
      const { session } = this;
      const failClosed = (config: Config): Result | undefined => {
        const stop = fallback?.(config, event);
        if (stop !== undefined) reportFailedGuard(ctx, config, event);
        return stop;
      };
      if (!session) return this.unstarted && failClosed(this.unstarted);
      try {
        return await step(event, session, ctx);
      } catch (error) {
        notify(ctx, { level: "error", text: `internal error: ${error}` });
        return failClosed(session.runtime.config);
      }
    };
  }

  /** Runs each in turn, whatever became of those before it, and gives what they returned. */
  collecting<Event, Result>(...guards: Guard<Event, Result>[]): Handler<Event, Result[]> {
    return async (event, ctx) => {
      const results: (Result | undefined)[] = [];
      for (const guard of guards) results.push(await this.guarded(guard)(event, ctx));
      return results.filter((result) => result !== undefined);
    };
  }

  /** The same, for a hook that tells Pi nothing. */
  inOrder<Event>(...steps: Step<Event>[]): Handler<Event, void> {
    const run = this.collecting(...steps.map((step) => ({ step })));
    return async (event, ctx) => void (await run(event, ctx));
  }
}
