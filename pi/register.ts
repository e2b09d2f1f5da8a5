import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { anyRoute, routeRequest } from "./auto-model.ts";
import { Extension } from "./extension.ts";
import { type Hook, hooksOf } from "./hooks/index.ts";

type Commands = typeof import("./commands/index.ts");

/** What answers the hooks, the model and the command that the entry has registered. */
export interface Loaded {
  hooks: Readonly<Record<string, Hook>>;
  route: Parameters<ExtensionAPI["registerVirtualModel"]>[0]["route"];
  complete(typed: string): Promise<ReturnType<Commands["completions"]>>;
  run(args: string, ctx: ExtensionCommandContext): Promise<void>;
}

export function register(pi: ExtensionAPI, policyFile?: string): Loaded {
  const extension = new Extension(pi, policyFile);
  // The promise is kept, because under Bun Pi's loader gives a half-loaded module to an import that overlaps another.
  let loading: Promise<Commands> | undefined;
  const commands = (): Promise<Commands> => {
    loading ??= import("./commands/index.ts");
    return loading;
  };
  return {
    hooks: hooksOf(extension),
    route: async (request, ctx) => (await extension.safely(routeRequest)(request, ctx)) ?? anyRoute(request, ctx),
    complete: async (typed) => (await commands()).completions(typed),
    run: async (args, ctx) => (await commands()).runCommand(extension, args, ctx),
  };
}
