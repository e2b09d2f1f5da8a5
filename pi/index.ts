// The entry. It registers with Pi and loads nothing else until Pi has started, or needs an answer.
import { createRequire } from "node:module";
import * as ai from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import { Type } from "typebox";
import { AUTO, THINKING_LEVELS } from "../src/events/modules.ts";
import type { Loaded } from "./register.ts";
import { unsupported } from "./versions.ts";

/** The hooks that wait for the session to have started, and then go to their handler in `hooks/index.ts`. */
const HOOKS = [
  "input",
  "agent_start",
  "turn_start",
  "context",
  "context_with_system",
  "message_update",
  "message_end",
  "tool_call",
  "tool_result",
  "tool_execution_end",
  "agent_end",
  "agent_before_settle",
  "agent_settled",
  "session_before_compact",
  "session_before_tree",
  "session_tree",
  "session_before_fork",
];

/** A prompt can carry a note from the router, one on masks and one from undo. */
const MOST_NOTES = 3;

/** Long enough for Pi to draw its screen, and shorter than anyone takes to type. */
const LOAD_AFTER_MS = 30;

/** A later session of this process has nothing to load, and starts at once. */
let hasImported = false;

/** Under Node, our files bypass Pi's loader, which takes several times as long over them. */
function importRest(): Promise<typeof import("./register.ts")> {
  if (process.versions.bun) return import("./register.ts");
  const { provided, importOwn } = createRequire(import.meta.url)("../loader.mjs");
  provided.set("@earendil-works/pi-ai", ai);
  provided.set("@earendil-works/pi-coding-agent", agent);
  provided.set("@earendil-works/pi-tui", tui);
  provided.set("typebox", { Type });
  return importOwn("pi/register.ts");
}

function complain(ctx: ExtensionContext, text: string): void {
  if (ctx.hasUI) ctx.ui.notify(text, "error");
  else console.error(text);
}

/**
 * The extension. A session's state lives in this call, since Pi keeps modules loaded from one session to the next.
 * Pi passes no `policyFile`: it is for code that embeds or tests pi-jev.
 */
export default function piJev(pi: ExtensionAPI, policyFile?: string): void {
  const on = pi.on as (hook: string, handler: (event: unknown, ctx: ExtensionContext) => unknown) => void;
  const problem = unsupported(agent.VERSION, process.versions);
  if (problem) {
    on("session_start", (_, ctx) => complain(ctx, problem));
    return;
  }

  let loaded: Loaded | undefined;
  let timer: NodeJS.Timeout | undefined;
  let start: (() => Promise<void>) | undefined;
  let starting: Promise<void> | undefined;
  /** The models that the user selected before we had started. */
  let selections: unknown[] | undefined;

  const load = async (): Promise<Loaded> => {
    const { register } = await importRest();
    hasImported = true;
    loaded ??= register(pi, policyFile);
    return loaded;
  };

  const handle = (hook: string, event: unknown, ctx: ExtensionContext) => loaded?.hooks[hook]?.(event as never, ctx);

  /** Every hook waits for this, so nothing gets past a module that is still loading. */
  const started = (): Promise<void> | undefined => {
    clearTimeout(timer);
    starting ??= start?.();
    return starting;
  };

  on("session_start", (event, ctx) => {
    starting = undefined;
    selections = [];
    start = () =>
      load()
        .then(async () => {
          const early = selections;
          selections = undefined;
          await handle("session_start", { ...(event as object), selections: early }, ctx);
        })
        .catch((error) => complain(ctx, `pi-jev: could not start: ${error}`));
    if (hasImported) return started();
    timer = setTimeout(started, LOAD_AFTER_MS).unref();
    return undefined;
  });
  on("session_shutdown", async (event, ctx) => {
    clearTimeout(timer);
    start = undefined;
    await starting;
    await handle("session_shutdown", event, ctx);
  });
  // Starting may itself select a model, so this hook cannot wait for it.
  on("model_select", (event, ctx) => (selections ? void selections.push(event) : handle("model_select", event, ctx)));
  for (const hook of HOOKS)
    on(hook, async (event, ctx) => {
      await started();
      return handle(hook, event, ctx);
    });

  let notes: unknown[] = [];
  on("before_agent_start", async (event, ctx) => {
    await started();
    notes = ((await handle("before_agent_start", event, ctx)) as unknown[] | undefined) ?? [];
  });
  // Pi takes one message from each handler.
  for (let place = 0; place < MOST_NOTES; place++) on("before_agent_start", () => ({ message: notes[place] }));

  const ready = async (): Promise<Loaded> => {
    await started();
    return loaded ?? load();
  };
  pi.registerVirtualModel({
    ...AUTO,
    name: "Auto (pi-jev)",
    thinkingLevels: THINKING_LEVELS,
    route: async (request, ctx) => (await ready()).route(request, ctx),
  });
  pi.registerCommand("jev", {
    description: "See and steer pi-jev's decisions",
    getArgumentCompletions: async (typed) => (await ready()).complete(typed),
    handler: async (args, ctx) => (await ready()).run(args, ctx),
  });
}
