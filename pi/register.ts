import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Extension } from "./extension.ts";
import { hookAsides } from "./hooks/asides.ts";
import { hookCalls } from "./hooks/calls.ts";
import { hookContext } from "./hooks/context.ts";
import { hookInspector } from "./hooks/inspector.ts";
import { hookInstructions } from "./hooks/instructions.ts";
import { hookLabels } from "./hooks/labels.ts";
import { hookLifecycle } from "./hooks/lifecycle.ts";
import { hookMasks } from "./hooks/masks.ts";
import { hookRouter, type Route, routeAuto } from "./hooks/router.ts";
import { hookTurns } from "./hooks/turns.ts";
import { hookUndo } from "./hooks/undo.ts";
import { registerTools } from "./tools/index.ts";
import { TurnEnd } from "./turn-end.ts";

type Commands = typeof import("./commands/index.ts");

export type Hook = (event: unknown, ctx: ExtensionContext) => unknown;

/** What answers the hooks, the model and the command that the entry has registered. */
export interface Loaded {
  hooks: ReadonlyMap<string, readonly Hook[]>;
  /** Runs all the handlers of a hook that has no result. */
  emit(hook: string, event: unknown, ctx: ExtensionContext): Promise<void>;
  route: Route;
  complete(typed: string): Promise<ReturnType<Commands["completions"]>>;
  run(args: string, ctx: ExtensionCommandContext): Promise<void>;
}

/** The hooks whose handlers the entry runs with `emit`. */
const EMITTED = ["session_start", "session_shutdown", "model_select"];

/** `room` is how many handlers the entry has registered for each of the other hooks. */
export function register(pi: ExtensionAPI, room: Readonly<Record<string, number>>, policyFile?: string): Loaded {
  const hooks = new Map<string, Hook[]>();
  const on = (hook: string, handler: Hook): void => {
    const handlers = [...(hooks.get(hook) ?? []), handler];
    if (!EMITTED.includes(hook) && handlers.length > (room[hook] ?? 0))
      throw new Error(`HANDLERS in pi/index.ts has no room for another handler of ${hook}`);
    hooks.set(hook, handlers);
  };
  const extension = new Extension({ ...pi, on } as ExtensionAPI, new TurnEnd(pi));
  // Pi runs the handlers of one hook in this order.
  hookLifecycle(extension, policyFile);
  hookRouter(extension);
  hookTurns(extension);
  hookCalls(extension);
  hookMasks(extension);
  hookUndo(extension);
  hookAsides(extension);
  hookInstructions(extension);
  hookContext(extension);
  hookLabels(extension);
  hookInspector(extension);
  registerTools(extension);

  // The promise is kept, because under Bun Pi's loader gives a half-loaded module to an import that overlaps another.
  let loading: Promise<Commands> | undefined;
  const commands = (): Promise<Commands> => {
    loading ??= import("./commands/index.ts");
    return loading;
  };
  return {
    hooks,
    async emit(hook, event, ctx) {
      for (const handler of hooks.get(hook) ?? []) await handler(event, ctx);
    },
    route: routeAuto(extension),
    complete: async (typed) => (await commands()).completions(typed),
    run: async (args, ctx) => (await commands()).runCommand(extension, args, ctx),
  };
}
